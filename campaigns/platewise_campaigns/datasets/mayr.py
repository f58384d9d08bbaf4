"""Mayr's parameters for each molecule, out of ReacHGNN's tables of pairs."""

import csv

from platewise_agent.chemistry.structures import canonical
from platewise_agent.reactivity.measured import SOLVENTS, Measured
from platewise_agent.reactivity.species import species
from platewise_campaigns.datasets.files import fetch, sources


def load_mayr() -> Measured:
    """Each of the database's entries once."""
    solvents = {smiles: name for name, smiles in SOLVENTS.items()}
    pairs: list[dict[str, str]] = []
    for name in sources():
        if name.startswith("mayr/") and name.endswith(".csv"):
            pairs += csv.DictReader(fetch(name).read_text("utf-8").splitlines())
    nucleophiles = [
        {
            "role": "nucleophile",
            "smiles": species(row["N_smi"]),
            "solvent": solvents[canonical(row["NSolvent_smi"])],
            "N": row["N_parameter"],
            "sN": row["sN_parameter"],
        }
        for row in {row["N_name"]: row for row in pairs}.values()
    ]
    electrophiles = [
        {"role": "electrophile", "smiles": species(row["E_smi"]), "E": row["E_parameter"]}
        for row in {row["E_name"]: row for row in pairs}.values()
    ]
    return Measured.of([*nucleophiles, *electrophiles])
