"""Injections from a table that has a column of areas for each compound, or a row for each peak."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Literal

from platewise_agent.intake.entries import Entry
from platewise_agent.intake.values import is_missing, is_undetected
from platewise_agent.tables import Table, heading_key, parse_number
from platewise_agent.tables.injections import MAX_PEAKS, Injection, Peak, Spectrum

_COMPOUND = ("compound", "compound name", "peak name", "component", "analyte", "name", "peak")
_AREA = ("area", "areaabs", "peak area", "abs area")
_TIME = ("rt", "retention time", "ret time", "r time", "retention", "tr", "time")
_MASS = ("m/z", "mz", "base peak", "base peak mass", "bpm", "found mass")
_DETECTOR = ("detector", "signal", "channel", "wavelength")
_BLANK = re.compile(r"(solvent )?(blank|wash)[\s_-]*\d*(\.\w+)?", re.I)
_ION = re.compile(r"([+-]?)([0-9]{1,5}(?:[.,][0-9]+)?) ?\(?([+-]?)")
_POLARITY = {"+": 1, "-": -1}

PEAK_HEADINGS = (*_COMPOUND[:2], *_AREA, *_TIME[:3])


def is_blank(entry: Entry) -> bool:
    return not entry.named and any(map(_BLANK.fullmatch, (entry.sample, entry.position)))


def _kind(entry: Entry) -> Literal["sample", "blank"]:
    return "blank" if is_blank(entry) else "sample"


def lists_peaks(table: Table, factors: Collection[str]) -> bool:
    """Whether it has the columns of a table with a row for each peak."""
    named = table.find(*_COMPOUND) is not None or _time_column(table, factors) is not None
    return named and table.find(*_AREA) is not None


def _time_column(table: Table, factors: Collection[str]) -> int | None:
    taken = set(map(heading_key, factors))
    return table.find(*(name for name in _TIME if name not in taken))


def side_by_side(
    table: Table, entries: Sequence[Entry], names: Sequence[str], others: Sequence[int]
) -> dict[int, Injection]:
    """An injection for each entry, by its row, from the columns with `names` and the `others`."""
    columns = {name: table.require(name) for name in names}
    for column in sorted(set(others) - set(columns.values())):
        columns.setdefault(re.sub(r"(?i)[ _]area$", "", table.header[column]), column)
    cells = _Cells(table)
    found = {
        entry.row: Injection(
            entry.place,
            {"": [cells.peak(entry.row, column, name) for name, column in columns.items()]},
            entry.sample,
            kind=_kind(entry),
            targeted=True,
        )
        for entry in entries
    }
    return cells.checked(found)


def row_per_peak(
    table: Table, entries: Sequence[Entry], factors: Collection[str], by_well: bool
) -> dict[int, Injection]:
    """An injection for each sample, by its first row."""
    area, label = table.require(*_AREA), table.find(*_COMPOUND)
    time, mass, detector = _time_column(table, factors), table.find(*_MASS), table.find(*_DETECTOR)
    cells = _Cells(table)
    first: dict[object, Entry] = {}
    signals: dict[int, dict[str, list[Peak]]] = {}
    last: object = None
    for entry in entries:
        key = (entry.label, entry.position, entry.sample, entry.injection) if by_well else entry.row
        if is_blank(entry) and key != last:  # each blank of a run may have the same name
            first[key] = entry
        last, own = key, signals.setdefault(first.setdefault(key, entry).row, {})
        peak = cells.peak(entry.row, area, cells.text(entry.row, label))
        peak = peak._replace(time=cells.time(entry.row, time), spectra=cells.ions(entry.row, mass))
        peaks = own.setdefault(cells.text(entry.row, detector), [])
        peaks.append(peak)
        if len(peaks) > MAX_PEAKS:
            raise table.error(f"{entry.place}: its sample has over {MAX_PEAKS} peaks; remove some")
    found = {
        e.row: Injection(e.place, signals[e.row], e.sample, kind=_kind(e))
        for e in entries
        if e.row in signals
    }
    return cells.checked(found)


class _Cells:
    """Reads cells, and gathers their faults."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._faults: list[str] = []

    def checked(self, found: dict[int, Injection]) -> dict[int, Injection]:
        if self._faults:
            raise self._table.error(self._faults)
        return found

    def text(self, row: int, column: int | None) -> str:
        return "" if column is None else self._table.rows[row][column]

    def peak(self, row: int, column: int, label: str) -> Peak:
        """Its area is 0 where there is no peak, and NaN where the cell is an error."""
        text = self.text(row, column)
        if text in ("", "-") or is_undetected(text):
            return Peak(None, 0.0, label, text=text)
        mark = self._table.column_mark(column)
        area = math.nan if is_missing(text) else self._number(row, column, mark)
        return Peak(None, area, label, text=text)

    def time(self, row: int, column: int | None) -> float | None:
        text = self.text(row, column)
        if column is None or is_missing(text) or is_undetected(text):
            return None
        minutes = self._number(row, column, "," if "," in text else ".")
        in_seconds = re.search(r"\b(s|sec|seconds)\b", self._table.header[column])
        return minutes / (60 if in_seconds else 1) or None

    def ions(self, row: int, column: int | None) -> tuple[Spectrum, ...]:
        """One m/z or several, each with its polarity's sign before or after it, or none."""
        masses: dict[int, list[float]] = {}
        for before, mass, after in _ION.findall(self.text(row, column)[:500]):
            polarity = _POLARITY.get(before or after, 0)
            masses.setdefault(polarity, []).append(float(mass.replace(",", ".")))
        return tuple(
            Spectrum(polarity, 0.0, tuple((mass, 1 / len(found)) for mass in found))
            for polarity, found in masses.items()
        )

    def _number(self, row: int, column: int, mark: str) -> float:
        text = self.text(row, column)
        try:
            if 0 <= (number := parse_number(text, mark)) < 1e18:
                return number
            fault = f"{text} is {'below zero' if number < 0 else 'too large'}; correct it"
        except ValueError as error:
            fault = str(error)
        self._faults.append(f"{self._table.place(row, column)}: {fault}")
        return 0.0
