"""Where each row of a list of results is from: its plate, its well and its sample."""

import re

from platewise_agent.intake.entries import Entry
from platewise_agent.intake.options import ReadingOptions
from platewise_agent.intake.samples import find_name
from platewise_agent.intake.wells import parse_position, parse_well, well_at
from platewise_agent.spec import Spec
from platewise_agent.tables import Table, heading_key
from platewise_agent.tables.layout import is_summary
from platewise_agent.tables.numbers import is_number

_WELL = ("well", "well id", "well name", "well position", "wells", "destination well")
_MAYBE_WELL = ("location", "position", "pos", "vial", "sample position", "vial position")
_SAMPLE = ("sample name", "sample id", "sample", "data file", "file name")
_PLATE = ("plate", "plate id", "plate number", "plate no", "plate name", "barcode", "plate barcode")
_INJECTION = ("injection", "inj", "inj #", "injection #", "injection no", "injection number")
_REPEAT = ("replicate", "rep", "repeat")
_ROW, _COLUMN = ("row", "well row", "plate row"), ("column", "col", "well column", "plate column")
_LIKE_A_WELL = re.compile(
    r"(plate |rxn |reaction )?(well|position|vial|rxn) ?(#|n[or]\.?|id)?", re.I
)
_NO_REACTION = re.compile(
    r"(solvent )?(blank|wash|qc|std|standard|cal(ibration|ibrant)?|sst)[\s_-]*\d*(\.\w+)?", re.I
)


PLACE_HEADINGS = (*_WELL, *_MAYBE_WELL, *_SAMPLE[:3], *_ROW, *_COLUMN)


def names_its_wells(table: Table, options: ReadingOptions) -> bool:
    """Whether a heading says where the samples are from."""
    keys = set(map(heading_key, table.header))
    usual = (*_WELL, *_MAYBE_WELL, *_SAMPLE, *_COLUMN, options.columns.get("well", "well"))
    return not keys.isdisjoint(map(heading_key, usual))


def of_reactions(
    table: Table, entries: list[Entry], options: ReadingOptions, columns: list[int]
) -> list[Entry]:
    """The entries without footers, blanks and standards. `columns` are those of the targets."""
    entries = _without_footer(table, entries, options, columns)
    return [entry for entry in entries if not is_ignored(entry, options)]


def _without_footer(
    table: Table, entries: list[Entry], options: ReadingOptions, columns: list[int]
) -> list[Entry]:
    """Drop what follows the last well and is set apart from it, or has words for results."""
    wells = (e.row for e in reversed(entries) if parse_well(e.position) or options.maps(e.position))
    if (last := next(wells, None)) is None:
        return entries

    def is_footer(entry: Entry) -> bool:
        row = table.rows[entry.row]
        apart = table.lines[entry.row] - table.lines[last] > entry.row - last
        words = (
            not re.search(r"\d", entry.position[:4]) if entry.position else sum(map(bool, row)) < 2
        )
        figures = not columns or any(is_number(row[column]) for column in columns)
        return words and (apart or not figures or entry.position in ("n", "N"))

    return [entry for entry in entries if entry.row <= last or not is_footer(entry)]


def is_ignored(entry: Entry, options: ReadingOptions) -> bool:
    """Blanks, washes and standards, and what the user said to pass over."""
    if options.passes_over(entry.position) or options.passes_over(entry.sample):
        return True
    if entry.named or not (entry.position or entry.sample):
        return False
    texts = (entry.position, entry.sample)
    return is_summary(entry.position) or any(map(_NO_REACTION.fullmatch, texts))


class Places:
    """The columns that say where each row's sample is from."""

    def __init__(self, table: Table, spec: Spec, options: ReadingOptions, used: set[int]) -> None:
        self._table, self._options, self._used = table, options, used
        self._own = {heading_key(name) for name in (*spec.factors, *spec.targets)}
        self._sample = self._find("sample", _SAMPLE)
        self._plate = self._find("plate", _PLATE)
        self._well = self._find("well", _WELL)
        self._injection = self._find("", (*_INJECTION, *_REPEAT))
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
        alike = [
            heading for heading in table.header if _LIKE_A_WELL.fullmatch(heading.replace("_", " "))
        ]
        columns = [self._find("", (name,)) for name in (*_MAYBE_WELL, *alike)]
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
            if self._injection is not None:
                entry.injection = row[self._injection]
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
