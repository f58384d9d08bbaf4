"""A factor's substances, from a table with the columns name and smiles, or from names alone."""

from pathlib import Path
from typing import Any

from platewise_agent.chemistry.names import smiles_of
from platewise_agent.spec.factors import Substance
from platewise_agent.tables import read_table

NAME_HEADINGS = ("name", "substance", "reagent", "compound")


def read_reagent_list(path: Path) -> tuple[dict[str, Substance], list[str]]:
    """The substances by name, and the faults of the rows that could not be used."""
    table = read_table(path, expect=("name", "smiles"))
    name_at, smiles_at = table.require(*NAME_HEADINGS), table.find("smiles")
    if not table.rows:
        raise table.error("has a header and no rows; add the reagents")
    others = [i for i, text in enumerate(table.header) if text and i not in (name_at, smiles_at)]
    substances: dict[str, Substance] = {}
    faults = []
    for number, row in enumerate(table.rows):
        name, smiles = row[name_at], "" if smiles_at is None else row[smiles_at]
        place = f"{table.source}, {table.place(number)}"
        if not name:
            faults.append(f"{place}: has no name; add one")
        elif name in substances:
            faults.append(f"{place}: {name} is a duplicate; keep one of its rows")
        else:
            columns = {table.header[i]: row[i] for i in others if row[i]}
            try:
                substances[name] = Substance(smiles=smiles or smiles_of(name), columns=columns)
            except ValueError as error:
                faults.append(f"{place}: {error} in a column 'smiles'")
    return substances, faults


def look_up_reagents(items: list[Any]) -> tuple[dict[str, Any], list[str]]:
    """The same for a list of built-in names, among which `{ name = "SMILES" }` may stand."""
    substances: dict[str, Any] = {}
    faults = []
    for item in items:
        try:
            found = item if isinstance(item, dict) else {item: smiles_of(item)}
        except TypeError:
            faults.append(f"{item!r} should be a name in quotes")
        except ValueError as error:
            faults.append(f'{error} as {{ "{item}" = "SMILES" }} in the list')
        else:
            faults += [f"lists {name} twice; keep one" for name in found if name in substances]
            substances |= found
    return substances, faults
