"""Sparse tables from papers, notebooks and patents, cleaned as Li et al. clean Reaxys.

Each is a frame that `model fit` reads, with a `yield` and a `source` to split by.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import pandas as pd

from platewise_agent.chemistry.structures import canonical, parse
from platewise_agent.core.conditions import SET_JOINER
from platewise_agent.models.reactions import parse_reaction
from platewise_campaigns.datasets.columns import read
from platewise_campaigns.datasets.files import fetch

ROOM_TEMPERATURE = 23


@dataclass(frozen=True)
class Literature:
    """`source` says what the rows of one source have in common."""

    credit: str
    source: str
    build: Callable[[], pd.DataFrame]


def _nicolit() -> pd.DataFrame:
    rows = read("nicolit/NiCOlit.csv")
    highest = [
        ROOM_TEMPERATURE if text == "rt" else max(map(int, re.findall(r"\d+", text)), default=0)
        for text in rows["temperature"]
    ]
    added = rows[["catalyst_precursor", "ligand", "reagents", "reductant"]]
    found = rows["isolated_yield"].where(rows["isolated_yield"] != "", rows["analytical_yield"])
    frame = {
        "substrate_smiles": rows["substrate"].map(_structure),
        "partner_smiles": rows["coupling_partner"].map(_structure),
        "product": rows["product"].map(_structure),
        "reagents": [_set(row) for row in added.itertuples(index=False)],
        "solvents": [_set(re.split(r" [-+] |/", text)) for text in rows["solvent"]],
        "temperature": pd.Series(highest).where(lambda value: value.between(20, 150)),
        "yield": pd.to_numeric(found, errors="coerce"),
        "source": rows["DOI"],
    }
    return pd.DataFrame(frame).dropna().drop_duplicates()


def _hitea(name: str) -> pd.DataFrame:
    rows = read(f"hitea/{name}.csv")
    added = rows[["Catalyst_1_Short_Hand", "Catalyst_2_Short_Hand", "Reagent_1_Short_Hand"]]
    frame = {
        "halide_smiles": rows["halide"].map(_structure),
        "nucleophile_smiles": rows["nuc"].map(_structure),
        "product": rows["PRODUCT_STRUCTURE"].map(_structure),
        "reagents": [_set(row) for row in added.itertuples(index=False)],
        "solvent": rows["Solvent_1_Name"],
        "temperature": pd.to_numeric(rows["Reaction_T"], errors="coerce"),
        "yield": rows["Product_Yield_PCT_Area_UV"].astype(float),
        "source": rows["SCREEN_ID"],
    }
    return pd.DataFrame(frame).dropna()


def _az_eln() -> pd.DataFrame:
    rows = read("az_eln/az_no_rdkit.csv")
    frame = rows[["reactant_smiles", "solvent_smiles", "base_smiles", "product_smiles"]]
    numbers = {name: rows[name].astype(float) for name in ("temperature", "yield")}
    return frame.assign(**numbers, source=rows["product_smiles"].map(_scaffold))


def _uspto_suzuki() -> pd.DataFrame:
    rows = []
    text = fetch("uspto_suzuki/suzuki_USPTO_with_hetearomatic.txt").read_text("utf-8")
    for line in text.splitlines():
        with suppress(ValueError):  # a structure that RDKit refuses, or no yield
            reaction, found = line.split()
            if 0 <= float(found) <= 100:
                rows.append((reaction, float(found), _scaffold(parse_reaction(reaction).product)))
    return pd.DataFrame(rows, columns=["reaction", "yield", "source"]).drop_duplicates()


def _structure(smiles: str) -> str | None:
    with suppress(ValueError):
        return canonical(smiles) or None
    return None


def _scaffold(smiles: str) -> str:
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    return MurckoScaffoldSmiles(mol=parse(canonical(smiles)))


def _set(names: Iterable[str]) -> str:
    return SET_JOINER.join(sorted({name.strip() for name in names} - {"", "NA"}))


_HITEA = "King-Smith et al., Nat. Chem. 2024"

LITERATURE = {
    "nicolit": Literature("Schleinitz et al., JACS 2022", "publication", _nicolit),
    "hitea-buchwald": Literature(_HITEA, "screen", lambda: _hitea("buchwald")),
    "hitea-ullmann": Literature(_HITEA, "screen", lambda: _hitea("ullmann")),
    "az-eln": Literature("Saebi et al., Chem. Sci. 2023", "product scaffold", _az_eln),
    "uspto-suzuki": Literature("Beker et al., JACS 2022", "product scaffold", _uspto_suzuki),
}


@cache
def literature_table(name: str) -> pd.DataFrame:
    return LITERATURE[name].build().reset_index(drop=True)
