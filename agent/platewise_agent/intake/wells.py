"""Wells as people and instruments write them."""

import re
from functools import lru_cache

from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_name
from platewise_agent.spec.plate import wells_in

_ROW, _COLUMN = r"(?P<row>[A-Z]{1,2})", r"(?P<column>\d{1,3})"
_TRAY = r"(?:(?P<tray>(?:P|PLATE|TRAY|D\d[FB])? ?\d{0,3}) ?[-:_] ?)?"
_FORMS = tuple(
    re.compile(form, re.A)
    for form in (
        rf"(?:WELL )?{_ROW} ?[-:,_.]? ?{_COLUMN}",  # A1, a01, A-1
        rf"{_COLUMN} ?[-:,_]? ?{_ROW}",  # 1:A
        rf"{_TRAY}{_ROW}[-:,]?{_COLUMN}",  # P1-A1, 2:A,1
        rf"R(?P<row>\d{{1,2}})C{_COLUMN}",  # r01c01
    )
)
_WIDEST = FORMATS[max(FORMATS)][1]


@lru_cache(maxsize=8192)
def parse_position(text: str) -> tuple[str, str] | None:
    """The autosampler's tray, which may be empty, and the well as `A1`. None if it is no well."""
    text = text.strip().upper()
    for form in _FORMS:
        if (match := form.fullmatch(text)) and (well := well_at(match["row"], match["column"])):
            return match.groupdict().get("tray") or "", well
    return None


def parse_well(text: str) -> str | None:
    """`A1` for `A1`, `a01`, `1:A` or `P1-A1`. None if it is no well of any format."""
    position = parse_position(text)
    return position[1] if position else None


def wells_named(name: str) -> list[str]:
    """The wells of a range, or the one well. Empty if the text is neither."""
    # To an autosampler, P1-A1 and P1:A1 are one well in tray 1.
    if well := parse_well(name):
        return [well]
    try:
        return wells_in([name])
    except ValueError:
        return []


def well_at(row: str, column: str) -> str | None:
    """The well in a row, given as letters or counted from 1, and a column."""
    letters = row.upper()
    down = ROW_NAMES.index(letters) + 1 if letters in ROW_NAMES else whole(row)
    across = whole(column)
    if 1 <= down <= len(ROW_NAMES) and 1 <= across <= _WIDEST:
        return well_name(down - 1, across - 1)
    return None


def whole(text: str) -> int:
    """The count in `7`, `07` or `7.0`, and 0 for anything else."""
    match = re.fullmatch(r"(\d{1,6})(?:[.,]0+)?", text, re.A)
    return int(match[1]) if match else 0
