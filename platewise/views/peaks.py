"""What the chromatograms show: a plate of pies, and the peaks of one injection."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from xml.etree.ElementTree import Element

from platewise.views import wells as well_views
from platewise.views.palette import BLUE, FAINT, INK, MUTED, VERMILION, WHITE
from platewise.views.plate_map import PlateMap, map_for
from platewise.views.svg import Axis, Figure, shortened, text_width
from platewise.views.wells import WellView
from platewise.views.words import Measure
from platewise_agent.domain.peaks import Chromatogram, Kind
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.peaks import analysis_of
from platewise_agent.loop.state import Snapshot
from platewise_agent.store import Result

COLOURS = {
    Kind.PRODUCT: BLUE,
    Kind.SUBSTRATE: "#f0e442",
    Kind.IMPURITY: "#cc79a7",
    Kind.UNKNOWN: FAINT,
}
"""Okabe and Ito's, which also differ in lightness."""

MOST_PIES = 2000
_WIDTH, _HEIGHT, _LABELLED = 620, 210, 8


@dataclass(frozen=True)
class PieMap(PlateMap):
    """`shares` has each analysed well's area % by kind, clockwise from the top."""

    shares: Mapping[str, Mapping[Kind, float]] = field(default_factory=dict)

    def _subject(self, wells: Sequence[WellView]) -> str:
        return "peak areas"

    def _captions(self, wells: Sequence[WellView], width: float) -> list[str]:
        return []

    def _well(
        self, figure: Figure, into: Element, well: WellView, x: float, y: float, r: float
    ) -> None:
        shares, turned = self.shares.get(well.name, {}), 0.0
        rim = {"stroke": VERMILION, "stroke_width": r / 7} if well.suspect else {"stroke": FAINT}
        figure.add("circle", into, "", cx=x, cy=y, r=r - 0.5, fill=WHITE, **rim)
        r *= 0.8 if well.suspect else 1
        for kind, share in shares.items():
            start, turned = turned, turned + min(share, 99.99) * math.tau / 100
            ends = [f"{x + r * math.sin(a):.2f} {y - r * math.cos(a):.2f}" for a in (start, turned)]
            path = f"M{x:g} {y:g}L{ends[0]}A{r:.2f} {r:.2f} 0 {int(share > 50)} 1 {ends[1]}z"
            tip = f"{well.name}: {kind} {share:.1f} area %"
            figure.add("path", into, tip, d=path, fill=COLOURS[kind])

    def _key(self, figure: Figure, wells: Sequence[WellView], y: float) -> None:
        doubted = [("ring", VERMILION, "in doubt")] * any(well.suspect for well in wells)
        figure.key(14, y, [("dot", colour, kind) for kind, colour in COLOURS.items()])
        figure.key(14, y + 20, doubted)


def has_peaks(state: Snapshot, number: int) -> bool:
    return any(analysis_of(well, state.spec) for well in state.on_plate.get(number, ()))


def drawn(state: Snapshot) -> list[int]:
    """The latest plates with peaks, as far as a report has room for their pies."""
    numbers = [number for number in state.on_plate if has_peaks(state, number)]
    sizes = accumulate(len(state.on_plate[number]) for number in reversed(numbers))
    return numbers[len(numbers) - sum(size <= MOST_PIES for size in sizes) :]


def pies(state: Snapshot, number: int, measure: Measure, link: str = "") -> Figure:
    """Product, starting material, impurities and unknowns in each well of a stored plate."""
    shares = {
        experiment.well.name: _shares(result.chromatograms)
        for experiment in state.on_plate[number]
        if (result := analysis_of(experiment, state.spec))
    }
    plain = map_for(state, number, measure)
    drawing = PieMap(state.spec, measure, plain.shades, plain.format, link, shares)
    figure = drawing.draw(number, well_views.stored(state, number, measure))
    figure.name = f"plate-{number:03}-peaks"
    return figure


def _shares(injections: Sequence[Chromatogram]) -> dict[Kind, float]:
    """The mean over those that have any area."""
    found = [one for one in injections if one.total]
    sums = {
        kind: sum(one.share(peak) or 0 for one in found for peak in one.peaks if peak.kind is kind)
        for kind in COLOURS
    }
    return {kind: share / len(found) for kind, share in sums.items() if share}


def injections(experiment: Experiment) -> list[tuple[Result, Chromatogram, Figure | None]]:
    """The injections behind each target's last value from peaks, even if it was since replaced."""
    last = (next((r for r in past[::-1] if r.peaks), None) for past in experiment.results.values())
    by_source = {result.source: result for result in last if result}
    return [
        (result, one, peak_chart(experiment.place, one))
        for result in by_source.values()
        for one in result.chromatograms
    ]


def peak_chart(place: str, found: Chromatogram) -> Figure | None:
    """A stick for each peak, at its time and as tall as its area. None without times."""
    peaks = [(peak.time, peak) for peak in found.peaks if peak.time]
    if not peaks:
        return None
    title = ", ".join(filter(None, (f"Peaks of {place}", shortened(found.detector, 40))))
    figure, bottom = Figure(f"peaks-{place}", title, _WIDTH, _HEIGHT), _HEIGHT - 40
    across = Axis.over([0, 1.1 * max(time for time, _ in peaks)], 20, _WIDTH - 20, 8)
    across.along_bottom(figure, 30, bottom, "retention time, min")
    peaks.sort(key=lambda one: -one[1].area)
    taken: list[tuple[float, float, float]] = []
    for time, peak in peaks:
        x, top = across(time), bottom - max(2, (bottom - 50) * peak.area / peaks[0][1].area)
        look = {"fill": COLOURS.get(peak.kind, WHITE), "stroke": INK, "stroke_width": 0.6}
        tip = f"{peak.compound or peak.kind}, {time:.3f} min"
        figure.add("rect", None, tip, x=x - 2.5, y=top, width=5, height=bottom - top, **look)
        text = shortened(peak.compound or (f"m/z {abs(peak.mz):.1f}" if peak.mz else ""), 20)
        half = text_width(text, 11) / 2
        clear = all(abs(x - a) > half + wide or abs(top - b) > 12 for a, b, wide in taken)
        if text and clear and len(taken) < _LABELLED:
            taken.append((x, top, half))
            figure.text(x, top - 5, text, text_anchor="middle", font_size=11, fill=MUTED)
    return figure
