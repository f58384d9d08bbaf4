"""Results laid out like the plate: letters down and numbers across, or the other way round."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from platewise_agent.core.formats import ROW_NAMES
from platewise_agent.intake.columns import heading_fault, is_prediction
from platewise_agent.intake.entries import Block, Entry
from platewise_agent.intake.options import ReadingOptions
from platewise_agent.intake.values import CellReader, unit_in
from platewise_agent.intake.wells import well_at, whole
from platewise_agent.spec import Spec
from platewise_agent.tables import Table
from platewise_agent.tables.headings import bare_key, heading_key
from platewise_agent.tables.numbers import is_number
from platewise_agent.tables.sheet import Row

MAX_GRID_ROWS = 5000

_OTHER_QUANTITY = re.compile(
    r"(?<![a-z])(conversion|conv|ee|purity|selectivity|areas?|cost|layout|volume|mass)(?![a-z])",
    re.I,
)
_NEARLY_A_LABEL = re.compile(r"(?:row|col|column)?\W*(\w\w?)\W*", re.I)
_NUMBERS = {text: n for n in range(1, 49) for text in (str(n), f"{n:02d}", f"{n}.0", f"{n},0")}
_LETTERS = {text: n for n, name in enumerate(ROW_NAMES, 1) for text in (name, name.lower())}


@dataclass
class _Grid:
    """`titles` runs from the corner cell outwards. A cell is its line, its well and its text."""

    line: int
    titles: list[str]
    cells: list[tuple[int, str, str]]


def has_grid(table: Table, spec: Spec) -> bool:
    """Whether there is a grid, and not just rows of a list of conditions that look like one."""
    lists_conditions = not set(map(heading_key, spec.factors)).isdisjoint(
        map(bare_key, table.header)
    )
    return any(grid.line <= table.top or not lists_conditions for grid in _grids(table))


def read_grids(table: Table, spec: Spec, options: ReadingOptions) -> list[Block]:
    """A block for each grid on the sheet that holds a target."""
    grids = [grid for grid in _grids(table) if not any(map(is_prediction, grid.titles[:2]))]
    titled = [(grid, *_target(grid, spec, options)) for grid in grids]
    if not any(name for _, name, _ in titled):
        # A grid of reagents' names may stand beside the results.
        numeric = [g for g in grids if any(is_number(text) for _, _, text in g.cells)] or grids
        titled = [(g, _untitled(table, g, spec, options), " ".join(g.titles)) for g in numeric]
    return [_block(table, g, name, title, spec, options) for g, name, title in titled if name]


def _target(grid: _Grid, spec: Spec, options: ReadingOptions) -> tuple[str | None, str]:
    """The target that the nearest title names, and that title."""
    for title in grid.titles:
        named = [
            name
            for name in spec.targets
            if re.search(
                rf"(?<![^\W_]){re.escape(options.columns.get(name, name))}s?(?![^\W_])", title, re.I
            )
        ]
        if named := [n for n in named if not any(n in other != n for other in named)]:
            return (named[0] if len(named) == 1 else None), title
        if _OTHER_QUANTITY.search(title) or any(
            f.casefold() == title.casefold() for f in spec.factors
        ):
            break
    return None, ""


def _untitled(table: Table, grid: _Grid, spec: Spec, options: ReadingOptions) -> str:
    if options.target:
        return options.target
    name, *others = spec.targets
    title = " ".join(grid.titles)
    if others or (_OTHER_QUANTITY.search(title) and spec.targets[name].measure is None):
        raise table.error(
            f"{table.grid_place(grid.line)}: nothing says that this grid holds "
            f"{' or '.join(spec.targets)}; write the target's name above it, or give --target"
        )
    return name


def _block(
    table: Table, grid: _Grid, name: str, title: str, spec: Spec, options: ReadingOptions
) -> Block:
    target = spec.targets[name]
    if fault := heading_fault(title, name, target, told=title):
        raise table.error(f"{table.grid_place(grid.line)}: the grid under {title!r} {fault}")
    cells = [cell for cell in grid.cells if not options.passes_over(cell[1])]
    places = [f"{table.grid_place(line)}, well {well}" for line, well, _ in cells]
    texts = tuple(text for _, _, text in cells)
    unit = options.unit or ("percent" if table.from_frame else unit_in(title))
    reader = CellReader(name, target, options, unit, table.mark_of(texts))
    values, faults = reader.read(texts, places.__getitem__)
    if faults:
        raise table.error(faults)
    entries = [
        Entry(line, place, well, values={name: value})
        for (line, well, _), place, value in zip(cells, places, values, strict=True)
        if value is not None
    ]
    return Block(table, entries if any(texts) else [], " ".join(grid.titles))


def _grids(table: Table) -> Iterator[_Grid]:
    rows, floor = table.grid[:MAX_GRID_ROWS], 0
    for line, row in enumerate(rows):
        if line < floor:
            continue
        titles_from = floor
        for across, down in ((_NUMBERS, _LETTERS), (_LETTERS, _NUMBERS)):
            taken = 0
            for start, stop in _runs(row, across):
                if start < taken:
                    continue
                end = _past_gaps(rows[line : line + 2], start, stop, across, down)
                if grid := _grid(table, line, start, end, down, titles_from):
                    taken = end
                    floor = max(floor, grid.cells[-1][0] + 1)
                    yield grid


def _runs(row: tuple[str, ...], labels: dict[str, int]) -> Iterator[tuple[int, int]]:
    """The spans of cells that count up, such as 1, 2, 3."""
    start = 0
    counts = [labels.get(cell, -1) for cell in row]
    for stop in range(1, len(row) + 1):
        if stop == len(row) or counts[stop] != counts[stop - 1] + 1:
            if stop - start >= 2:
                yield start, stop
            start = stop


def _past_gaps(
    rows: tuple[Row, ...], start: int, stop: int, across: dict[str, int], down: dict[str, int]
) -> int:
    """Where a run of headings ends if it may skip columns, or have empty ones set into it."""
    heads, below = rows[0], rows[-1]
    for at in range(stop, len(heads)):
        if not heads[at] and "".join(below[at : at + 1]) not in down:
            continue
        if across.get(heads[at], 0) <= across[heads[start if at == stop else stop - 1]]:
            break
        stop = at + 1
    return stop


def _grid(
    table: Table, top: int, start: int, stop: int, down: dict[str, int], titles_from: int
) -> _Grid | None:
    rows, heads = table.grid, table.grid[top][start:stop]
    side = max(start - 1, 0)  # with no corner cell, the numbers start over the letters
    if start and rows[top][side] in down:  # a row of results that happen to count up
        return None
    if not start and down is _NUMBERS:  # a list whose columns are called a, b and c
        return None
    above = ("",) * (not start) + rows[top][side:]
    cells = []
    seen: set[int] = set()
    for line in range(top + 1, min(top + 200, len(rows))):
        if not any(row := rows[line][side : side + 1 + len(heads)]):
            continue
        if row[0] not in down or (row[1:] == heads and down[row[0]] in seen):
            if seen and (stray := _stray_row(rows, line, side, down, heads, seen)):
                raise table.error(f"{table.grid_place(line)}: {stray}")
            break
        seen.add(down[row[0]])
        if _overflows(rows[line][side:], above, len(heads), table.sheet.separator):
            raise table.error(
                f"{table.grid_place(line)} has more cells than there are columns; "
                "put numbers with a decimal comma in quotes, or give every column a heading"
            )
        for head, text in zip(heads, [*row[1:], *[""] * len(heads)], strict=False):
            if head:
                well = well_at(head, row[0]) if whole(row[0]) else well_at(row[0], head)
                cells.append((line, well or "", text))
    if not cells:
        return None
    titles = (" ".join(row[side:stop]).strip() for row in reversed(rows[titles_from:top]))
    corner = rows[top][side] if start else ""
    return _Grid(top, list(filter(None, [corner, *titles, table.sheet.name])), cells)


def _overflows(row: Row, above: Row, width: int, separator: str) -> bool:
    """Whether a row, from its label on, has a result under no heading, in or beside the grid."""
    if separator and any(row[len(above) :]):
        return True
    beside = zip_longest(row[1 : width + 2], above[1 : width + 2], fillvalue="")
    return any(is_number(text) and not head and text != row[0] for text, head in beside)


def _stray_row(
    rows: tuple[Row, ...], line: int, side: int, down: dict[str, int], heads: Row, seen: set[int]
) -> str:
    """The fault if a row with no label of a row would cut the grid short."""
    label, *cells = rows[line][side : side + 1 + len(heads)]
    if tuple(cells) == heads:
        return ""
    follows = rows[line + 1][side : side + 1 + len(heads)] if line + 1 < len(rows) else ()
    after = down.get(follows[0]) if follows else None
    if any(map(is_number, cells)):
        nearly = _NEARLY_A_LABEL.fullmatch(label)
        like_a_row = len(label) < 2 or (nearly is not None and nearly[1] in down)
        cuts = after is not None or (like_a_row and any(rows[line - 1]))
    else:
        cuts = after is not None and after not in seen and any(map(is_number, follows[1:]))
    remedy = "label the row, or move it away from the grid"
    return f"{label!r} is not a row of a plate; {remedy}" if cuts else ""
