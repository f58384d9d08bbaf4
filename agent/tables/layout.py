"""Where a table lies on a sheet: under titles, above footers, between empty rows."""

import re
from collections.abc import Set

from agent.tables.headings import bare_key, heading_key
from agent.tables.numbers import is_number
from agent.tables.sheet import Row, Sheet

_SEARCHED_ROWS = 200
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|st(d|andard)?\.? ?dev(iation)?|sd|%? ?rsd|mittelwert|gesamt|moyenne)( yield)?\W*",
    re.I,
)
_REMARK = re.compile(
    r"[#*]|-{3}|={3}|(exported|generated|printed|created|reported|signed|approved|reviewed|notes?"
    r"|comments?|source|operator|end|page|total|confidential)\b|\(?\d+ (rows|records|samples)",
    re.I,
)
_UNIT = re.compile(
    r"[(\[].{1,12}[)\]]|%|percent|°\s?C|h|min|s|m?M|equiv\.?|eq\.?|mol ?%|[mµu]?(L|g|mol)|g/mol|-"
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


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("# ")


def _has_unit_row(sheet: Sheet, top: int) -> bool:
    below = sheet.cells[top + 1] if top + 1 < len(sheet.cells) else ()
    units = [cell for cell in below if cell]
    return (
        all(map(_UNIT.fullmatch, units))
        and any(re.search(r"[%°(\[]", u) for u in units)
        and (not below[0] or (len(units) > 1 and all(u[0] in "([" for u in units)))
    )


def header(sheet: Sheet, top: int) -> Row:
    """The headings, joined with the units of a row under them.

    A workbook's cell cannot slip into the next column, so there a column needs no heading.
    """
    names = sheet.cells[top]
    if sheet.separator != ",":
        names += ("",) * (max(map(len, sheet.cells[top:])) - len(names)) * (not sheet.separator)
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
    while lines and _is_footer(sheet, lines, _filled(names)):
        lines.pop()
    return tuple(lines)


def _is_footer(sheet: Sheet, lines: list[int], width: int) -> bool:
    """Whether the last line is a summary or a remark. In doubt it is data, and gets checked."""
    first, *rest = filter(None, sheet.cells[lines[-1]])
    tail = lines[-12:]
    apart = tail[-1] - tail[0] >= len(tail) and len(lines) > 1
    if _SUMMARY.fullmatch(first):
        # `max` or `SD` may be a level, which a full row right under the others would show.
        sure = apart or len(rest) + 1 < width or len(first) > 3
        return sure and all(is_number(cell) or cell[0] in "=#" for cell in rest)
    if _REMARK.match(first) and not re.fullmatch(r"#\S+", first):
        return not rest or first.endswith(":") or (" " in first and not any(map(is_number, rest)))
    prose = first.count(" ") >= 3 or ": " in first
    return width > 1 and ((prose and not rest) or (apart and first.endswith(":")))
