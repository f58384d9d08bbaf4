"""Results laid out like the plate: letters down and numbers across, or the other way round."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agent.formats import ROW_NAMES
from agent.intake.columns import heading_fault, is_prediction
from agent.intake.entries import Block, Entry
from agent.intake.options import Options
from agent.intake.values import CellReader, unit_in
from agent.intake.wells import well_at, whole
from agent.spec import Spec
from agent.tables import Table
from agent.tables.headings import bare_key, heading_key
from agent.tables.numbers import is_number

MAX_GRID_ROWS = 5000

_OTHER_QUANTITY = re.compile(
    r"(?<![a-z])(conversion|conv|ee|purity|selectivity|areas?|cost|layout|volume|mass)(?![a-z])",
    re.I,
)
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


def read_grids(table: Table, spec: Spec, options: Options) -> list[Block]:
    """A block for each grid on the sheet that holds a target."""
    grids = [grid for grid in _grids(table) if not any(map(is_prediction, grid.titles[:2]))]
    titled = [(grid, *_target(grid, spec, options)) for grid in grids]
    if not any(name for _, name, _ in titled):
        # A grid of reagents' names may stand beside the results.
        numeric = [g for g in grids if any(is_number(text) for _, _, text in g.cells)] or grids
        titled = [(g, _untitled(table, g, spec, options), " ".join(g.titles)) for g in numeric]
    return [_block(table, g, name, title, spec, options) for g, name, title in titled if name]


def _target(grid: _Grid, spec: Spec, options: Options) -> tuple[str | None, str]:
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


def _untitled(table: Table, grid: _Grid, spec: Spec, options: Options) -> str:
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


def _block(table: Table, grid: _Grid, name: str, title: str, spec: Spec, options: Options) -> Block:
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
            for start, stop in _runs(row, across):
                if grid := _grid(table, line, start, stop, down, titles_from):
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


def _grid(
    table: Table, top: int, start: int, stop: int, down: dict[str, int], titles_from: int
) -> _Grid | None:
    rows, heads = table.grid, table.grid[top][start:stop]
    side = max(start - 1, 0)  # with no corner cell, the numbers start over the letters
    if start and rows[top][side] in down:  # a row of results that happen to count up
        return None
    if not start and down is _NUMBERS:  # a list whose columns are called a, b and c
        return None
    cells = []
    seen: set[int] = set()
    for line in range(top + 1, min(top + 200, len(rows))):
        if not any(row := rows[line][side : side + 1 + len(heads)]):
            continue
        if row[0] not in down or (row[1:] == heads and down[row[0]] in seen):
            if seen and (stray := _stray_row(rows, line, side, down, heads)):
                raise table.error(f"{table.grid_place(line)}: {stray}")
            break
        seen.add(down[row[0]])
        if table.sheet.separator and any(rows[line][len(rows[top]) + (not start) :]):
            raise table.error(
                f"{table.grid_place(line)} has more cells than there are columns; "
                "put numbers with a decimal comma in quotes, or number every column"
            )
        for head, text in zip(heads, [*row[1:], *[""] * len(heads)], strict=False):
            well = well_at(head, row[0]) if whole(row[0]) else well_at(row[0], head)
            cells.append((line, well or "", text))
    if not cells:
        return None
    above = (" ".join(row[side:stop]).strip() for row in reversed(rows[titles_from:top]))
    corner = rows[top][side] if start else ""
    return _Grid(top, list(filter(None, [corner, *above, table.sheet.name])), cells)


def _stray_row(
    rows: tuple[tuple[str, ...], ...],
    line: int,
    side: int,
    down: dict[str, int],
    heads: tuple[str, ...],
) -> str:
    """The fault if a row of numbers with no label of a row would cut the grid short."""
    label, *cells = rows[line][side : side + 1 + len(heads)]
    if tuple(cells) == heads or not any(map(is_number, cells)):
        return ""
    follows = rows[line + 1][side : side + 1] if line + 1 < len(rows) else ()
    if any(cell in down for cell in follows) or (len(label) < 2 and any(rows[line - 1])):
        return f"{label!r} is not a row of a plate; label the row, or move it away from the grid"
    return ""
