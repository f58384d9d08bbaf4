"""A sheet of cells as text, whatever kind of file it came from, and how large it may be."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property
from itertools import chain, islice
from numbers import Integral, Real

from platewise_agent.tables.injections import InstrumentReport
from platewise_agent.tables.numbers import decimal_marks

MAX_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 250 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 20_000_000
MAX_SHEETS = 100
TOO_MANY_CELLS = f"has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it"

Row = tuple[str, ...]


class Unreadable(Exception):
    """Why a file holds no table, and the remedy. The caller adds the file's name."""


@dataclass(frozen=True)
class Sheet:
    """Every row, empty ones too, so that index + 1 is the number that a spreadsheet shows.

    `separator` is empty unless the cells were cut from lines of text.
    An instrument's `report` has a header, and then a row for each of its injections.
    """

    cells: tuple[Row, ...] = field(repr=False)
    name: str = ""
    separator: str = ""
    report: InstrumentReport | None = field(default=None, repr=False)

    @cached_property
    def marks(self) -> frozenset[str]:
        """The decimal marks that its numbers leave no doubt about."""
        return decimal_marks(islice(chain.from_iterable(self.cells), 200_000))


def gather(rows: Iterable[Sequence[str]]) -> tuple[Row, ...]:
    """Rows with their cells trimmed, refused as soon as they pass a limit."""
    kept: list[Row] = []
    widest = 0
    for row in rows:
        kept.append(tuple(map(str.strip, row)))
        widest = max(widest, len(row))
        if widest > MAX_COLUMNS:
            raise Unreadable(f"has over {MAX_COLUMNS:,} columns; remove those not needed")
        if len(kept) > MAX_ROWS or len(kept) * widest > MAX_CELLS:
            raise Unreadable(TOO_MANY_CELLS)
    return tuple(kept)


def cell_text(value: object) -> str:
    """A typed value as text that loses nothing. None and NaN are empty, and 60.0 is `60`."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")
    if value is None:
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return cell_text(float(str(value)) if hasattr(value, "dtype") else float(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
