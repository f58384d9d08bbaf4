"""Results that a decimal comma may have cut in two, in a row that still has the right length."""

import re
from collections.abc import Iterable, Iterator

from platewise_agent.tables import Table

_WHOLE = re.compile(r"[<>~]?-?\d{1,3}")


def cut_results(table: Table, columns: Iterable[int]) -> Iterator[str]:
    """A fault for `A1,45,5` under `well,yield,ee`, where other rows do without the last target.

    It is so if that cell has one digit, or has two while rows differ in length and use no points.
    """
    last = len(table.header) - 1
    if (
        table.sheet.separator != ","
        or not {last - 1, last} <= set(columns)
        or "plate" in table.header
    ):
        return
    ragged = len({len(table.grid[line]) for line in table.lines}) > 1
    if not ragged and all(row[last] or not row[last - 1] for row in table.rows):
        return
    digits = 2 if ragged and not table.sheet.marks else 1
    for index, row in enumerate(table.rows):
        whole, rest = row[-2:]
        if _WHOLE.fullmatch(whole) and rest.isdigit() and len(rest) <= digits:
            yield (
                f"{table.place(index)}: {whole},{rest} may be one number; write {whole}.{rest},"
                f" or {whole}.0,{rest} if {rest} is the {table.header[last]}"
            )
