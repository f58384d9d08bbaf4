"""A plate as a heat map."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from textwrap import wrap
from xml.etree.ElementTree import Element

from platewise.views import wells as well_views
from platewise.views.palette import FAINT, GRID, INK, MUTED, VERMILION, WHITE, Shades
from platewise.views.svg import Figure, text_width
from platewise.views.wells import WellView
from platewise.views.words import Measure
from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_names, well_position
from platewise_agent.domain.plates import Role
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec

_PITCH = {24: 72, 48: 54, 96: 36, 384: 38, 1536: 19}
_LEFT, _TOP, _RIM = 24, 44, 5
_BAR_STEPS, _BAR = 26, 130
_CAPTION, _CAPTION_LINES = 15, 7
_CONTROLS = (Role.CONTROL, Role.REFERENCE)


@dataclass(frozen=True)
class PlateMap:
    """How to draw a plate's wells. With a `link`, each leads to that address plus its name."""

    spec: Spec
    measure: Measure
    shades: Shades
    format: int
    link: str = ""

    def draw(self, number: int, wells: Sequence[WellView], remark: str = "") -> Figure:
        (rows, columns), pitch = FORMATS[self.format], _PITCH[self.format]
        width, height = columns * pitch, rows * pitch
        title = f"Plate {number}: {self._subject(wells)}" + f", {remark}" * bool(remark)
        name = f"plate-{number:03}-{self.measure.name}"
        whole, captions = _LEFT + width + _RIM + 1, self._captions(wells, width)
        foot = _TOP + height + self._key_height(whole)
        figure = Figure(name, title, whole, foot + _CAPTION * len(captions))
        for line, text in enumerate(captions):
            figure.text(_LEFT - _RIM, foot + _CAPTION * line + 6, text, font_size=11)
        frame = {"width": width + 2 * _RIM, "height": height + 2 * _RIM, "rx": 9}
        figure.add(
            "rect", None, "", x=_LEFT - _RIM, y=_TOP - _RIM, fill="#f7f8fa", stroke=GRID, **frame
        )
        labels = figure.add("g", text_anchor="middle", fill=MUTED, font_size=11 - (pitch < 30))
        for column in range(columns):
            figure.text(_LEFT + (column + 0.5) * pitch, _TOP - 10, str(column + 1), labels)
        for row in range(rows):
            figure.text(9, _TOP + (row + 0.5) * pitch + 4, ROW_NAMES[row], labels)
        filled, empty = {well.name for well in wells}, figure.add("g", fill=GRID)
        for x, y in (self._centre(w) for w in well_names(self.format) if w not in filled):
            figure.add("circle", empty, cx=x, cy=y, r=pitch / 12)
        group = figure.add("g", text_anchor="middle")
        for well in wells:
            tag, look = ("a", {"href": self.link + well.name}) if self.link else ("g", {})
            tip = well.tip(self.spec, self.measure)
            into = figure.add(tag, group, tip, data_well=well.name, **look)
            self._well(figure, into, well, *self._centre(well.name), pitch * 0.45)
        self._key(figure, wells, _TOP + height + 24)
        return figure

    def _subject(self, wells: Sequence[WellView]) -> str:
        what = self.measure.label
        if any(well.result for well in wells):
            return what
        return f"predicted {what}" if any(w.estimate for w in wells) else f"no {what} yet"

    def _captions(self, wells: Sequence[WellView], width: float) -> list[str]:
        """What the wells hold, as far as a few lines can say, since paper has no tooltips."""
        lines: list[str] = []
        for caption in well_views.captions(self.spec, self.measure, wells):
            if len(lines) < _CAPTION_LINES:
                lines += wrap(caption, int(width / text_width("n", 9.5)), max_lines=_CAPTION_LINES)
        return lines

    def _key_height(self, width: float) -> float:
        return 58

    def _centre(self, well: str) -> tuple[float, float]:
        (row, column), pitch = well_position(well), _PITCH[self.format]
        return _LEFT + (column + 0.5) * pitch, _TOP + (row + 0.5) * pitch

    def _well(
        self, figure: Figure, into: Element, well: WellView, x: float, y: float, r: float
    ) -> None:
        """A result fills its well. A prediction is only a ring, and a failure a cross on white."""

        def shape(r: float, **look: object) -> None:
            if well.role in _CONTROLS:
                box = {"x": x - r, "y": y - r, "width": 2 * r, "height": 2 * r}
                figure.add("rect", into, "", rx=r / 5, **box, **look)
            else:
                figure.add("circle", into, "", cx=x, cy=y, r=r, **look)

        text, ink = "", MUTED
        if well.value is not None:
            if well.suspect:
                shape(r, fill=WHITE, stroke=VERMILION, stroke_width=r / 7)
            shape(r * (0.8 if well.suspect else 1), fill=self.shades.fill(well.value))
            bound = well.result[0] if well.result[0] in "<>" else ""
            text, ink = bound + self.measure.number(well.value), self.shades.ink(well.value)
        elif well.result:
            shape(r - 0.5, fill=WHITE, stroke=INK)
            arm = r * 0.45
            cross = f"M{x - arm:g} {y - arm:g}l{2 * arm:g} {2 * arm:g}m0 {-2 * arm:g}"
            path = f"{cross}l{-2 * arm:g} {2 * arm:g}"
            figure.add("path", into, d=path, stroke=INK, stroke_width=max(r / 9, 1.2))
        elif well.estimate:
            colour = self.shades.fill(well.estimate.predicted)
            shape(r * 0.88, fill=WHITE, stroke=colour, stroke_width=r * 0.24)
            text = self.measure.number(well.estimate.predicted)
        else:
            shape(r - 0.5, fill=WHITE, stroke=FAINT)
        if text and r > 12:
            size = min(r * 0.78, 16, 1.65 * r / text_width(text, 1))
            figure.text(x, y + size * 0.35, text, into, font_size=size, fill=ink)

    def _key(self, figure: Figure, wells: Sequence[WellView], y: float) -> None:
        shades, measure, x = self.shades, self.measure, float(_LEFT - _RIM)
        small = figure.add("g", font_size=11, fill=MUTED)
        if any(well.value is not None or well.estimate for well in wells):
            figure.text(x, y, low := measure.number(shades.low), small)
            x += text_width(low, 11) + 5
            for step in range(_BAR_STEPS):
                value = shades.low + (shades.high - shades.low) * (step + 0.5) / _BAR_STEPS
                box = {"x": x + step * _BAR / _BAR_STEPS, "width": _BAR / _BAR_STEPS + 0.5}
                figure.add("rect", None, "", y=y - 9, height=10, fill=shades.fill(value), **box)
            figure.text(x + _BAR + 5, y, high := measure.rounded(shades.high), small)
            x += _BAR + text_width(high, 11) + 22
        for text, sample in self._samples(wells):
            if x + 20 + text_width(text, 10) > figure.width:
                x, y = _LEFT - _RIM, y + 20
            self._well(figure, small, sample, x + 7, y - 4, 6.5)
            figure.text(x + 18, y, text, small)
            x += 28 + text_width(text, 10)

    def _samples(self, wells: Sequence[WellView]) -> list[tuple[str, WellView]]:
        """The marks that this plate has, each with its meaning."""
        plain, found = Role.EXPERIMENT, {}
        for well in wells:
            if well.result and well.value is None:
                found["failed or withdrawn"] = WellView("", {}, plain, "", None, well.result)
            elif not well.result:
                meaning = "predicted, no result" if well.estimate else "no result"
                found[meaning] = WellView("", {}, plain, "", well.estimate)
            if well.role in _CONTROLS:
                found["control or reference"] = WellView("", {}, well.role, "", None)
            if well.suspect:
                parts = well.result, well.value
                found["surprising"] = WellView("", {}, plain, "", None, *parts, suspect=True)
        return sorted(found.items())


def plate_map(
    state: Snapshot, number: int, measure: Measure, suspects: Collection[int] = (), link: str = ""
) -> Figure:
    """A stored plate with its results so far."""
    wells = well_views.stored(state, number, measure, suspects)
    return map_for(state, number, measure, link).draw(number, wells, state.set_aside(number))


def map_for(state: Snapshot, number: int, measure: Measure, link: str = "") -> PlateMap:
    spec = state.ledger.versions[state.ledger.plates[number].version].spec
    shades = well_views.shades_of(state, measure)
    return PlateMap(state.spec, measure, shades, spec.plate.format, link)
