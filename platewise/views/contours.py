"""Contour plots of a robustness study, hatched where there are no results."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from contourpy import contour_generator

from platewise.views.palette import INK, MUTED, VERMILION, WHITE, Shades
from platewise.views.svg import Axis, Figure
from platewise.views.words import Measure
from platewise_agent.loop.development.study import FittedStudy
from platewise_agent.spec import Spec

REACH = 1.4  # in amounts, so that the plot shows where the study ends
NEAR = 0.75  # of an amount: further from every result, there are no data
POINTS = 57
LEFT, RIGHT, TOP, BOTTOM = 62, 330, 28, 250
MOST_PLOTS = 3


def contour_plots(spec: Spec, measure: Measure, fitted: FittedStudy) -> Iterator[Figure]:
    """The strongest setting against each of the next, with all others at the centre."""
    study = fitted.study
    if effects := study.effects.get(measure.name):
        strength = {n: (n != study.tightest, -abs(x.predicted)) for n, x in effects.items()}
        first, *others = sorted(strength, key=strength.__getitem__)
        yield from (_plot(spec, measure, fitted, first, other) for other in others[:MOST_PLOTS])


def _plot(spec: Spec, measure: Measure, fitted: FittedStudy, across: str, up: str) -> Figure:
    study, names = fitted.study, list(fitted.study.vary)
    title = f"robustness-{study.plates[0]}-{measure.name}-{across}-{up}"
    figure = Figure(title, f"Expected {measure.axis}", 340, BOTTOM + 78)
    x, y = Axis([-REACH, REACH], LEFT, RIGHT), Axis([-REACH, REACH], BOTTOM, TOP)
    grid = np.stack(np.meshgrid(*[np.linspace(-REACH, REACH, POINTS)] * 2), axis=-1).reshape(-1, 2)
    points, columns = np.zeros((len(grid), len(names))), [names.index(across), names.index(up)]
    points[:, columns] = grid
    values, tried = fitted.surfaces[measure.name].expected(points), fitted.points[:, columns]
    xs, ys = (np.linspace(axis.start, axis.end, POINTS) for axis in (x, y))
    contours = contour_generator(xs, ys, values.reshape(POINTS, POINTS))
    runs = study.expected[measure.name]  # so that a change within the noise looks small
    ticks = Axis.over([*values.tolist(), runs.low, runs.high], 0, 1).ticks
    shades = Shades(ticks[0], ticks[-1], measure.target.sign)
    edges = [-np.inf, *ticks[1:-1], np.inf]
    for n, (band, ends) in enumerate(zip(pairwise(edges), pairwise(ticks), strict=True)):
        fill, width = shades.fill(sum(ends) / 2), (RIGHT - LEFT) / (len(ticks) - 1)
        figure.add("path", d=_area(contours.filled(*band)), fill=fill, fill_rule="evenodd")
        figure.add("rect", x=LEFT + n * width, y=BOTTOM + 42, width=width, height=8, fill=fill)
    for n, tick in enumerate(ticks):
        place = LEFT + n * (RIGHT - LEFT) / (len(ticks) - 1)
        figure.text(place, BOTTOM + 63, f"{tick:.4g}", text_anchor="middle", font_size=10)
    for limit in filter(np.isfinite, measure.target.limits):
        for line in contours.lines(limit):
            figure.line(np.asarray(line).tolist(), VERMILION, 2.5)
    unknown = contour_generator(xs, ys, _beyond(grid, tried).reshape(POINTS, POINTS))
    _hatch(figure, _area(unknown.filled(0, np.inf)))
    for a, b in np.unique(tried, axis=0).tolist():
        figure.add("circle", cx=x(a), cy=y(b), r=3.5, fill=WHITE, stroke=INK)
    for step in (-1, 0, 1):
        a, b = (f"{float(str(study.centre[n])) + step * study.vary[n]:.6g}" for n in (across, up))
        figure.text(x(step), BOTTOM + 15, a, text_anchor="middle", fill=MUTED)
        figure.text(LEFT - 6, y(step) + 4, b, text_anchor="end", fill=MUTED)
    along, side = (", ".join(filter(None, (n, spec.factors[n].unit))) for n in (across, up))
    figure.text((LEFT + RIGHT) / 2, BOTTOM + 32, along, text_anchor="middle", fill=MUTED)
    turn = f"translate(11 {(TOP + BOTTOM) / 2:g}) rotate(-90)"
    figure.text(0, 0, side, transform=turn, text_anchor="middle", fill=MUTED)
    return figure


def _beyond(grid: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """Above 0 where a point is outside the results, or far from all of them."""
    outside = np.maximum(tried.min(axis=0) - grid, grid - tried.max(axis=0)).max(axis=1)
    return np.maximum(outside, np.linalg.norm(grid[:, None] - tried, axis=2).min(axis=1) - NEAR)


def _hatch(figure: Figure, area: str) -> None:
    tile = {"width": 6, "height": 6, "patternUnits": "userSpaceOnUse"}
    pattern = figure.add("pattern", None, "", id="no-data", patternTransform="rotate(45)", **tile)
    figure.add("rect", pattern, width=6, height=6, fill=WHITE, fill_opacity=0.6)
    figure.add("rect", pattern, width=1, height=6, fill=MUTED)
    figure.add("path", tip="No results here", d=area, fill="url(#no-data)", fill_rule="evenodd")


def _area(filled: tuple) -> str:
    """A path from contourpy's polygons, each with the offsets of its rings."""
    rings = (
        points[start:end]
        for points, offsets in zip(*filled, strict=True)
        for start, end in pairwise(offsets)
    )
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in ring) + "Z" for ring in rings)
