"""Charts of results: by plate, against their predictions, and against each other."""

from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean
from typing import TypeVar

from platewise.views.palette import BLUE, FAINT, INK, MUTED, VERMILION, WHITE
from platewise.views.svg import Axis, Figure
from platewise.views.words import Measure, condition_lines
from platewise_agent.analysis.checks import Forecast
from platewise_agent.core.wording import counted
from platewise_agent.loop.experiments import numbers
from platewise_agent.loop.ranking import Ranked
from platewise_agent.loop.state import Snapshot

MOST_POINTS = 600
"""More only make a blot, and a large file."""

MOST_LABELS = 24
_GOLDEN = 0.6180339887  # its multiples spread points evenly, the same way each time

Item = TypeVar("Item")


def progress_chart(state: Snapshot, measure: Measure) -> Figure | None:
    """Each plate's results and their mean, and the best well so far."""
    name, sign = measure.name, measure.target.sign
    groups = {"earlier": numbers(state.imported, name)} | {
        str(number): numbers(wells, name)
        for number, wells in state.on_plate.items()
        if not state.set_aside(number)
    }
    groups = {label: sorted(values) for label, values in groups.items() if values}
    if not groups:
        return None
    figure = Figure(f"progress-{name}", f"Progress by plate: {measure.label}", 560, 330)
    left, right, bottom = 54, 552, 290
    ends = [x for values in groups.values() for x in (values[0], values[-1])]
    y = Axis.over(measure.span(ends), bottom, 52)
    y.up_left(figure, left, right, measure.axis)
    slot = (right - left) / len(groups)
    middles = [left + (i + 0.5) * slot for i in range(len(groups))]
    spread = min(slot * 0.6, 70 + max(map(len, groups.values())) / 10)
    tops = [values[-1 if sign > 0 else 0] for values in groups.values()]
    for i, (x, (label, values)) in enumerate(zip(middles, groups.items(), strict=True)):
        mean = fmean(values)
        tip = f"{label if label == 'earlier' else f'Plate {label}'}: {counted(len(values), 'well')}"
        tip += f"\nmean {measure.target.text(mean)}\n{measure.top} {measure.target.text(tops[i])}"
        group = figure.add("g", tip=tip, fill=BLUE, fill_opacity=0.45)
        figure.add("rect", group, x=x - slot / 2, y=52, width=slot, height=238, fill_opacity=0)
        for n, value in enumerate(
            _thinned(values, min(max(2 * MOST_POINTS // len(groups), 20), 400))
        ):
            shift = ((n * _GOLDEN + 0.5) % 1 - 0.5) * spread
            figure.add("circle", group, cx=x + shift, cy=y(value), r=2.8)
        figure.line([(x - spread * 0.6, y(mean)), (x + spread * 0.6, y(mean))], INK, 2.5)
        if i % -(-len(groups) // MOST_LABELS) == 0:
            figure.text(x, bottom + 17, label, text_anchor="middle")
    best = list(zip(middles, map(y, accumulate(tops, max if sign > 0 else min)), strict=True))
    figure.line(best, VERMILION, 2)
    for x, height in best:
        figure.add("circle", cx=x, cy=height, r=3.5, fill=VERMILION)
    figure.text((left + right) / 2, bottom + 34, "plate", text_anchor="middle", fill=MUTED)
    so_far = f"{measure.top} well so far"
    key = [("dot", BLUE, "well"), ("line", INK, "mean"), ("line", VERMILION, so_far)]
    figure.key(left, 36, key)
    return figure


def forecast_chart(measure: Measure, forecasts: Sequence[Forecast]) -> Figure | None:
    """Results against the predictions that were stored before their plates were run."""
    if not forecasts:
        return None
    title = f"Predicted beforehand, then measured: {measure.label}"
    figure = Figure(f"predictions-{measure.name}", title, 460, 440)
    span = measure.span([x for one in forecasts for x in (one.value, one.estimate.predicted)])
    x, y = _frame(figure, span, span, f"predicted {measure.axis}", f"measured {measure.axis}")
    figure.line([(x.start, y.start), (x.end, y.end)], MUTED, stroke_dasharray="4 3")
    for one in _thinned(forecasts, MOST_POINTS):
        tip = f"{one.experiment.place}: {measure.target.text(one.value)}"
        tip += f"\npredicted {measure.estimate(one.estimate)}"
        inside = {"fill": BLUE, "fill_opacity": 0.55}
        look = inside if one.inside else {"fill": WHITE, "stroke": VERMILION, "stroke_width": 1.5}
        figure.add(
            "circle", None, tip, cx=x(one.estimate.predicted), cy=y(one.value), r=3.5, **look
        )
    figure.key(54, 36, [("dot", BLUE, "inside its 90% interval"), ("ring", VERMILION, "outside")])
    return figure


def front_chart(
    state: Snapshot, across: Measure, up: Measure, every: Sequence[Ranked], front: Sequence[Ranked]
) -> Figure:
    """Two goals of every measured condition, with those on the Pareto `front` numbered."""
    title = f"Pareto front: {up.label} against {across.label}"
    figure = Figure(f"front-{across.name}-{up.name}", title, 460, 440)
    every = [one for one in every if {across.name, up.name} <= one.mean.keys()]
    xs, ys = ([one.mean[measure.name] for one in every] for measure in (across, up))
    x, y = _frame(figure, xs, ys, across.axis, up.axis)

    def dot(one: Ranked, **look: object) -> tuple[float, float]:
        at = x(one.mean[across.name]), y(one.mean[up.name])
        tip = f"{one.wells[0]}: {one.scores}\n{condition_lines(state.spec, one.condition)}"
        figure.add("circle", None, tip, cx=at[0], cy=at[1], **look)
        return at

    for one in _thinned(every, MOST_POINTS):
        dot(one, r=3, fill=FAINT, fill_opacity=0.7)
    if len(state.spec.goals) == 2:
        figure.line(sorted((x(o.mean[across.name]), y(o.mean[up.name])) for o in front), BLUE, 1.5)
    for number, one in reversed(list(enumerate(front[:MOST_POINTS], start=1))):
        left, top = dot(one, r=8 if number <= MOST_LABELS else 4, fill=BLUE, stroke=WHITE)
        if number <= MOST_LABELS:
            look = {"text_anchor": "middle", "pointer_events": "none", "font_size": 10}
            figure.text(left, top + 3.5, str(number), None, fill=WHITE, **look)
    figure.key(54, 36, [("dot", BLUE, "on the front"), ("dot", FAINT, "other conditions")])
    return figure


def _frame(
    figure: Figure, xs: Sequence[float], ys: Sequence[float], across: str, up: str
) -> tuple[Axis, Axis]:
    x, y = Axis.over(xs, 54, figure.width - 22), Axis.over(ys, figure.height - 42, 58)
    x.along_bottom(figure, y.end, y.start, across)
    y.up_left(figure, x.start, x.end, up)
    return x, y


def _thinned(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Evenly chosen, with the first and the last."""
    if len(items) <= most:
        return items
    return [items[round(i * (len(items) - 1) / (most - 1))] for i in range(most)]
