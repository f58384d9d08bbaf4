"""Tables from files, uploads and frames."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from platewise_agent.core.errors import InputError
from platewise_agent.core.questions import Answer, Question
from platewise_agent.tables import crates, reports
from platewise_agent.tables.headings import heading_key
from platewise_agent.tables.layout import find_header
from platewise_agent.tables.sheet import MAX_BYTES, Sheet, Unreadable, cell_text, gather
from platewise_agent.tables.table import Table
from platewise_agent.tables.text import decode, read_delimited, read_records
from platewise_agent.tables.workbook import read_workbook

if TYPE_CHECKING:
    import pandas as pd

TableSource: TypeAlias = "Path | str | pd.DataFrame | Table"

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".json", ".rpt", ".zip")
"""How the files that `read_table` reads are usually named. It goes by their content."""


def read_table(source: TableSource, expect: Iterable[str] = (), sheet: str | None = None) -> Table:
    """The table in a file or frame, or the injections in a report or a folder of them.

    `expect` names columns that show which row is the header, and which sheet is meant.
    `sheet` names a workbook's sheet outright.
    """
    if isinstance(source, Table):
        return _locate(source, expect, sheet)
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source)
    path = Path(source)
    try:
        if path.is_dir():
            sheet_of_reports, digest = reports.read_folder(path)
            return Table(str(path), digest, (sheet_of_reports,), sheet_of_reports)
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(str(path), [f"{problem}; check the path"])
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, MAX_BYTES) + 1)
    except Unreadable as error:
        raise InputError(str(path), [str(error)]) from None
    except OSError as error:
        remedy = "close it in other programs, and check its permissions"
        raise InputError(str(path), [f"cannot be read ({error.strerror}); {remedy}"]) from None
    return read_bytes(data, str(path), expect, sheet)


def read_bytes(
    data: bytes, name: str, expect: Iterable[str] = (), sheet: str | None = None
) -> Table:
    """As `read_table`, for an upload or attachment. `name` shows raw data, and is for messages."""
    try:
        sheets = tuple(found for found in _sheets(data, name) if any(map(any, found.cells)))
        if not sheets:
            raise Unreadable("is empty; save the table again")
    except Unreadable as error:
        raise InputError(name, [str(error)]) from None
    table = Table(name, hashlib.sha256(data).hexdigest(), sheets, sheets[0], top=-1)
    return _locate(table, expect, sheet)


def _sheets(data: bytes, name: str) -> tuple[Sheet, ...]:
    reports.refuse_raw(name)
    if len(data) > MAX_BYTES:
        raise Unreadable(f"is larger than {MAX_BYTES >> 20} MB; split it")
    if crates.is_crate(data):
        return (read_delimited(decode(crates.results_in(data))),)
    if reports.is_archive(data, name):
        return (reports.read_archive(data),)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("is an old .xls workbook or has a password; save it as .xlsx, without one")
    text = decode(data)
    if report := reports.read_report(text):
        return (report,)
    start = "".join(text[:200].split())
    is_json = start.startswith(("[{", '{"')) or start == "[]"
    return (read_records(text) if is_json else read_delimited(text),)


def _locate(table: Table, expect: Iterable[str], name: str | None) -> Table:
    """The same file, at the sheet and header that fit best."""
    keys = {heading_key(column) for column in expect} - {""}
    if table.sheet.report:
        return replace(table, top=0)
    if table.from_frame or (table.top >= 0 and not keys and name is None):
        return table
    sheets = table.sheets
    if name is not None and sheets[0].name:
        sheets = tuple(sheet for sheet in sheets if sheet.name.casefold() == name.casefold())
        if not sheets:
            names = ", ".join(repr(sheet.name) for sheet in table.sheets)
            raise table.error(f"has no sheet {name!r} with anything on it; choose from {names}")
    found = [(sheet, *find_header(sheet, keys)) for sheet in sheets]
    sheet, top, hits = max(found, key=lambda f: (f[2], sum(map(len, f[0].cells))))
    rivals = [other for other, _, n in found if hits and n == hits]
    if any(other.cells != sheet.cells for other in rivals):
        raise table.error(which_sheet([other.name for other in rivals]))
    if sheet is table.sheet and top == table.top and len(sheets) == len(table.sheets):
        return table
    return replace(table, sheets=sheets, sheet=sheet, top=top)


def which_sheet(names: Sequence[str]) -> Question:
    doubt = f"sheets {' and '.join(map(repr, names))} could each be the table"
    return Question(doubt, [Answer(name, "sheet", name) for name in names])


def frame_cells(frame: pd.DataFrame) -> list[list[str]]:
    """A frame's columns as text, with the empty text for every kind of missing value."""
    columns = []
    for _, series in frame.items():
        values = series.to_numpy() if series.dtype == "float32" else series.tolist()
        missing = series.isna().tolist()
        columns.append(["" if m else cell_text(v) for v, m in zip(values, missing, strict=True)])
    return columns


def _from_frame(frame: pd.DataFrame) -> Table:
    import pandas as pd

    name = "the frame"
    if isinstance(frame, pd.Series):
        frame = frame.to_frame()
    if not isinstance(frame, pd.DataFrame):
        raise InputError("the table", [f"is a {type(frame).__name__}; give a path or a DataFrame"])
    if any(label is not None and label not in frame.columns for label in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif frame.index.name is None and frame.index.inferred_type == "string":  # wells, or rows
        frame = frame.reset_index(names="", allow_duplicates=True)
    header = [cell_text(label) for label in frame.columns]
    try:
        sheet = Sheet(gather(chain([header], zip(*frame_cells(frame), strict=True))))
    except Unreadable as error:
        raise InputError(name, [str(error)]) from None
    digest = hashlib.sha256(json.dumps(sheet.cells).encode()).hexdigest()
    return Table(name, digest, (sheet,), sheet, from_frame=True)
