"""A header and rows of text, found among the titles and footers of a sheet."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from platewise_agent.core.errors import InputError, nearest
from platewise_agent.tables import layout
from platewise_agent.tables.headings import closest
from platewise_agent.tables.numbers import decimal_marks, parse_number
from platewise_agent.tables.sheet import Row, Sheet

if TYPE_CHECKING:
    import pandas as pd

IGNORED = "(ignored)"


@dataclass(frozen=True)
class Table:
    """Cells as trimmed text, so that levels called `None`, `NA` or `0012` stay as they are.

    `source` names the file in messages, and `sha256` is the hash of its bytes.
    `sheets` holds the whole file; the header is row `top`, from 0, of `sheet`.
    In a table `from_frame`, an empty cell was NaN and numbers are in their target's unit.
    Methods take `row` and `column` as indexes into `rows` and `header`.
    """

    source: str
    sha256: str
    sheets: tuple[Sheet, ...] = field(repr=False)
    sheet: Sheet = field(repr=False)
    top: int = 0
    from_frame: bool = False
    one_of_several: bool = False
    kept: tuple[int, ...] | None = field(default=None, repr=False)
    ignored: frozenset[int] = frozenset()

    @property
    def grid(self) -> tuple[Row, ...]:
        """Every row of the sheet, titles and footers too. Rows may differ in length."""
        return self.sheet.cells

    @cached_property
    def header(self) -> Row:
        plain = self.from_frame or self.sheet.report
        names = self.grid[self.top] if plain else layout.header(self.sheet, self.top)
        return tuple(IGNORED if i in self.ignored else name for i, name in enumerate(names))

    @cached_property
    def lines(self) -> tuple[int, ...]:
        """The index in `grid` of each row."""
        if self.kept is not None:
            return self.kept
        if self.from_frame or self.sheet.report:
            return tuple(range(1, len(self.grid)))
        return layout.body(self.sheet, self.top)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """The rows of data, each as long as the header."""
        width, grid = len(self.header), self.grid
        rows = [grid[line] for line in self.lines]
        if spilt := [i for i, row in enumerate(rows) if len(row) > width and any(row[width:])]:
            remedy = "put text or numbers that contain the separator in quotes, or add a heading"
            raise self.error(
                f"{self.place(i)} has more cells than the header; {remedy}" for i in spilt
            )
        if self.sheet.separator == "," and (cut := list(layout.cut_numbers(self.header, rows))):
            remedy = "write it with a point, or give each column of numbers a heading of its own"
            raise self.error(f"{self.place(i)}: {n} may be one number; {remedy}" for i, n in cut)
        return tuple(row if len(row) == width else (row + ("",) * width)[:width] for row in rows)

    def place(self, row: int, column: int | None = None) -> str:
        """`row 7, column 'yield'`, with the row numbered as a spreadsheet shows it."""
        place = self.grid_place(self.lines[row])
        return place if column is None else f"{place}, column {self.header[column] or column + 1!r}"

    def grid_place(self, line: int) -> str:
        """Where `grid[line]` is. A frame's rows count from 1, without the header."""
        if self.sheet.report:
            return self.sheet.report.injections[line - 1].place
        several = self.one_of_several or len(self.sheets) > 1
        sheet = f"sheet {self.sheet.name!r}, " if several else ""
        return f"{sheet}row {line + (not self.from_frame)}"

    def error(self, faults: str | Iterable[str]) -> InputError:
        """The error to raise for faults in this table."""
        return InputError(self.source, [faults] if isinstance(faults, str) else list(faults))

    def find(self, *names: str) -> int | None:
        """The column with the first of these names, ignoring case, spaces and units.

        An exact heading beats a loose one. Two that fit equally well must hold the same cells.
        """
        for name in names:
            found = closest(name, self.header)
            if len(found) > 1:
                found = list({self.column(i): i for i in reversed(found)}.values())
            if len(found) > 1:
                which = " and ".join(f"{i + 1} ({self.header[i]!r})" for i in sorted(found))
                raise self.error(f"columns {which} could each be {name}; rename or remove one")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> int:
        """As `find`, but a missing column is an error that names the nearest heading."""
        if (column := self.find(*names)) is None:
            remedy = nearest(names[0], filter(None, self.header))
            raise self.error(f"has no column {names[0]!r}; {remedy}")
        return column

    def column(self, column: int) -> Row:
        return tuple(row[column] for row in self.rows)

    def number(self, row: int, column: int) -> float | None:
        """A cell's number (85 for `85%`), None if it is empty, or a ValueError with the remedy."""
        text = self.rows[row][column]
        return parse_number(text, self.column_mark(column)) if text else None

    def column_mark(self, column: int) -> str:
        """The `mark` with which `parse_number` reads a column."""
        if column not in self._marks:
            self._marks[column] = self.mark_of(self.column(column))
        return self._marks[column]

    def mark_of(self, cells: Row) -> str:
        """The decimal mark that these cells show, or else the sheet. Empty if it is in doubt."""
        marks = decimal_marks(cells)
        if not self.sheet.separator and any("," in cell for cell in cells):
            # A typed number has a point whatever the text beside it has, and looks the same here.
            dotted = any("." in cell and "," not in cell for cell in cells)
            return min(marks) if len(marks) == 1 and not dotted else ""
        if marks:
            return min(marks) if len(marks) == 1 else ""
        if not any("," in cell for cell in cells):
            if not self.sheet.separator or "." in self.sheet.marks:
                return "."
            # Where the comma is the decimal mark, `12.345` beside `800` is the larger of the two.
            whole = self.sheet.separator == "\t" and any(
                x.isdigit() and x.strip("0") for x in cells
            )
            return "" if self.sheet.marks or self.sheet.separator == ";" or whole else "."
        if marks := self.sheet.marks:
            return "," if marks == {","} else ""
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        return "," if self.sheet.separator == ";" else ""

    def only(self, rows: Iterable[int]) -> Table:
        """The table with just these rows, which keep their places."""
        return replace(self, kept=tuple(self.lines[row] for row in rows))

    def without(self, headings: Iterable[str]) -> Table:
        """The table with those of these columns that it has headed `IGNORED`."""
        columns = {column for name in headings for column in closest(name, self.header)}
        return replace(self, ignored=self.ignored | columns) if columns else self

    def each_sheet(self) -> list[Table]:
        """A table for each sheet of the file."""
        if len(self.sheets) == 1:
            return [self]
        return [
            replace(
                self,
                sheets=(sheet,),
                sheet=sheet,
                top=layout.find_header(sheet, set())[0],
                one_of_several=True,
            )
            for sheet in self.sheets
        ]

    def to_frame(self) -> pd.DataFrame:
        """The rows as a frame of text. An empty cell is the empty text, never NaN."""
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.header), dtype=object)

    @cached_property
    def _marks(self) -> dict[int, str]:
        return {}
