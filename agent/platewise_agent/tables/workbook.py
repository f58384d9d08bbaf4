"""Sheets from an Excel workbook, with each cell as it is shown but never rounded."""

import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any

from platewise_agent.tables.numbers import is_number
from platewise_agent.tables.sheet import (
    MAX_CELLS,
    MAX_SHEETS,
    MAX_UNPACKED_BYTES,
    TOO_MANY_CELLS,
    Row,
    Sheet,
    Unreadable,
    cell_text,
    gather,
)

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def read_workbook(data: bytes) -> tuple[Sheet, ...]:
    """The visible sheets. A formula with no saved value stays as its text, `=B2/C2`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return _sheets(data)
    except Unreadable:
        raise
    except Exception:  # openpyxl lets out whatever its zip and XML parsers raise
        raise Unreadable(
            "is not an Excel workbook, or is damaged or half saved; save it again as .xlsx or CSV"
        ) from None


def _sheets(data: bytes) -> tuple[Sheet, ...]:
    from openpyxl import load_workbook

    def load(values: bool) -> Any:
        return load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)

    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise Unreadable(f"unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; save it as CSV")
    # Programs that write formulas without working them out ask for this, and store a 0.
    stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    visible = [sheet for sheet in load(True).worksheets if sheet.sheet_state == "visible"]
    if len(visible) > MAX_SHEETS:
        raise Unreadable(f"has over {MAX_SHEETS} sheets; save the one you need by itself")
    sheets, written, budget = [], None, _Budget()
    for sheet in visible:
        xml, unsaved = archive.read(sheet._worksheet_path), {}
        if _FORMULA.search(xml):
            written = written or load(False)
            unsaved = _unsaved(sheet, written[sheet.title], stale)
        cells = gather(_rows(budget.rows(sheet), unsaved))
        sheets.append(Sheet(_unmerged(cells, xml), sheet.title))
    return tuple(sheets)


class _Budget:
    """Counts empty cells too: a few bytes can stand for a row of 16,384 of them."""

    def __init__(self) -> None:
        self._left = MAX_CELLS

    def rows(self, sheet: Any) -> Iterator[Any]:
        sheet.reset_dimensions()  # the stated size is often wrong, and would cut rows off
        for row in sheet.iter_rows():
            self._left -= len(row) + 1
            if self._left < 0:
                raise Unreadable(TOO_MANY_CELLS)
            yield row


def _unmerged(cells: tuple[Row, ...], xml: bytes) -> tuple[Row, ...]:
    """Repeat a name merged over several rows in each. A merged number may be their mean."""
    from openpyxl.utils import column_index_from_string

    rows, left = list(cells), len(cells) * 50
    for letters, first, last in _MERGED_DOWN.findall(xml):
        at, top = column_index_from_string(letters.decode()) - 1, int(first) - 1
        text = "".join(rows[top][at : at + 1]) if top < len(rows) else ""
        below = range(top + 1, min(int(last), len(rows)))
        if text and not is_number(text) and (left := left - len(below)) >= 0:
            for line in below:
                row = rows[line] + ("",) * (at - len(rows[line]))
                rows[line] = (*row[:at], text, *row[at + 1 :]) if any(row) else row
    return tuple(rows)


def _unsaved(values: Any, formulas: Any, stale: bool) -> dict[tuple[int, int], str]:
    """The formulas that were never worked out, by row and column."""
    missing, zero, worked_out = {}, {}, False
    for shown, written in zip(_Budget().rows(values), _Budget().rows(formulas), strict=False):
        for cell, formula in zip(shown, written, strict=False):
            if formula.data_type != "f":
                continue
            text = formula.value if isinstance(formula.value, str) else "={...}"
            if cell.value is None and cell.data_type == "n":
                missing[cell.row, cell.column] = text
            elif cell.value == 0:
                zero[cell.row, cell.column] = text
            else:
                worked_out = True
    return missing | zero if stale and not worked_out else missing


def _rows(rows: Iterator[Any], unsaved: dict[tuple[int, int], str]) -> Iterator[list[str]]:
    empty = 0
    for number, cells in enumerate(rows, 1):
        row = [unsaved.get((number, i)) or _shown(cell) for i, cell in enumerate(cells, 1)]
        while row and not row[-1]:  # formatting often reaches far past the data
            row.pop()
        if row or number > 2**20:
            yield from [[]] * empty
            yield row
        empty = 0 if row else empty + 1


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return unicodedata.normalize("NFC", cell_text(value))
    scale, suffix, digits = _style(cell.number_format or "")
    if scale != 1:
        value = float(f"{value * scale:.15g}")
    return cell_text(value).zfill(digits if value == int(value) else 0) + suffix


@cache
def _style(number_format: str) -> tuple[int, str, int]:
    """What a format multiplies by, the sign it adds, and the digits it pads to (`0012`)."""
    if "%" in _LITERAL.sub("", number_format):
        return 100, "%", 0
    padded = len(number_format) if set(number_format) == {"0"} else 0
    return 1, "%" if "%" in number_format else "", padded
