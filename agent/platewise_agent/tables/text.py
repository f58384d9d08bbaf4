"""Sheets from text: CSV with any usual separator and encoding, and JSON records."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice

from platewise_agent.tables.numbers import is_number
from platewise_agent.tables.sheet import (
    MAX_CELLS,
    MAX_COLUMNS,
    TOO_MANY_CELLS,
    Sheet,
    Unreadable,
    cell_text,
    gather,
)

_SEPARATORS = ",\t;|"
_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t]*(?=[\r\n])', re.I)
_ESCAPED = re.compile(r"'+[=+\-@]")
_AS_TEXT = re.compile(r'="([^"]*)"')


def decode(data: bytes) -> str:
    """By its byte-order mark, else as UTF-8, else as Excel on Windows saves it."""
    try:
        text: str | None = data.decode() or " "
    except UnicodeDecodeError:
        from bs4.dammit import UnicodeDammit

        # Detectors that go by statistics take a short table for something else.
        found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text = None if found.contains_replacement_characters else found.unicode_markup
    if text is None or "\0" in text:
        raise Unreadable("has bytes that are not text; save it as CSV UTF-8 or as .xlsx")
    return unicodedata.normalize("NFC", text).lstrip("\ufeff").rstrip("\x1a")


def read_delimited(text: str) -> Sheet:
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    elif aligned := _aligned(text):
        return aligned
    else:
        separator = max(_SEPARATORS, key=lambda mark: _fit(text[:50_000], mark))
    if text.count(separator) > MAX_CELLS:
        raise Unreadable(TOO_MANY_CELLS)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    guarded = "'" in text or '="' in text
    start = 1

    def rows() -> Iterator[list[str]]:
        nonlocal start
        for row in reader:
            yield [_unguard(cell) for cell in row] if guarded else row
            start = reader.line_num + 1

    try:
        return Sheet(gather(rows()), separator=separator)
    except csv.Error:
        raise Unreadable(
            f'line {start} has a quote (") that is not closed, or a cell over 128 kB; correct it'
        ) from None


def _aligned(text: str) -> Sheet | None:
    """Columns set apart by spaces, if no line has an empty cell or a space within one."""
    heading = text.lstrip()[:5000].partition("\n")[0]
    if len(heading.split()) < 2 or any(mark in heading for mark in _SEPARATORS + '"'):
        return None
    lines = io.StringIO(text, newline=None)
    sample = [row for line in islice(lines, 200) if (row := line.split(maxsplit=MAX_COLUMNS))]
    if len({len(row) for row in sample}) != 1 or not any(map(is_number, sample[-1])):
        return None
    lines.seek(0)
    return Sheet(gather(line.split(maxsplit=MAX_COLUMNS) for line in lines), separator=" ")


def _fit(sample: str, separator: str) -> float:
    """How cleanly a separator cuts the lines: into numbers, and text without the others."""
    others = re.compile(f'["{re.escape(_SEPARATORS.replace(separator, ""))}]')
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    return sum(
        sum(not others.search(cell) or is_number(cell) for cell in row) / len(row)
        for row in islice(filter(None, rows), 200)
        if len(row) > 1
    )


def _unguard(cell: str) -> str:
    """Undo what keeps a spreadsheet from reading text as a formula or a number."""
    if _ESCAPED.match(cell):
        return cell[1:]
    return match[1] if (match := _AS_TEXT.fullmatch(cell)) else cell


def read_records(text: str) -> Sheet:
    """A JSON list with an object for each row."""
    try:
        records = json.loads(text)
        json.dumps(records, ensure_ascii=False).encode()  # half a surrogate pair is no text
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"is not valid JSON ({error}); correct it") from None
    if not isinstance(records, list) or not all(isinstance(row, dict) for row in records):
        raise Unreadable('should be a list with an object for each row, such as [{"well": "A1"}]')
    names = list(dict.fromkeys(chain.from_iterable(records)))
    rows = ([cell_text(record.get(name)) for name in names] for record in records)
    return Sheet(gather(chain([names], rows)))
