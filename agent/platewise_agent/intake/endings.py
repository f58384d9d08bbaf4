"""Whether a file whose last line has no end may have lost part of a result."""

import re
from collections.abc import Sequence

from platewise_agent.intake.results import Reading
from platewise_agent.tables import Table

_NUMBER = re.compile(r"[<>≤≥~+\- ]*(\d+)(.*)")
_LARGEST_START = 12  # a yield goes up to 125


def may_be_cut(table: Table, readings: Sequence[Reading]) -> bool:
    """Whether the last cell is a result, and could be the start of one like those above it.

    `7` may be left of `75`, and `7.2` of `7.25` where other cells have two decimals.
    """
    *above, last = table.sheet.cells
    stops_early = not last or not last[-1] or any(len(last) < len(row) for row in above[-1:])
    if stops_early and not readings[-1].raw:
        return True
    if not last or not (number := _NUMBER.fullmatch(last[-1])):
        return False
    if not any(last[-1] in reading.raw for reading in readings):
        return False
    column = (row[len(last) - 1] for row in above if len(row) >= len(last))
    others = [found for cell in column if (found := _NUMBER.fullmatch(cell))]
    digits, rest = number.groups()
    if not others or len(rest) < max(len(other[2]) for other in others):
        return True
    if rest:
        return False
    return len(digits) < max(len(other[1]) for other in others) or float(digits) <= _LARGEST_START
