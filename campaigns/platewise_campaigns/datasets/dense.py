"""The dense tables, in which nearly every combination of levels was measured."""

from __future__ import annotations

from typing import TYPE_CHECKING

from platewise_campaigns.datasets.columns import Column, labels, numbers, read, screen, substances

if TYPE_CHECKING:
    import pandas as pd

    from platewise_agent.domain.screen import Screen


def buchwald_hartwig(name: str, rows: pd.DataFrame) -> Screen:
    columns = ("Ligand", "Additive", "Base", "Aryl halide")
    factors = {column.lower().replace(" ", "_"): substances(rows[column]) for column in columns}
    return screen(name, factors, rows["Output"])


def suzuki_3696(name: str, rows: pd.DataFrame) -> Screen:
    roles = ("Electrophile", "Nucleophile", "Ligand", "Base", "Solvent")
    factors = {role.lower(): substances(rows[f"{role}_SMILES"]) for role in roles}
    return screen(name, factors, rows["yield"])


def direct_arylation(name: str, rows: pd.DataFrame) -> Screen:
    factors = {}
    for role in ("Base", "Ligand", "Solvent"):
        smiles = rows[f"{role}_SMILES"]
        names = {structure: level for level, structure in _arylation_list(role).items()}
        factors[role.lower()] = substances(smiles, smiles.map(names))
    return screen(name, factors | _settings(rows["Concentration"], rows["Temp_C"]), rows["yield"])


def arylation_cost(name: str, rows: pd.DataFrame) -> Screen:
    factors = {
        role: substances(rows[role].map(_arylation_list(role.title())), rows[role])
        for role in ("base", "ligand", "solvent")
    }
    factors |= _settings(rows["concentration"], rows["temperature"])
    return screen(name, factors, rows["yield"], rows["cost"])


def ch_arylation(name: str, rows: pd.DataFrame) -> Screen:
    return screen(name, _named(rows, "ligand", "electrophile", "nucleophile"), rows["yield"])


def amide_coupling(name: str, rows: pd.DataFrame) -> Screen:
    return screen(name, _named(rows, "base", "solvent", "activator", "nucleophile"), rows["yield"])


def deoxyfluorination(name: str, rows: pd.DataFrame) -> Screen:
    return screen(name, _named(rows, "base", "fluoride", "substrate"), rows["yield"])


def cn_coupling(name: str, rows: pd.DataFrame) -> Screen:
    factors = _named(rows, "base", "ligand")
    for role in ("substrate", "additive"):
        factors[role] = substances(rows[f"{role}_smiles"], rows[f"{role}_id"])
    return screen(name, factors, rows["yield"])


def suzuki_miyaura(name: str, rows: pd.DataFrame) -> Screen:
    # Six labels stand for four solvents: two were renamed part-way through the study.
    solvents = rows["Solvent_1_Short_Hand"].replace({"MeOH/H2O_V2 9:1": "MeOH", "THF_V2": "THF"})
    factors = {
        "quinoline": labels(rows["Reactant_1_Name"]),
        "indazole": labels(rows["Reactant_2_Name"]),
        "ligand": labels(rows["Ligand_Short_Hand"]),
        "base": labels(rows["Reagent_1_Short_Hand"]),
        "solvent": labels(solvents),
    }
    return screen(name, factors, rows["Product_Yield_PCT_Area_UV"])


def _named(rows: pd.DataFrame, *roles: str) -> dict[str, Column]:
    return {role: substances(rows[f"{role}_smiles"], rows[f"{role}_name"]) for role in roles}


def _arylation_list(role: str) -> dict[str, str]:
    rows = read(f"direct_arylation/{role.lower()}-list.csv")
    return dict(zip(rows[role], rows[f"{role}_SMILES"], strict=True))


def _settings(concentration: pd.Series, temperature: pd.Series) -> dict[str, Column]:
    return {"concentration": numbers(concentration, "M"), "temperature": numbers(temperature, "°C")}


def iridium_borylation(name: str, rows: pd.DataFrame) -> Screen:
    """The yield is that of the mono- and diborylated products together."""
    factors = {
        "substrate": substances(rows["educt"]),
        "ligand": substances(rows["ligand"]),
        "solvent": substances(rows["solvent"]),
    }
    return screen(name, factors, 100 * rows[["mono_bo", "di_bo"]].astype(float).sum(axis=1))
