"""Solvents' densities, and their classes for safety and for residues in a drug.

CHEM21 is the ranking after discussion in Prat et al., Green Chem. 2016, 18, 288. ICH is the
guideline Q3C(R8). The classes were model-labelled, and compared with public transcriptions of both
(for CHEM21, AI4Green's). One that those lack, or give otherwise, is `unchecked`.
"""

import csv
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, get_args

from platewise_agent.chemistry.names import reagent_named

Chem21 = Literal["recommended", "problematic", "hazardous", "highly hazardous", "unranked"]
Ich = Literal["class 3", "class 2", "class 1", "unlisted"]

CHEM21: tuple[str, ...] = get_args(Chem21)
ICH: tuple[str, ...] = get_args(Ich)
SOURCES = "CHEM21: Prat et al., Green Chem. 2016, 18, 288. ICH: guideline Q3C(R8)."


@dataclass(frozen=True)
class Solvent:
    """`density` is in g/mL. `unchecked` holds "chem21", "ich", both or neither."""

    name: str
    density: float
    chem21: str
    ich: str
    unchecked: tuple[str, ...]

    @property
    def text(self) -> str:
        """`CHEM21 hazardous, ICH class 2`."""
        chem21, ich = (" (unchecked)" * (key in self.unchecked) for key in ("chem21", "ich"))
        return f"CHEM21 {self.chem21}{chem21}, ICH {self.ich}{ich}"


def find_solvent(name: str, smiles: str | None = None) -> Solvent | None:
    """By its structure if that is known, and else by a built-in name."""
    from platewise_agent.chemistry.structures import canonical

    if smiles is None:
        smiles = reagent.smiles if (reagent := reagent_named(name)) else ""
    with suppress(ValueError):  # a bad SMILES is reported where it was written
        return _by_structure().get(canonical(smiles))
    return None


@cache
def _by_structure() -> dict[str, Solvent]:
    from platewise_agent.chemistry.structures import canonical

    lines = files(__package__).joinpath("solvents.csv").read_text("utf-8").splitlines()
    return {
        canonical(row["smiles"]): Solvent(
            row["name"],
            float(row["density"]),
            row["chem21"] or "unranked",
            f"class {row['ich']}" if row["ich"] else "unlisted",
            tuple(row["unchecked"].split()),
        )
        for row in csv.DictReader(lines)
    }
