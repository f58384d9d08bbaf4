"""A user's own descriptors, from a table with a row for each level."""

import re
from pathlib import Path

from platewise_agent.spec.reagent_list import NAME_HEADINGS
from platewise_agent.tables import read_table
from platewise_agent.tables.numbers import is_number

_DECORATED = re.compile(r"\(?[-+−]?\d+[.,]\d+[)-]?( ?[^\W\d]+|°)?")


def read_descriptors(path: Path) -> dict[str, tuple[float, ...]]:
    """The numbers by name. A column that is mostly text, such as SMILES, is no descriptor."""
    table = read_table(path, expect=("name",))
    name_at = table.find(*NAME_HEADINGS) or 0
    columns = [
        column
        for column in range(len(table.header))
        if column != name_at
        and table.header[column]
        and 2 * sum(map(_is_figure, table.column(column))) > sum(map(bool, table.column(column)))
    ]
    if not columns:
        raise table.error("has no column of numbers beside the names; add one")
    found: dict[str, tuple[float, ...]] = {}
    faults = []
    for row, name in enumerate(table.column(name_at)):
        if not name or name in found:
            what = f"{name} is a duplicate; keep one row" if name else "has no name; add one"
            faults.append(f"{table.place(row)}: {what}")
        numbers = []
        for column in columns:
            try:
                if (number := table.number(row, column)) is None:
                    raise ValueError(f"is empty for {name}; fill it in, or remove the column")
                numbers.append(number)
            except ValueError as error:
                faults.append(f"{table.place(row, column)}: {error}")
        found[name] = tuple(numbers)
    if faults:
        raise table.error(faults)
    return found


def _is_figure(text: str) -> bool:
    """True of `(0.21)` and `0.21 eV` too, whose column is to be corrected and not skipped."""
    return is_number(text) or _DECORATED.fullmatch(text) is not None
