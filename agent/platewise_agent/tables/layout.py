"""Where a table lies on a sheet: under titles, above footers, between empty rows."""

import re
from collections.abc import Iterator, Sequence, Set

from platewise_agent.tables.headings import bare_key, heading_key
from platewise_agent.tables.numbers import cut_number, is_number
from platewise_agent.tables.sheet import Row, Sheet

_SEARCHED_ROWS = 200
_SUMMARY = re.compile(
    r"(?:(?P<sure>(grand |sub)?totals?|sum|summe|mean|mittelwert|gesamt|moyenne"
    r"|st(d|andard)\.? ?dev(iation)?|stdev|%? ?rsd)"
    r"|average|avg|median|min(imum)?|max(imum)?|count|sd)( yield)?\W*",
    re.I,
)
_STAMP = re.compile(
    r"(exported|generated|printed|created|reported|signed|approved|reviewed|analy[sz]ed) ", re.I
)
_REMARK = re.compile(
    r"#(?![A-Z\d])|[*]|={3}|(notes?|comments?|source|operator|end|page|total|confidential)\b"
    r"|\(?\d+ (rows|records|samples|wells)",
    re.I,
)
_NOTES = re.compile(r"(note|comment|remark|observation)s?", re.I)
_SUMMIT_TYPES = {"TYPE", "DATA", "METADATA"}  # its data sets have a second header
_DECORATION = re.compile(r"# \D.*|```\w*|:?-{3,}:?", re.S)
_UNIT = re.compile(
    r"[(\[]?((?P<sure>(mol|area|wt)? ?%|percent|fraction|°\s?C|[$€£](/\w+)?|equiv\.?|g/mol)"
    r"|h|min|s|K|m?M|eq\.?|[mµμu]?(L|g|mol)|-)[)\]]?"
)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def find_header(sheet: Sheet, keys: Set[str]) -> tuple[int, int]:
    """The header's index, and how many of the expected headings (as `heading_key`) it has.

    It is the first row with the most of them. Failing that, it is the first row of words that
    is about as wide as the table.
    """
    filled = (line for line, row in enumerate(sheet.cells) if any(row))
    rows = {line: sheet.cells[line] for line, _ in zip(filled, range(_SEARCHED_ROWS), strict=False)}
    widths = sorted(map(_filled, rows.values()))
    usual = widths[len(widths) // 2]

    def fit(line: int) -> tuple[int, bool, bool]:
        cells = [cell for cell in rows[line] if cell]
        if _is_comment(rows[line]) and len(cells) < usual:
            return 0, False, False
        hits = len(keys & {*map(heading_key, cells), *map(bare_key, cells)}) if keys else 0
        wide = len(cells) >= min(usual, max(2, 0.6 * usual)) and not cells[0].endswith(":")
        return hits, wide, wide and not all(map(is_number, cells[1:] or cells))

    top = max(rows, key=fit)
    # A title block of `key, value` rows is as wide as a narrow table; an empty row ends it.
    if not fit(top)[0]:
        for line in rows:
            if top < line <= top + 12 and line - 1 not in rows and _starts_table(rows, line, top):
                return line, 0
    return top, fit(top)[0]


def _starts_table(rows: dict[int, Row], line: int, top: int) -> bool:
    return (
        _filled(rows[line]) >= max(2, _filled(rows[top]))
        and not any(map(is_number, rows[line]))
        and any(map(is_number, rows.get(line + 1, ())))
        and sum(other > line for other in rows) > line - top
        and _filled(rows[top]) <= 2
    )


def is_summary(text: str) -> bool:
    """Whether it starts with a word such as `Total` or `Mean`."""
    return _SUMMARY.fullmatch(text.partition(" ")[0]) is not None


def _is_comment(row: Row) -> bool:
    """A line that starts with `# `, a rule, or the fence around a table pasted from a page."""
    first = row[0] or next(filter(None, row), " ")
    if first[0] not in "#`:-" or not _DECORATION.fullmatch(first):
        return False
    return first[0] == "#" or all(map(_DECORATION.fullmatch, filter(None, row)))


def _has_unit_row(sheet: Sheet, top: int) -> bool:
    below = sheet.cells[top + 1] if top + 1 < len(sheet.cells) else ()
    units = [_UNIT.fullmatch(cell) for cell in below if cell]
    if not units or not all(units):
        return False
    return not below[0] or any(unit and unit["sure"] for unit in units)


def header(sheet: Sheet, top: int) -> Row:
    """The headings, joined with the units of a row under them.

    A workbook's cell cannot slip into the next column, so there a column needs no heading.
    """
    names = sheet.cells[top]
    if not sheet.separator:
        names += ("",) * (max(map(len, sheet.cells[top:])) - len(names))
    if not _has_unit_row(sheet, top):
        return names
    units = [unit.strip("()[]-") for unit in sheet.cells[top + 1]] + [""] * len(names)
    return tuple(
        f"{n} ({unit})" if n and unit else n for n, unit in zip(names, units, strict=False)
    )


def body(sheet: Sheet, top: int) -> tuple[int, ...]:
    """The indexes of the rows of data: not empty, a comment, the header again or a footer."""
    cells, names = sheet.cells, sheet.cells[top]
    lines = [
        line
        for line in range(top + 1 + _has_unit_row(sheet, top), len(cells))
        if any(row := cells[line]) and row != names and not _is_comment(row)
    ]
    if lines and 2 * sum(map(_SUMMIT_TYPES.__contains__, cells[lines[0]])) > _filled(names):
        lines.pop(0)
    width = _filled(names)
    for _ in range(_SEARCHED_ROWS):
        if not lines or not _is_footer(sheet, lines, width):
            break
        lines.pop()
    return tuple(lines)


def cut_numbers(names: Row, rows: Sequence[Row]) -> Iterator[tuple[int, str]]:
    """The comma-separated rows that a comma within a number seems to have pushed to the right.

    Such a row is longer than the rest, or has a number under no heading or among the notes.
    """
    headed = [i for i, name in enumerate(names) if name]
    if not headed or not rows:
        return
    end, usual = headed[-1] + 1, max(len(names), min(map(len, rows)))
    spare = [i for i in range(headed[0] + 1, end) if not names[i] or _NOTES.fullmatch(names[i])]
    for index, row in enumerate(rows):
        if len(row) > usual or (len(row) > end and is_number(row[end])):
            parts = [row]
        else:
            parts = [row[i - 1 : i + 1] for i in spare]
        if parts and (number := next(filter(None, map(cut_number, parts)), "")):
            yield index, number


def _is_footer(sheet: Sheet, lines: list[int], width: int) -> bool:
    """Whether the last line is a summary or a remark. In doubt it is data, and gets checked."""
    row = sheet.cells[lines[-1]]
    first, *rest = filter(None, row)
    tail = lines[-12:]
    apart = tail[-1] - tail[0] >= len(tail)
    aside = apart or len(rest) + 1 < width
    if summary := _SUMMARY.fullmatch(first):
        # `max` or `average` may be a level, as a full row right under the others would show.
        figures = all(is_number(cell) or cell[0] in "=#" for cell in rest)
        at = row.index(first)
        is_level = any(first in sheet.cells[line][at : at + 1] for line in lines[-200:-1])
        return figures and not is_level and (aside or bool(summary["sure"]))
    if _STAMP.match(first) or (first.endswith(":") and aside):
        return True
    if _REMARK.match(first):
        return (width > 1 or apart) and (not rest or (apart and not any(map(is_number, rest))))
    prose = first.count(" ") >= (3 if apart else 5) or ": " in first
    return width > 1 and prose and not rest
