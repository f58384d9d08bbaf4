"""Results listed a row to a sample, as instruments export them and most people type them."""

import re

from agent.errors import InputError, nearest
from agent.intake.columns import factor_columns, target_column
from agent.intake.entries import Block, Entry, NoResults
from agent.intake.options import Options
from agent.intake.peaks import read_peaks
from agent.intake.pyparse import without_false_zeros
from agent.intake.samples import find_name
from agent.intake.values import Value, read_values
from agent.intake.wells import parse_position, parse_well, well_at
from agent.spec import Spec
from agent.tables import Table, heading_key
from agent.tables.layout import is_summary

_WELL = ("well", "well id", "well name", "well position", "wells", "destination well")
_MAYBE_WELL = ("location", "position", "pos", "vial", "sample position", "vial position")
_SAMPLE = ("sample name", "sample id", "sample", "data file", "file name")
_PLATE = ("plate", "plate id", "plate number", "plate no", "plate name", "barcode", "plate barcode")
_ROW, _COLUMN = ("row", "well row", "plate row"), ("column", "col", "well column", "plate column")
_NO_REACTION = re.compile(
    r"(solvent )?(blank|wash|qc|std|standard|cal(ibration|ibrant)?|sst)[\s_-]*\d*(\.\w+)?", re.I
)


def headings(spec: Spec, options: Options) -> list[str]:
    """What the header of a table of results may hold."""
    peaks = [name for peak in options.peaks.values() for name in (peak.product, peak.standard)]
    places = [*_WELL, *_MAYBE_WELL, *_SAMPLE[:3], *_ROW, *_COLUMN]
    return [*spec.targets, *spec.factors, *options.columns.values(), *peaks, *places]


def names_its_wells(table: Table, options: Options) -> bool:
    """Whether a heading says where the samples are from."""
    keys = set(map(heading_key, table.header))
    usual = (*_WELL, *_MAYBE_WELL, *_SAMPLE, *_COLUMN, options.columns.get("well", "well"))
    return not keys.isdisjoint(map(heading_key, usual))


def read_listing(table: Table, spec: Spec, options: Options) -> Block:
    """The table's entries. Raises `NoResults` if it has no column for any target."""
    columns = {
        name: column
        for name in spec.targets
        if (column := target_column(table, name, spec, options)) is not None
    }
    if not columns and not options.peaks:
        raise NoResults(_no_target(table, spec))
    factors = factor_columns(table, spec, options)
    places = _Places(table, spec, options, set(columns.values()).union(*factors.values()))
    entries = places.entries()
    by_well = any(entry.position for entry in entries) or places.has_wells
    if not by_well and not factors:
        raise NoResults(
            "has no column of wells or sample names, nor the factors of earlier experiments; "
            "head the wells 'well', or give --column well=HEADING"
        )
    entries = [entry for entry in entries if not _is_ignored(entry, options)]
    if len(entries) < len(table.rows):
        table = table.only(entry.row for entry in entries)
        for row, entry in enumerate(entries):
            entry.row = row
    found = _read_targets(table, spec, options, columns, entries, by_well)
    if not found and entries:
        raise NoResults(_no_target(table, spec))
    for name, values in found.items():
        for entry, value in zip(entries, values, strict=True):
            if value is not None:
                entry.values[name] = value
    where = {name: f", column {table.header[column]!r}" for name, column in columns.items()}
    caption = " ".join([table.sheet.name, *(" ".join(row) for row in table.grid[: table.top])])
    return Block(table, [e for e in entries if e.values], caption, by_well, where, factors)


def _read_targets(
    table: Table,
    spec: Spec,
    options: Options,
    columns: dict[str, int],
    entries: list[Entry],
    by_well: bool,
) -> dict[str, list[Value | None]]:
    found = {}
    faults: list[str] = []
    samples = [(e.label, e.position, e.sample) if by_well else e.row for e in entries]
    for name, target in spec.targets.items():
        try:
            peaks = options.peaks.get(name)
            if peaks and (values := read_peaks(table, samples, name, target, peaks)):
                found[name] = values
                columns.pop(name, None)
            elif name in columns:
                values = read_values(table, columns[name], name, target, options)
                found[name] = without_false_zeros(table, columns[name], values)
        except InputError as error:
            faults += error.faults
    if faults:
        raise table.error(faults)
    # A column with nothing in it beside one that is filled is a target still to be measured.
    filled = {name: vs for name, vs in found.items() if any(v is None or v.raw for v in vs)}
    is_plate_file = any(f"{name}_predicted" in table.header for name in spec.targets)
    if found and not filled and is_plate_file and not table.from_frame:
        raise table.error(f"has nothing in its column {next(iter(found))!r}; type the results in")
    return filled or found


def _no_target(table: Table, spec: Spec) -> str:
    name = next(iter(spec.targets))
    known = [h for h in table.header if h and not h.endswith(("_predicted", "_low", "_high"))]
    hint = f" ({nearest(name, known)})" if known else ""
    fault = f"has no column {' or '.join(map(repr, spec.targets))}; add one"
    fault += f", or give --column {name}=HEADING{hint}"
    if any("area" in heading.casefold() for heading in known):
        fault += f". For peak areas, set [results.peaks.{name}] in campaign.toml"
    return fault


def _is_ignored(entry: Entry, options: Options) -> bool:
    """Blanks, washes and standards, and what the user said to pass over."""
    if options.passes_over(entry.position) or options.passes_over(entry.sample):
        return True
    if entry.named or not (entry.position or entry.sample):
        return False
    texts = (entry.position, entry.sample)
    return is_summary(entry.position) or any(map(_NO_REACTION.fullmatch, texts))


class _Places:
    """The columns that say where each row's sample is from."""

    def __init__(self, table: Table, spec: Spec, options: Options, used: set[int]) -> None:
        self._table, self._options, self._used = table, options, used
        self._own = {heading_key(name) for name in (*spec.factors, *spec.targets)}
        self._sample = self._find("sample", _SAMPLE)
        self._plate = self._find("plate", _PLATE)
        self._well = self._find("well", _WELL)
        self._pair = (self._find("", _ROW), self._find("", _COLUMN))
        if self._well is None and None in self._pair:
            self._well = self._unheaded_wells()
        self.has_wells = self._well is not None or None not in self._pair

    def _find(self, key: str, usual: tuple[str, ...]) -> int | None:
        told = [self._options.columns[key]] if key in self._options.columns else []
        column = self._table.find(*told, *(n for n in usual if heading_key(n) not in self._own))
        return None if column in self._used else column

    def _unheaded_wells(self) -> int | None:
        """A column whose heading leaves it open, such as `Position`, with wells in it."""
        table = self._table
        columns = [self._find("", (name,)) for name in _MAYBE_WELL]
        for column in (*columns, self._sample, None if table.header[0] else 0):
            if column is not None:
                cells = [cell for cell in table.column(column) if cell]
                wells = sum(bool(parse_well(c) or self._options.maps(c)) for c in cells)
                if 2 * wells > len(cells):
                    return column
        return None

    def entries(self) -> list[Entry]:
        table = self._table
        texts = [self._plate, self._sample, self._well, *range(len(table.header))]
        ids = next((c for c in texts[1:] if c is not None and self._has_names(c)), None)
        entries = []
        for index, row in enumerate(table.rows):
            entry = Entry(index, table.place(index))
            if self.has_wells:
                entry.label, entry.position = self._position(row)
            if self._sample is not None:
                entry.sample = row[self._sample]
            if self._plate is not None and (label := row[self._plate]):
                entry.label = found[0] if (found := find_name(label)) else label
            if ids is not None:
                entry.sample = row[ids]
                if found := find_name(row[ids]):
                    entry.label, entry.named = found[0], found[1] is not None
                    entry.position = found[1] or entry.position
                elif row[ids]:  # another sample of the same run: its position is not our well
                    entry.position = row[ids]
            entries.append(entry)
        return entries

    def _has_names(self, column: int) -> bool:
        rows = self._table.rows
        if column == self._plate or column in self._used:
            return False
        step = max(1, len(rows) // 2000)
        return find_name("\n".join(row[column] for row in rows[::step])) is not None

    def _position(self, row: tuple[str, ...]) -> tuple[str, str]:
        """The tray and the well, or the text as it is."""
        if self._well is not None:
            tray, well = parse_position(row[self._well]) or ("", row[self._well])
            return tray and f"tray {tray}", well
        down, across = (row[column] for column in self._pair if column is not None)
        return "", well_at(down, across) or f"{down} {across}".strip()
