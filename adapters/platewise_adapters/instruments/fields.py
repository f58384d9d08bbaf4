"""The numbers, dates and sample types that all reports have."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from platewise_agent.tables.numbers import parse_number
from platewise_agent.tables.sheet import Unreadable

_LARGEST = 1e18


def garbled(line: int, what: str) -> Unreadable:
    return Unreadable(f"line {line}: {what}, so the file is cut off or garbled")


def amount(text: str, line: int, what: str, beside: str = "") -> float:
    """A number that cannot be negative. The retention time `beside` it shows the decimal mark."""
    try:
        if 0 <= (number := parse_number(text, "," if "," in beside else ".")) < _LARGEST:
            return number
    except ValueError:
        pass
    raise garbled(line, f"{text[:40]!r} is no {what}")


def time_and_area(time: str, area: str, line: int) -> tuple[float | None, float]:
    """A compound that was looked for and not found has a time of 0 or none, and no area."""
    minutes = amount(time, line, "retention time", time) if time.strip("-") else 0.0
    size = amount(area, line, "area", time) if area.strip("-") else 0.0
    return (minutes if minutes and size else None), size


def cells_by_heading(header: list[str], cells: list[str], line: int) -> Mapping[str, str]:
    """Empty cells at the end of a row may be missing, as far as a spreadsheet drops them."""
    if any(cells[len(header) :]):
        raise garbled(line, "has more cells than there are headings")
    return dict(zip(header, cells, strict=False))


def check_last_line(header: list[str], cells: list[str], line: int) -> None:
    """A row without an end of line must be whole, and end in a cell that is not read."""
    if len(cells) < len(header) or header[-1] in ("Name", "Area", "RT", "R.Time", "Vial", "ID"):
        raise garbled(line, "has no end")


def moment(text: str) -> datetime | None:
    """A date in the instrument's own style. It only puts injections in order."""
    if not text.strip():
        return None
    from dateutil.parser import parse

    try:
        return parse(text[:60], ignoretz=True)
    except (ValueError, ArithmeticError):
        return None


def sample_kind(text: str) -> Literal["sample", "blank", "standard"]:
    """From a sample type such as `Analyte`, `Blank` or `1:Standard`."""
    word = text.rpartition(":")[2].strip().casefold()
    if word in ("blank", "solvent"):
        return "blank"
    return "standard" if word.startswith(("standard", "qc", "calibration")) else "sample"
