"""Pd C-N and Suzuki screens from three labs. They are in the repository, and not in the wheel."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from platewise_campaigns.datasets.columns import Column, labels, numbers, screen, substances
from platewise_campaigns.datasets.files import DatasetUnavailableError

if TYPE_CHECKING:
    import pandas as pd

    from platewise_agent.domain.screen import Screen

FOLDER = Path(__file__).parents[2] / "couplings"
ROLES = ("ligand", "base", "solvent")


def coupling_file(name: str) -> Path:
    """One of the files that NOTICE, beside them, describes."""
    if not (path := FOLDER / name).is_file():
        raise DatasetUnavailableError(
            "the coupling screens are not installed with platewise; run this from a clone"
        )
    return path


@cache
def coupling_table(name: str) -> pd.DataFrame:
    """A table, as text."""
    import pandas as pd

    return pd.read_csv(coupling_file(name), dtype=str, keep_default_na=False)


def coupling_screens() -> pd.DataFrame:
    """By name, each screen's `lab`, `source`, `electrophile` and `nucleophile`."""
    return coupling_table("screens.csv").set_index("screen")


@cache
def coupling_screen(name: str) -> Screen:
    """A screen's campaign. Most combinations of its levels may never have been run."""
    wells, reagents = coupling_table("wells.csv.gz"), coupling_table("reagents.csv")
    rows, smiles = wells[wells["screen"] == name], reagents.set_index(["role", "name"])["smiles"]
    factors: dict[str, Column] = {
        role: substances(rows[role].map(smiles[role]), rows[role]) for role in ROLES
    }
    for setting in ("metal_source", "other"):
        if rows[setting].nunique() > 1:
            factors[setting] = labels(rows[setting])
    if rows["temperature"].nunique() > 1:
        factors["temperature"] = numbers(rows["temperature"], "°C")
    substrates = coupling_screens().loc[name, ["electrophile", "nucleophile"]].to_dict()
    return screen(name, factors, rows["yield"], reaction={"substrates": substrates})


def prior_files() -> dict[str, bytes]:
    """What is shipped of these screens and their rules, by the name of its file."""
    from platewise_agent.priors.public import shipped
    from platewise_agent.priors.public.learning import learn

    wells, reagents = coupling_table("wells.csv.gz"), coupling_table("reagents.csv")
    rules = coupling_file("rules.txt").read_text("utf-8")
    return {
        shipped.KNOWLEDGE: learn(wells, coupling_screens(), reagents, rules),
        shipped.NOTICE: coupling_file(shipped.NOTICE).read_bytes(),
    }
