"""Rates and verdicts for a table of nucleophiles and electrophiles."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd

from platewise_agent.chemistry.names import smiles_or_name
from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.reactivity.estimates import estimate
from platewise_agent.reactivity.measured import SOLVENTS
from platewise_agent.reactivity.rates import THRESHOLD, RateVerdict, rates
from platewise_agent.reactivity.shipped import shipped_model
from platewise_agent.reactivity.sites import ROLES
from platewise_agent.reactivity.species import species
from platewise_agent.tables import Table, TableSource, read_table

MAX_MOLECULES = 20_000
MAX_PAIRS = 1_000_000


def predict_reactivity(
    table: TableSource, solvent: str | None = None, all_pairs: bool = False
) -> pd.DataFrame:
    """A file or frame with columns `nucleophile` and `electrophile`, with predictions added.

    Cells are SMILES or names of built-in reagents. `solvent` holds for the rows that have none
    in a column of that name. With `all_pairs`, every nucleophile meets every electrophile.
    """
    read = read_table(table, expect=ROLES)
    usual = stated_solvent(solvent)
    columns = [read.require(role, f"{role} smiles", f"{role}s") for role in ROLES]
    _check_cells(read, columns, blanks=all_pairs)
    nucleophiles, electrophiles = map(read.column, columns)
    solvents = ("",) * len(read.rows)
    if (column := read.find("solvent", "solvent smiles")) is not None:
        solvents = read.column(column)
    if all_pairs:
        left = dict.fromkeys(x for x in zip(nucleophiles, solvents, strict=True) if x[0])
        right = dict.fromkeys(filter(None, electrophiles))
        if not 0 < (count := len(left) * len(right)) <= MAX_PAIRS:
            raise read.error(f"makes {count:,} pairs; list molecules for 1 to {MAX_PAIRS:,}")
        crossed = [(n, e, s) for (n, s), e in product(left, right)]
        nucleophiles, electrophiles, solvents = zip(*crossed, strict=True)
        frame = pd.DataFrame(crossed, columns=[*ROLES, "solvent"]).iloc[:, : 2 + any(solvents)]
    else:
        frame = table if isinstance(table, pd.DataFrame) else read.to_frame()
    added = judge(nucleophiles, electrophiles, [_solvent(s) if s else usual for s in solvents])
    clashing = [name for name in frame.columns if name in added]
    if "in_domain" in clashing:  # an earlier output, to be brought up to date
        frame = frame.drop(columns=clashing)
    frame = frame.rename(columns={name: f"{name}_given" for name in clashing})
    return pd.concat([frame, added.set_axis(frame.index)], axis=1)


def judge(
    nucleophiles: Sequence[str], electrophiles: Sequence[str], solvents: Sequence[str]
) -> pd.DataFrame:
    """A row of predictions for each pair. Each different molecule is estimated once."""
    rows, distinct = pd.factorize(pd.Series(zip(nucleophiles, solvents, strict=True)))
    columns, others = pd.factorize(pd.Series(electrophiles))
    model = shipped_model()
    n = estimate(model, [species_of(x) for x, _ in distinct], ROLES[0], [s for _, s in distinct])
    e = estimate(model, [*map(species_of, others)], ROLES[1])
    found = rates(n.parameters[rows], e.parameters[columns])
    n_inside, e_inside = n.in_domain[rows], e.in_domain[columns]
    inside, high = n_inside & e_inside, found.high.round(2)
    verdict = np.where(high < THRESHOLD, RateVerdict.COMPATIBLE, RateVerdict.MAY_REACT)
    n_note = np.where(n.in_domain, "", "the nucleophile " + n.doubts)[rows]
    e_note = np.where(e.in_domain, "", "the electrophile " + e.doubts)[columns]
    n_values = np.where(n_inside[:, None], n.parameters.values[rows, 0].round(2), np.nan)
    return pd.DataFrame(
        {
            "log_k": found.log_k.round(2),
            "log_k_low": found.low.round(2),
            "log_k_high": high,
            "in_domain": inside,
            "verdict": np.where(inside, verdict, ""),
            "nucleophile_source": n.sources[rows],
            "electrophile_source": e.sources[columns],
            "mayr_N": n_values[:, 0],
            "mayr_sN": n_values[:, 1],
            "mayr_E": np.where(e_inside, e.parameters.values[columns, 0, 0].round(2), np.nan),
            "mayr_solvent": n.solvents[rows],
            "why_no_verdict": n_note + np.where(n_inside | e_inside, "", "; ") + e_note,
        }
    )


def species_of(text: str) -> str:
    """From a SMILES, or else a built-in reagent's name. A ValueError says what is wrong."""
    if not text.strip():
        raise ValueError("is empty")
    return species(smiles_or_name(text))


def stated_solvent(text: str | None) -> str:
    """The name in `SOLVENTS` of a solvent that is given as an option, or the empty text."""
    if text and not _solvent(text):
        remedy = f"leave it out, or {nearest(text, SOLVENTS)}"
        raise PlatewiseError(f"no nucleophile was measured in the solvent {text!r}; {remedy}")
    return _solvent(text) if text else ""


@lru_cache(maxsize=1024)
def _solvent(text: str) -> str:
    try:
        structure = species_of(reagent.smiles if (reagent := find_reagent(text)) else text)
    except ValueError:
        return ""
    return next((name for name, smiles in SOLVENTS.items() if smiles == structure), "")


def _check_cells(table: Table, columns: Sequence[int], blanks: bool) -> None:
    if not table.rows:
        raise table.error("has no rows; add a nucleophile and an electrophile")
    first = {row[c]: (r, c) for r, row in reversed([*enumerate(table.rows)]) for c in columns}
    if len(first) > MAX_MOLECULES:
        count = f"{len(first):,} different molecules"
        raise table.error(f"has {count}, and the limit is {MAX_MOLECULES:,}; split it")
    faults = []
    for text, place in sorted(first.items(), key=lambda item: item[1]):
        try:
            if text or not blanks:
                species_of(text)
        except ValueError as error:
            faults.append(f"{table.place(*place)}: {error}; give a SMILES or a built-in reagent")
    if faults:
        raise table.error(faults)
