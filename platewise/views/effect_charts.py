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
    axis = ", ".join(filter(None, ("gain from the worst level to the best", measure.gap_unit)))
    title = f"How much each factor moves {measure.label}"
    return _intervals(f"factors-{measure.name}", title, rows, span, axis, "best on average")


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
    (down, across), left, top, side = pair.names, 104, 100, 40
    name = f"pair-{measure.name}-{down}-{across}"
    bottom = top + side * len(pair.rows)
    figure = Figure(name, f"{down} × {across}", 340, bottom + 22)
    sides = short_names([level_words(spec, down, level) for level in pair.rows], 17)
    tops = short_names([level_words(spec, across, level) for level in pair.columns], 17)
    for j, label in enumerate(tops):
        turn = f"translate({left + (j + 0.4) * side:g} {top - 6}) rotate(-45)"
        figure.text(0, 0, label, transform=turn, font_size=11)
    for i, a in enumerate(pair.rows):
        label, y = level_words(spec, down, a), top + i * side
        look = {"text_anchor": "end", "font_size": 11}
        figure.text(left - 6, y + side / 2 + 3, sides[i], None, **look)
        for j, b in enumerate(pair.columns):
            value, wells, x = float(pair.expected[i, j]), int(pair.wells[i, j]), left + j * side
            tip = f"{label} with {level_words(spec, across, b)}: "
            if math.isnan(value):
                tip, text, fill, ink = tip + "not allowed", "–", GRID, MUTED
            else:
                tip += f"{measure.rounded(value)}\nmeasured in {counted(wells, 'well')}"
                text = measure.number(value) if wells else f"({measure.number(value)})"
                fill, ink = shades.fill(value), shades.ink(value)
            cell = figure.add("g", tip=tip, text_anchor="middle")
            box = {"x": x + 1, "y": y + 1, "width": side - 2, "height": side - 2, "rx": 3}
            mark = {"stroke": VERMILION, "stroke_width": 3} if (a, b) == pair.strongest else {}
            figure.add("rect", cell, "", fill=fill, **box, **mark)
            size = min(12, (side - 4) / text_width(text, 1))
            figure.text(x + side / 2, y + side / 2 + 4, text, cell, fill=ink, font_size=size)
    caption = f"expected {measure.axis}"
    figure.text(
        min(left, 340 - text_width(caption, 11)), bottom + 16, caption, fill=MUTED, font_size=11
    )
    return figure
