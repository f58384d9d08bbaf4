"""Excel workbooks for tests."""

import io
import re
import zipfile

from openpyxl import Workbook


def workbook(merged=(), hidden=(), **sheets):
    """The bytes of a workbook. A cell is a value, or a value and its number format."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title.replace("_", " "))
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for r, row in enumerate(rows, 1):
            for c, cell in enumerate(row, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(r, c, value).number_format = style
        for cells in merged:
            sheet.merge_cells(cells)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def edited(data, old, new):
    """A workbook with a pattern in its XML replaced, as another program would have written it."""
    out = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        assert any(re.search(old, source.read(name)) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, re.sub(old, new, source.read(name)))
    return out.getvalue()
