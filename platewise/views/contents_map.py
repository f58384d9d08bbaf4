"""A plate coloured by what is in its wells."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from platewise.views import wells as well_views
from platewise.views.palette import INK, MUTED, PALE, Shades
from platewise.views.plate_map import PlateMap, map_for
from platewise.views.svg import Figure, short_names, text_width
from platewise.views.wells import WellView
from platewise.views.words import Measure, level_words
from platewise_agent.core.conditions import Level
from platewise_agent.loop.state import Snapshot

MOST_NAMED = 48
_LINE, _COLUMN = 19, 150


@dataclass(frozen=True)
class ContentsMap(PlateMap):
    """Each well bears its number, or that of its level in the key, so colour is never needed."""

    factor: str = ""
    levels: tuple[Level, ...] = ()

    @property
    def _numeric(self) -> bool:
        return self.spec.factors[self.factor].numeric

    def _subject(self, wells: Sequence[WellView]) -> str:
        unit = self.spec.factors[self.factor].unit
        return self.factor + f", {unit}" * bool(unit)

    def _mark(self, level: Level) -> tuple[str, str, str]:
        """Its text, fill and ink."""
        if isinstance(level, int | float):
            return f"{level:.3g}", self.shades.fill(level), self.shades.ink(level)
        place = self.levels.index(level)
        return str(place + 1), PALE[place % len(PALE)], INK

    def _well(
        self, figure: Figure, into: Element, well: WellView, x: float, y: float, r: float
    ) -> None:
        self._disc(figure, into, well.condition[self.factor], x, y, r)

    def _disc(
        self, figure: Figure, into: Element, level: Level, x: float, y: float, r: float
    ) -> None:
        text, fill, ink = self._mark(level)
        figure.add("circle", into, "", cx=x, cy=y, r=r, fill=fill, stroke=MUTED, stroke_width=0.5)
        size = min(r * 1.15, 16, 1.65 * r / text_width(text, 1))
        figure.text(x, y + size * 0.35, text, into, font_size=size, fill=ink, text_anchor="middle")

    def _captions(self, wells: Sequence[WellView], width: float) -> list[str]:
        return []

    def _key_height(self, width: float) -> float:
        named = 0 if self._numeric else min(len(self.levels), MOST_NAMED)
        return 16 + _LINE * -(-named // int(width // _COLUMN))

    def _key(self, figure: Figure, wells: Sequence[WellView], y: float) -> None:
        levels = () if self._numeric else self.levels[:MOST_NAMED]
        names = short_names([level_words(self.spec, self.factor, x) for x in levels], 20)
        across, small = int(figure.width // _COLUMN), figure.add("g", font_size=11)
        for place, (level, name) in enumerate(zip(levels, names, strict=True)):
            x, down = 28 + place % across * (_COLUMN - 6), y + place // across * _LINE
            self._disc(figure, small, level, x, down - 4, 8)
            figure.text(x + 12, down, name, small)


def contents_map(
    state: Snapshot, number: int, measure: Measure, factor: str, link: str = ""
) -> Figure:
    """A stored plate, by one factor."""
    wells = well_views.stored(state, number, measure)
    used = dict.fromkeys(well.condition[factor] for well in wells)
    listed = [level for level in state.spec.factors[factor].levels if level in used]
    numbers = [level for level in used if isinstance(level, int | float)]
    shades = Shades(min(numbers, default=0), max(numbers, default=1), 1)
    format = map_for(state, number, measure).format
    levels = tuple(dict.fromkeys([*listed, *used]))
    return ContentsMap(state.spec, measure, shades, format, link, factor, levels).draw(
        number, wells
    )
