"""Charts of what matters: factors, their levels, and pairs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from platewise.views.palette import BLUE, GRID, MUTED, VERMILION, WHITE, Shades
from platewise.views.svg import Axis, Figure, short_names, shortened, text_width
from platewise.views.words import Measure, level_words
from platewise_agent.analysis.effects import FactorEffect, Pair
from platewise_agent.core.wording import counted
from platewise_agent.domain.plates import Estimate
from platewise_agent.spec import Spec

WIDTH, ROW, TOP = 460, 18, 44
LONGEST_NAME = 22


class Cell(NamedTuple):
    """One of a grid. Without a `value` it is grey."""

    value: float | None
    text: str
    tip: str
    outlined: bool = False


class _Row(NamedTuple):
    label: str
    estimate: Estimate
    note: str
    tip: str
    tried: bool = True


def factors_chart(spec: Spec, measure: Measure, effects: Sequence[FactorEffect]) -> Figure:
    """How much each factor can change the target."""
    rows = [
        _Row(
            effect.name,
            effect.swing,
            shortened(best := level_words(spec, effect.name, effect.best), LONGEST_NAME),
            f"{effect.name}: {measure.gap(effect.swing.predicted)}"
            f" ({measure.number(effect.swing.low)} to {measure.number(effect.swing.high)})"
            f"\nfrom {level_words(spec, effect.name, effect.worst)} to {best}",
        )
        for effect in effects
    ]
    span = [0, *(x for row in rows for x in (row.estimate.low, row.estimate.high))]
    change = "gain from the worst level to the best" if measure.target.directed else "change"
    axis = ", ".join(filter(None, (change, measure.gap_unit)))
    title = f"How much each factor moves {measure.label}"
    return _intervals(
        f"factors-{measure.name}", title, rows, span, axis, f"{measure.top} on average"
    )


def levels_chart(
    spec: Spec, measure: Measure, effect: FactorEffect, effects: Sequence[FactorEffect]
) -> Figure:
    """One factor's levels, on the same axis as the other factors'."""
    rows = [
        _Row(
            label := level_words(spec, effect.name, one.level),
            one.expected,
            f"{one.wells:,}" if one.wells else "untried",
            f"{label}: {measure.estimate(one.expected)}\nmeasured in {counted(one.wells, 'well')}",
            tried=one.wells > 0,
        )
        for one in effect.levels
    ]
    every = [one.expected for other in effects for one in other.levels]
    span = [x for estimate in every for x in (estimate.low, estimate.high)]
    title = effect.name + f" ({effect.left_out:,} more levels not shown)" * bool(effect.left_out)
    name, axis = f"effect-{measure.name}-{effect.name}", f"expected {measure.axis}"
    return _intervals(name, title, rows, span, axis, "wells", effect.usual)


def _intervals(
    name: str,
    title: str,
    rows: Sequence[_Row],
    span: Sequence[float],
    axis: str,
    notes: str,
    usual: float | None = None,
) -> Figure:
    bottom = TOP + ROW * len(rows)
    figure = Figure(name, title, WIDTH, bottom + 40)
    labels = short_names([row.label for row in rows], LONGEST_NAME)
    left = 14 + max(map(text_width, labels))
    left = max(left, 96)  # so that most charts line up
    right = WIDTH - 14 - max(text_width(text, 11) for text in (notes, *(r.note for r in rows)))
    x = Axis.over(span, left, min(right, WIDTH - 58))
    x.along_bottom(figure, TOP - 4, bottom, axis)
    figure.text(WIDTH, TOP - 8, notes, text_anchor="end", fill=MUTED, font_size=11)
    if usual is not None:
        figure.line([(x(usual), TOP - 4), (x(usual), bottom)], MUTED, stroke_dasharray="3 3")
        figure.text(x(usual), TOP - 8, "as run", text_anchor="middle", fill=MUTED, font_size=11)
    for index, (_, estimate, note, tip, tried) in enumerate(rows):
        y = TOP + ROW * (index + 0.5)
        row = figure.add("g", tip=tip, text_anchor="end")
        figure.add("rect", row, y=y - ROW / 2, width=WIDTH, height=ROW, fill_opacity=0)
        figure.text(left - 10, y + 4, labels[index], row)
        low, high = x(estimate.low), x(estimate.high)
        bar = {"x": low, "y": y - 2, "width": high - low, "height": 4, "rx": 2}
        figure.add("rect", row, "", fill=BLUE, fill_opacity=0.35, **bar)
        dot = {"cx": x(estimate.predicted), "cy": y, "r": 3.8, "stroke_width": 1.4}
        figure.add("circle", row, "", fill=BLUE if tried else WHITE, stroke=BLUE, **dot)
        figure.text(WIDTH, y + 4, note, row, fill=MUTED, font_size=11)
    return figure


def pair_chart(spec: Spec, measure: Measure, pair: Pair, shades: Shades) -> Figure:
    """Two factors as a grid. A pair that was never run together is in brackets."""
    down, across = pair.names

    def cell(i: int, j: int) -> Cell:
        value, wells = float(pair.expected[i, j]), int(pair.wells[i, j])
        if math.isnan(value):
            return Cell(None, "–", "not allowed")
        text = measure.number(value) if wells else f"({measure.number(value)})"
        tip = f"{measure.rounded(value)}\nmeasured in {counted(wells, 'well')}"
        return Cell(value, text, tip, (pair.rows[i], pair.columns[j]) == pair.strongest)

    return grid_chart(
        f"pair-{measure.name}-{down}-{across}",
        f"{down} × {across}",
        [level_words(spec, down, level) for level in pair.rows],
        [level_words(spec, across, level) for level in pair.columns],
        [[cell(i, j) for j in range(len(pair.columns))] for i in range(len(pair.rows))],
        shades,
        f"expected {measure.axis}",
    )


def grid_chart(
    name: str,
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    cells: Sequence[Sequence[Cell]],
    shades: Shades,
    caption: str,
    height: int = 40,
) -> Figure:
    """Coloured cells, each so high, under the labels of their `rows` and `columns`."""
    left, top, side = 104, 100, 40
    bottom, width = top + height * len(rows), max(340, left + side * len(columns) + 36)
    figure = Figure(name, title, width, bottom + 22)
    for j, label in enumerate(short_names(columns, 17)):
        turn = f"translate({left + (j + 0.4) * side:g} {top - 6}) rotate(-45)"
        figure.text(0, 0, label, transform=turn, font_size=11)
    for i, label in enumerate(short_names(rows, 17)):
        y = top + i * height
        figure.text(left - 6, y + height / 2 + 3, label, text_anchor="end", font_size=11)
        for j, (value, text, tip, outlined) in enumerate(cells[i]):
            fill, ink = (GRID, MUTED) if value is None else (shades.fill(value), shades.ink(value))
            cell = figure.add("g", tip=f"{rows[i]} with {columns[j]}: {tip}", text_anchor="middle")
            x = left + j * side
            box = {"x": x + 1, "y": y + 1, "width": side - 2, "height": height - 2, "rx": 3}
            mark = {"stroke": VERMILION, "stroke_width": 3} if outlined else {}
            figure.add("rect", cell, "", fill=fill, **box, **mark)
            size = min(12, (side - 4) / text_width(text or " ", 1))
            figure.text(x + side / 2, y + height / 2 + 4, text, cell, fill=ink, font_size=size)
    start = min(left, width - text_width(caption, 11))
    figure.text(start, bottom + 16, caption, fill=MUTED, font_size=11)
    return figure
