"""`[targets.NAME]`: something measured."""

import math
import re
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from platewise_agent.spec.edits import OldFactor
from platewise_agent.spec.measures import Measure, measure_named
from platewise_agent.spec.section import Number

_PERCENT = re.compile(r"yield|conversion|purity|%|percent|(^|[\W_])(pct|lcap|ay)($|[\W_])", re.I)
EXCESS = re.compile(r"(^|[\W_])(ee|de)($|[\W_])", re.I)


class TargetSpec(OldFactor):
    """A goal, a unit, and the `bounds` of what is physically possible, if there are any.

    `at_least` or `at_most` is a threshold to meet. Past it, better counts only if the target is to
    be `optimize`d, as it is whenever the file states its `goal`. Both together are a window.
    A target whose goal is "none" is recorded and shown, and steers nothing.
    """

    goal: Literal["max", "min", "none"] = "max"
    unit: str = ""
    bounds: tuple[Number, Number] | None = None
    measure: Measure | None = None
    at_least: Number | None = None
    at_most: Number | None = None
    optimize: bool = True

    @property
    def threshold(self) -> float | None:
        return self.at_most if self.at_least is None else self.at_least

    @property
    def limits(self) -> tuple[float, float]:
        """The values that meet the thresholds. An end that has none is infinite."""
        low, high = self.at_least, self.at_most
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def window(self) -> bool:
        return self.at_least is not None and self.at_most is not None

    @property
    def directed(self) -> bool:
        """Whether one direction is better, as `sign` says."""
        return self.goal != "none" and not self.window

    @property
    def requirement(self) -> str:
        """`at least 90%`, `between 6 and 8`, or the empty text."""
        low, high = self.limits
        if self.window:
            return f"between {low:g} and {self.text(high)}"
        if self.threshold is None:
            return ""
        return f"at {'most' if self.at_least is None else 'least'} {self.text(self.threshold)}"

    def met_by(self, value: float) -> bool:
        """Whether a value meets the thresholds, if there are any."""
        return self.limits[0] <= value <= self.limits[1]

    def nearest_met(self, value: float) -> float:
        """The threshold that a value misses, or else the value."""
        return min(max(value, self.limits[0]), self.limits[1])

    def merit(self, values: Any) -> Any:
        """Higher is better, for a number or an array. In a window, the middle is best."""
        return -abs(values - sum(self.limits) / 2) if self.window else self.sign * values

    def label(self, name: str) -> str:
        """The target as people are shown it: `yield (area %)`, or `assay yield`."""
        if self.measure and name.casefold() in self.measure.split():
            return self.measure
        unsaid = self.measure is not None and self.measure != measure_named(name)
        return f"{name} ({self.measure})" if unsaid else name

    @property
    def percent(self) -> bool:
        return self.unit == "%"

    @property
    def sign(self) -> int:
        """Multiply by this, and more is better."""
        return -1 if self.goal == "min" else 1

    @property
    def accepted(self) -> tuple[float, float]:
        """The results that are kept. An assay can put a percentage outside its bounds."""
        if self.bounds is None:
            return -1e15, 1e15
        low, high = self.bounds
        # A by-product of a reagent in excess can pass 100% of the limiting one.
        unwanted = self.goal != "max" and low == 0 and self.measure != "area %"
        if self.percent and unwanted:
            return low - 10, high + 200
        return (low - 10, high + 25) if self.percent else (low, high)

    def text(self, value: float) -> str:
        """A value for a sentence: three figures, or as many as its scale needs, and the unit."""
        number = f"{float(f'{value:.{4 if self.percent and 99.9 < abs(value) < 100 else 3}g}'):g}"
        if self.percent and abs(value) <= 1:  # for an impurity, 0.04% is not nothing
            trace = self.goal != "max" and abs(value) >= 5e-5
            number = f"{round(float(f'{value:.2g}'), 4):g}" if trace else f"{value:.1f}"
        return number + self.unit if self.percent else f"{number} {self.unit}".strip()

    @field_validator("measure", mode="before")
    @classmethod
    def _any_spelling(cls, measure: Any) -> Any:
        return (measure_named(measure) or measure) if isinstance(measure, str) else measure

    @model_validator(mode="before")
    @classmethod
    def _percent_bounds(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("unit") == "%":
            return {"bounds": (0, 100), **data}
        return data

    @model_validator(mode="before")
    @classmethod
    def _threshold_alone(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("goal") == "none":
            return {**data, "optimize": False}
        if isinstance(data, dict) and "goal" not in data:
            for key, goal in (("at_least", "max"), ("at_most", "min")):
                if data.get(key) is not None:
                    return {"goal": goal, "optimize": False, **data}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bounds is not None and self.bounds[0] >= self.bounds[1]:
            raise ValueError("write bounds as [lowest, highest]")
        if self.goal == "none":
            if self.threshold is not None:
                raise ValueError('a threshold steers the search; remove it, or goal = "none"')
        elif self.window:
            if self.optimize:
                raise ValueError("at_least with at_most is a window, which has no goal; remove it")
            if self.limits[0] >= self.limits[1]:
                raise ValueError("no value is within this window; put at_least below at_most")
        elif (self.at_most if self.goal == "max" else self.at_least) is not None:
            raise ValueError('at_least goes with goal = "max", and at_most with "min"; keep one')
        elif self.threshold is None and not self.optimize:
            raise ValueError("optimize = false needs at_least or at_most; add one")
        low, high = self.bounds or (-1e15, 1e15)
        if any(x is not None and not low <= x <= high for x in (self.at_least, self.at_most)):
            raise ValueError(f"the threshold is outside the bounds; use {low:g} to {high:g}")
        return self


def with_usual_unit(name: str, target: Any) -> Any:
    """A target's table, with the unit and measure that its name implies if it states none."""
    if isinstance(target, dict) and isinstance(said := target.get("measure", name), str):
        if (measure := measure_named(said)) == "ratio to standard":
            return {"measure": measure, **target}
        if measure and (said != name or _PERCENT.search(name)):
            target = {"measure": measure, "unit": "%", **target}
    if not isinstance(target, dict) or target.get("unit", "%") != "%":
        return target
    if EXCESS.search(name):
        return {"unit": "%", "bounds": (-100, 100), **target}
    return {"unit": "%", **target} if _PERCENT.search(name) else target
