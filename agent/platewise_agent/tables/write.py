"""Tables out, in a form that spreadsheets and programs both read rightly."""

from __future__ import annotations

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.tables.outputs import write_output
from platewise_agent.tables.read import frame_cells
from platewise_agent.tables.sheet import cell_text

if TYPE_CHECKING:
    import pandas as pd

FORMATS = (".csv", ".tsv", ".xlsx", ".json")

_FORMULA = re.compile(r"'*[=+\-@]")
_HARMLESS = re.compile(r"[+-][\d.]*(e[+-]?\d+)?( ?(°C|%))?")


class Styled(NamedTuple):
    """A workbook's cell. `fill` and `ink` are colours such as `#fde725`."""

    value: str | float | None
    bold: bool = False
    fill: str = ""
    ink: str = ""


Row = Sequence[Styled | str | float | None]


def write_table(frame: pd.DataFrame, path: Path | str, force: bool = False) -> None:
    """`write_output` for a frame, without its index, in the format that the extension names."""
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise PlatewiseError(f"{path}: cannot write this format; end it in {', '.join(FORMATS)}")
    write_output(path, table_bytes(frame, path.suffix.lower()), force)


def table_bytes(frame: pd.DataFrame, suffix: str = ".csv") -> bytes:
    """What `write_table` puts in a file with this extension, one of `FORMATS`."""
    if suffix == ".xlsx":
        return workbook_bytes({"table": frame_rows(frame)})
    if suffix == ".json":
        names = [cell_text(name) for name in frame.columns]
        records = [dict(zip(names, row, strict=True)) for row in _typed_rows(frame)]
        return json.dumps(records, indent=1).encode() + b"\n"
    delimiter = {".csv": ",", ".tsv": "\t"}[suffix]
    return _delimited(map(cell_text, frame.columns), frame_cells(frame), delimiter)


def csv_bytes(columns: Mapping[str, Iterable[object]]) -> bytes:
    """As `table_bytes`, for columns by heading."""
    return _delimited(columns, [map(cell_text, cells) for cells in columns.values()], ",")


def _delimited(names: Iterable[str], columns: Iterable[Iterable[str]], delimiter: str) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(map(guard_text, names))
    writer.writerows(zip(*(map(guard_text, column) for column in columns), strict=True))
    # Excel shows ° and µ rightly only after a byte-order mark, which plain readers trip over.
    text = out.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def guard_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. The reader takes it off."""
    bare = text.lstrip()
    return f"'{bare}" if _FORMULA.match(bare) and not _HARMLESS.fullmatch(bare) else text


def _typed_rows(frame: pd.DataFrame) -> Iterator[tuple[str | float | None, ...]]:
    columns = [
        [_typed(value, text) for value, text in zip(series.tolist(), texts, strict=True)]
        for (_, series), texts in zip(frame.items(), frame_cells(frame), strict=True)
    ]
    return zip(*columns, strict=True)


def _typed(value: object, text: str) -> str | float | None:
    if isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(text)
    return text or None


def headings(names: Iterable[str | float | None]) -> Row:
    return [Styled(name, bold=True) for name in names]


def frame_rows(frame: pd.DataFrame) -> list[Row]:
    """A frame as a sheet's rows, under its headings."""
    return [headings(map(cell_text, frame.columns)), *_typed_rows(frame)]


def workbook_bytes(sheets: Mapping[str, Sequence[Row]]) -> bytes:
    """An Excel file of values only. A first row of several headings stays in view."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    def cell(given: Styled | str | float | None) -> object:
        if not isinstance(given, str | Styled):
            return given
        value, bold, fill, ink = given if isinstance(given, Styled) else Styled(given)
        is_text = isinstance(value, str)
        made = WriteOnlyCell(
            sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value) if is_text else value
        )
        if is_text:
            made.data_type, made.number_format = "s", "@"  # never a formula, even once it is edited
        if bold or ink:
            made.font = Font(name="Calibri", size=11, bold=bold, color=ink[1:] or None)
        if fill:
            made.fill = PatternFill("solid", fgColor=fill[1:])
        return made

    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        if len(rows[0]) > 1:
            sheet.freeze_panes = "A2"
            for number, column in enumerate(zip(*rows[:200], strict=False), start=1):
                longest = max(len(str(x.value if isinstance(x, Styled) else x)) for x in column)
                sheet.column_dimensions[get_column_letter(number)].width = min(longest, 40) + 3
        for row in rows:
            sheet.append([cell(value) for value in row])
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()
