"""Single screens from a pharmaceutical company's notebooks.

They are chosen by size: every screen with at least 150 different conditions, of which at
least 20 gave product. With fewer, a zero would tie for 20th best and every well would be a hit.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from platewise_campaigns.datasets.columns import Column, labels, screen, substances

if TYPE_CHECKING:
    import pandas as pd

    from platewise_agent.domain.screen import Screen

SCREENS = {"buchwald": (9, 98, 109, 114, 137, 140, 145), "ullmann": (73, 132, 166)}
"""The numbers of the screens that are large enough, by file."""

HYDROGENATIONS = (54, 79, 149)


def large_screen(name: str, rows: pd.DataFrame) -> Screen:
    """The screen whose number ends `name`. Its yields are UV area percents."""
    rows = rows[rows["SCREEN_ID"] == "SCRN_" + name.rsplit("-", 1)[1]]
    bases = rows["Reagent_1_Short_Hand"]
    bases = bases.where(bases != "Special", rows["Reagent_1_ID"]).replace("", "None")
    factors: dict[str, Column] = {
        "halide": substances(rows["halide"]),
        "nucleophile": substances(rows["nuc"]),
        "catalyst": _catalysts(rows),
        "base": labels(bases),
        "solvent": labels(rows["Solvent_1_Name"]),
    }
    varied = {role: column for role, column in factors.items() if len(set(column[1])) > 1}
    return screen(name, varied, rows["Product_Yield_PCT_Area_UV"])


def hydrogenation(name: str, rows: pd.DataFrame) -> Screen:
    """The same for a homogeneous hydrogenation, whose metal and ligand are varied apart."""
    rows = rows[rows["SCREEN_ID"] == "SCRN_" + name.rsplit("-", 1)[1]].replace("", "None")
    columns = {
        "metal": "Catalyst_1_Short_Hand",
        "ligand": "Catalyst_2_Short_Hand",
        "solvent": "Solvent_1_Name",
        "additive": "Reagent_1_Short_Hand",
    }
    varied = {role: labels(rows[c]) for role, c in columns.items() if rows[c].nunique() > 1}
    return screen(name, varied, rows["Product_Yield_PCT_Area_UV"])


def _catalysts(rows: pd.DataFrame) -> Column:
    """Each named catalyst system, with structures if the file gives each one its own."""
    parts = rows.filter(regex="^catalyst_")
    names = rows["Catalyst_2_Short_Hand"].replace("", "None")
    smiles = parts.apply(_mixture, axis=1).groupby(names).transform("first")
    # A few ligands are listed under two names. They stay two levels, as they were on the plate.
    return substances(smiles, names) if all(smiles) else labels(names)


def _mixture(cells: pd.Series) -> str:
    from platewise_agent.chemistry.structures import canonical

    parts = set()
    for cell in set(cells) - {"", "NA"}:
        with suppress(ValueError):  # some of these cells hold a name
            parts.update(canonical(cell).split("."))
    return ".".join(sorted(parts))
