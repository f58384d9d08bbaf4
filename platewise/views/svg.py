"""Drawing. A figure is built as XML, so users' text stays text, and it needs no style sheet."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from xml.etree.ElementTree import Element, SubElement, tostring

from platewise.views.palette import FAINT, GRID, INK, MUTED, WHITE

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LETTER = 0.56  # the width of an average letter, in font sizes


class Figure:
    """An SVG drawing with its `title` on top. `name` is what its file is called."""

    def __init__(self, name: str, title: str, width: float, height: float) -> None:
        self.name, self.title, self.width, self.height = name, title, width, height
        self.root = Element("svg", xmlns="http://www.w3.org/2000/svg")
        _set(self.root, viewBox=f"0 0 {width:g} {height:g}", width=width, height=height)
        _set(self.root, role="group", aria_label=title, font_size=12, fill=INK)
        _set(self.root, font_family="Arial, Helvetica, sans-serif")
        self.add("rect", width=width, height=height, fill=WHITE)
        size = min(13.0, max(8.0, width / _LETTER / len(title)))
        self.text(0, 15, title, font_size=size, font_weight="bold")

    def add(self, tag: str, into: Element | None = None, tip: str = "", **look: object) -> Element:
        """A shape, which shows its `tip` on hover."""
        element = _set(SubElement(self.root if into is None else into, tag), **look)
        if tip:
            SubElement(element, "title").text = _NOT_XML.sub("\ufffd", tip)
        return element

    def text(
        self, x: float, y: float, text: str, into: Element | None = None, **look: object
    ) -> None:
        self.add("text", into, "", x=x, y=y, **look).text = _NOT_XML.sub("\ufffd", text)

    def line(
        self, points: Iterable[tuple[float, float]], stroke: str, width: float = 1, **look: object
    ) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.add("polyline", None, "", points=path, fill="none", stroke=stroke,
                 stroke_width=width, **look)  # fmt: skip

    def key(self, x: float, y: float, entries: Iterable[tuple[str, str, str]]) -> None:
        """A legend in one line. Each entry is a mark ("dot", "ring" or "line"), colour and text."""
        for mark, colour, text in entries:
            if mark == "line":
                self.line([(x, y - 4), (x + 12, y - 4)], colour, 2)
            else:
                fill = colour if mark == "dot" else WHITE
                self.add("circle", cx=x + 7, cy=y - 4, r=3.5, fill=fill, stroke=colour)
            self.text(x + 17, y, text, fill=MUTED, font_size=11)
            x += 32 + text_width(text, 10)

    @property
    def svg(self) -> str:
        return tostring(self.root, encoding="unicode")

    def __html__(self) -> str:
        return self.svg

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Figure {self.title!r}>"


def _set(element: Element, **look: object) -> Element:
    for name, value in look.items():
        text = f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        element.set(name.strip("_").replace("_", "-"), _NOT_XML.sub("\ufffd", text))
    return element


def text_width(text: str, size: float = 12) -> float:
    return len(text) * size * _LETTER


def shortened(text: str, most: int) -> str:
    """Long names often differ only at the end, so the middle goes."""
    return text if len(text) <= most else f"{text[: most - 8]}…{text[-7:]}"


def short_names(names: Sequence[str], most: int) -> list[str]:
    """Names `shortened`, but those that would then look alike keep the part where they differ."""
    short = [shortened(name, most) for name in names]
    for label in {label for label in short if short.count(label) > 1}:
        alike = [place for place, one in enumerate(short) if one == label]
        twins = [names[place] for place in alike]
        differ = (i for i, letters in enumerate(zip_longest(*twins)) if len(set(letters)) > 1)
        start = max(4, next(differ, 0) - 3)
        parts = [f"{name[:4]}…{name[start : start + most - 6]}…" for name in twins]
        for place, name, part in zip(alike, twins, parts, strict=True):
            short[place] = part if parts.count(part) == 1 else name
    return short


@dataclass(frozen=True)
class Axis:
    """Maps values to positions, with the first of its `ticks` at `start` and the last at `end`."""

    ticks: Sequence[float]
    start: float
    end: float

    @classmethod
    def over(cls, values: Iterable[float], start: float, end: float, steps: int = 5) -> "Axis":
        """With about `steps` round steps that take in every value."""
        low, *_, high = sorted([*values] * 2)
        if high - low <= 1e-9 * abs(high):
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        decade = 10 ** math.floor(math.log10((high - low) / steps))
        step = next(m * decade for m in (1, 2, 5, 10) if m * decade * 1.3 >= (high - low) / steps)
        # An assay's 101% may stick out a little, rather than add a whole step.
        first, last = math.floor(low / step + 0.2), math.ceil(high / step - 0.2)
        return cls([n * step for n in range(first, last + 1)], start, end)

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.start + share * (self.end - self.start)

    def along_bottom(self, figure: Figure, top: float, bottom: float, title: str) -> None:
        for tick in self.ticks:
            figure.line([(self(tick), top), (self(tick), bottom)], FAINT if tick == 0 else GRID)
            figure.text(self(tick), bottom + 15, f"{tick:.6g}", text_anchor="middle", fill=MUTED)
        half = text_width(title, 11) / 2
        middle = max(half, min((self.start + self.end) / 2, figure.width - half))
        figure.text(middle, bottom + 32, title, text_anchor="middle", fill=MUTED)

    def up_left(self, figure: Figure, left: float, right: float, title: str) -> None:
        for tick in self.ticks:
            figure.line([(left, self(tick)), (right, self(tick))], FAINT if tick == 0 else GRID)
            figure.text(left - 7, self(tick) + 4, f"{tick:.6g}", text_anchor="end", fill=MUTED)
        turn = f"translate(11 {(self.start + self.end) / 2:g}) rotate(-90)"
        figure.text(0, 0, title, transform=turn, text_anchor="middle", fill=MUTED)
