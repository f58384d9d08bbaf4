"""Colours that colour-blind readers can tell apart: viridis, and two of Okabe and Ito's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from platewise_agent.spec import TargetSpec

VIRIDIS = (
    "#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c",
    "#28ae80", "#5ec962", "#addc30", "#fde725",
)  # fmt: skip
PALE = (
    "#88ccee", "#eedd88", "#ee8866", "#44bb99", "#ffaabb", "#bbcc33",
    "#77aadd", "#dddddd", "#cbb3e6", "#aaaa00", "#ccffee", "#e0b088",
)  # fmt: skip
"""For levels, under dark text."""
BLUE, VERMILION = "#0072b2", "#d55e00"
INK, MUTED, FAINT, GRID, WHITE = "#1b2430", "#566170", "#a9b2bd", "#e4e8ed", "#ffffff"


@dataclass(frozen=True)
class Shades:
    """Values from `low` to `high` as colours, of which the lightest is the best."""

    low: float
    high: float
    sign: int

    @classmethod
    def of(cls, target: TargetSpec, values: Sequence[float]) -> "Shades":
        """A yield always has its whole scale. An impurity would vanish on that."""
        if target.percent and target.bounds:
            low, high = target.bounds
            worst = max(math.ceil(max(values, default=high)), low + 1)
            return cls(low, high if target.sign > 0 else worst, target.sign)
        return cls(min(values, default=0.0), max(values, default=1.0), target.sign)

    def share(self, value: float) -> float:
        """From 0 at `low` to 1 at `high`."""
        return min(max((value - self.low) / ((self.high - self.low) or 1), 0), 1)

    def merit(self, value: float) -> float:
        return self.share(value) if self.sign > 0 else 1 - self.share(value)

    def fill(self, value: float) -> str:
        place = self.merit(value) * (len(VIRIDIS) - 1)
        step = min(int(place), len(VIRIDIS) - 2)
        ends = zip(*(bytes.fromhex(colour[1:]) for colour in VIRIDIS[step : step + 2]), strict=True)
        return "#" + bytes(round(a + (b - a) * (place - step)) for a, b in ends).hex()

    def ink(self, value: float) -> str:
        """The colour for text on `fill`."""
        return "#000000" if self.merit(value) > 0.45 else WHITE
