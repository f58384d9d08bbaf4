"""Sheets from an Excel workbook, with each cell as it is shown but never rounded."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import Any

from agent.tables.sheet import (
    MAX_CELLS,
    MAX_SHEETS,
    MAX_UNPACKED_BYTES,
    Sheet,
    Unreadable,
    cell_text,
    gather,
)

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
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

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable(f"unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; save it as CSV")
        parts = [name for name in archive.namelist() if "worksheets/" in name]
        has_formulas = any(_FORMULA.search(archive.read(name)) for name in parts)
        # Programs that write formulas without working them out ask for this, and store a 0.
        stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")

    def load(values: bool) -> Any:
        return load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)

    with closing(load(True)) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if len(visible) > MAX_SHEETS:
            raise Unreadable(f"has over {MAX_SHEETS} sheets; save the one you need by itself")
        written = load(False) if has_formulas else None
        sheets, cells = [], 0
        for sheet in visible:
            unsaved = _unsaved(sheet, written[sheet.title], stale) if written else {}
            sheets.append(Sheet(gather(_rows(sheet, unsaved)), sheet.title))
            cells += sum(map(len, sheets[-1].cells))
            if cells > MAX_CELLS:
                raise Unreadable(f"has over {MAX_CELLS:,} cells; save one sheet by itself")
        return tuple(sheets)


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # the stated size is often wrong, and would cut rows off
    return sheet.iter_rows()


def _unsaved(values: Any, formulas: Any, stale: bool) -> dict[tuple[int, int], str]:
    """The formulas that were never worked out, by row and column."""
    missing, zero, worked_out = {}, {}, False
    for shown, written in zip(_cells(values), _cells(formulas), strict=False):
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


def _rows(sheet: Any, unsaved: dict[tuple[int, int], str]) -> Iterator[list[str]]:
    empty = 0
    for number, cells in enumerate(_cells(sheet), 1):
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
        return cell_text(value)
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
