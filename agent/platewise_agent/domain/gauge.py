"""What a difference in a target is worth, which its bounds, goal and unit decide."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from platewise_agent.spec import TargetSpec

POINTS = 0.1  # of the range: 10 points of yield
WORKED = 0.1  # of the range between a target's bounds: below this nothing has worked
NOTHING = 0.1  # of the best result: a well with less made next to no product
EXCESS_MARGIN = 0.005  # of the range beyond either end, since an assay does read 100% ee
DECADES_BELOW = 30  # how far under the median an amount is still told from none

SIGNED = "deviations"
"""The unit of a made-up target that is no amount, whatever its values."""

_SIGNED_UNIT = re.compile(rf"{SIGNED}|°|\bdeg|k?(j|cal) ?/? ?mol|^(m?v|ev|db|c|f)$|log", re.I)


class Shape(Enum):
    PLAIN = auto()
    SHARE = auto()
    """Between two bounds, as a yield is."""
    TRACE = auto()
    """An amount to be minimized, where each halving counts alike."""
    EXCESS = auto()
    """Between -100 and 100%, where each halving of the minor isomer counts alike."""


@dataclass(frozen=True)
class Gauge:
    """A target, given its results. None can lie outside `low` to `high`, which may be infinite.

    `span` is the range that points are counted on. `margin` keeps a logarithm finite at a bound.
    """

    target: TargetSpec
    shape: Shape
    low: float
    high: float
    span: float
    margin: float = 0.0

    @classmethod
    def of(cls, target: TargetSpec, values: Collection[float]) -> "Gauge":
        """With no bounds and no negative result it is an amount, unless its unit has signs."""
        least, most = min(values, default=0.0), max(values, default=0.0)
        amount = least >= 0 and not _SIGNED_UNIT.search(target.unit)
        low, high = target.bounds or (0.0 if amount else -math.inf, math.inf)
        span = high - low if target.bounds else (most - least) or abs(most) or 1.0
        if target.percent and low == -high:
            return cls(target, Shape.EXCESS, low, high, high, EXCESS_MARGIN * span)
        above = sorted(value for value in values if value > 0)
        if target.directed and target.sign < 0 and low == 0 and above:
            margin = max(above[0] / 2, above[len(above) // 2] / DECADES_BELOW)
            margin = min(margin, (target.threshold or math.inf) / 2)
            return cls(target, Shape.TRACE, low, high, span, margin)
        return cls(target, Shape.SHARE if target.bounds else Shape.PLAIN, low, high, span)

    def steps(self, value: float) -> float:
        """More is better, and one step is worth a plate: 10 points, or half of what is left."""
        value, step = min(max(value, self.low), self.high), POINTS * self.span
        if self.shape is Shape.TRACE:
            left = value + self.margin / 2
        elif self.shape is Shape.EXCESS:
            left = self.high - self.target.sign * value + self.margin / 2
        else:
            return self.target.sign * value / step
        knee = step / math.log(2) if self.target.percent else math.inf
        return -math.log2(min(left, knee)) - max(left - knee, 0) / step

    @property
    def product(self) -> bool:
        """Whether it measures what a reaction made, so that a dead well reads as the worst."""
        plain = self.shape in (Shape.SHARE, Shape.PLAIN)
        return plain and self.target.directed and self.target.sign > 0 and self.low == 0
