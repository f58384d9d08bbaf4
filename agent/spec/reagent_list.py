"""A factor's substances, from a table with the columns name and smiles."""

import re
from pathlib import Path

from agent.spec.factors import Substance
from agent.tables import read_table

_NAMES = ("name", "substance", "reagent", "compound")
_NOTHING = re.compile(r"(none|no|nothing|without|blank|neat|n/?a|-+)(\W.*)?", re.I)


def read_reagent_list(path: Path) -> tuple[dict[str, Substance], list[str]]:
    """The substances by name, and the faults of the rows that could not be used."""
    table = read_table(path, expect=("name", "smiles"))
    name_at, smiles_at = table.require(*_NAMES), table.require("smiles")
    others = [i for i, text in enumerate(table.header) if text and i not in (name_at, smiles_at)]
    substances: dict[str, Substance] = {}
    faults = []
    for number, row in enumerate(table.rows):
        name, smiles = row[name_at], row[smiles_at]
        place = f"{table.source}, {table.place(number)}"
        if not name:
            faults.append(f"{place}: has no name; add one")
        elif name in substances:
            faults.append(f"{place}: {name} is a duplicate; keep one of its rows")
        elif not smiles and not _NOTHING.fullmatch(name):
            faults.append(f"{place}: {name} has no SMILES; add it, or call an empty level None")
        else:
            columns = {table.header[i]: row[i] for i in others if row[i]}
            substances[name] = Substance(smiles=smiles, columns=columns)
    return substances, faults
