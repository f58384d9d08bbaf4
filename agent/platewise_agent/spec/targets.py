"""`[targets.NAME]`: something measured."""

import re
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from platewise_agent.spec.edits import OldFactor
from platewise_agent.spec.measures import Measure, measure_named
from platewise_agent.spec.section import Number

_PERCENT = re.compile(r"yield|conversion|purity|%|percent|(^|[\W_])(pct|lcap|ay)($|[\W_])", re.I)
_EXCESS = re.compile(r"(^|[\W_])(ee|de)($|[\W_])", re.I)


class TargetSpec(OldFactor):
    """A goal, a unit, and the `bounds` of what is physically possible, if there are any.

    `at_least` or `at_most` is a threshold to meet. Past it, better counts only if the target is to
    be `optimize`d, as it is whenever the file states its `goal`.
    """

    goal: Literal["max", "min"] = "max"
    unit: str = ""
    bounds: tuple[Number, Number] | None = None
    measure: Measure | None = None
    at_least: Number | None = None
    at_most: Number | None = None
    optimize: bool = True

    @property
    def threshold(self) -> float | None:
        return self.at_most if self.at_least is None else self.at_least

    def met_by(self, value: float) -> bool:
        """Whether a value reaches the threshold, if there is one."""
        return self.threshold is None or self.sign * value >= self.sign * self.threshold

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
        return 1 if self.goal == "max" else -1

    @property
    def accepted(self) -> tuple[float, float]:
        """The results that are kept. An assay can put a percentage outside its bounds."""
        if self.bounds is None:
            return -1e15, 1e15
        low, high = self.bounds
        return (low - 10, high + 25) if self.percent else (low, high)

    def text(self, value: float) -> str:
        """A value for a sentence: three figures, and the unit."""
        number = (
            f"{float(f'{value:.3g}'):g}" if abs(value) > 1 or not self.percent else f"{value:.1f}"
        )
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
        if isinstance(data, dict) and "goal" not in data:
            for key, goal in (("at_least", "max"), ("at_most", "min")):
                if data.get(key) is not None:
                    return {"goal": goal, "optimize": False, **data}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bounds is not None and self.bounds[0] >= self.bounds[1]:
            raise ValueError("write bounds as [lowest, highest]")
        if (self.at_most if self.goal == "max" else self.at_least) is not None:
            raise ValueError('at_least goes with goal = "max", and at_most with "min"; keep one')
        if self.threshold is None and not self.optimize:
            raise ValueError("optimize = false needs at_least or at_most; add one")
        low, high = self.bounds or (-1e15, 1e15)
        if self.threshold is not None and not low <= self.threshold <= high:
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
    if _EXCESS.search(name):
        return {"unit": "%", "bounds": (-100, 100), **target}
    return {"unit": "%", **target} if _PERCENT.search(name) else target
