"""Levels, targets and numbers as the views write them."""

from collections.abc import Sequence
from dataclasses import dataclass

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.core.wording import three_figures
from platewise_agent.domain.plates import Estimate
from platewise_agent.loop.comparing import SIGNS
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.ranking import Ranked
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec, TargetSpec
from platewise_agent.store import Action

FAILED, WITHDRAWN = "failed", "withdrawn"


@dataclass(frozen=True)
class Measure:
    """A target, always named with how it is measured and with whether that is `simulated`."""

    name: str
    target: TargetSpec
    simulated: bool

    @property
    def label(self) -> str:
        """`simulated yield (area %)`, or `assay yield`."""
        return "simulated " * self.simulated + self.target.label(self.name)

    @property
    def axis(self) -> str:
        unit = self.target.unit
        said = not unit or (self.target.percent and "%" in self.label)
        return self.label if said else f"{self.label}, {unit}"

    @property
    def top(self) -> str:
        """What its leading value is called. A window or a mere record has no best end."""
        return "best" if self.target.directed else "highest"

    @property
    def gap_unit(self) -> str:
        """A difference of percentages is in points."""
        return "points" if self.target.percent else self.target.unit

    def number(self, value: float) -> str:
        """Without the unit, and as short as a well needs."""
        if not self.target.percent:
            return three_figures(value)
        # For an impurity, 0.04% is not 0, and 99.4% ee is not 99.
        target, size = self.target, abs(value)
        if target.goal != "max" and size < 10:
            return f"{round(float(f'{value:.2g}'), 4) + 0.0:g}"
        exacting = (target.bounds or (0,))[0] < 0 or (target.threshold or 0) > 95
        return f"{round(value, int(exacting and size > 90)) + 0.0:g}"

    def rounded(self, value: float) -> str:
        """With the unit, and no more digits than a prediction deserves."""
        return f"{self.number(value)}%" if self.target.percent else self.target.text(value)

    def gap(self, value: float) -> str:
        number = f"{value:.1f}" if self.target.percent and abs(value) < 10 else self.number(value)
        if self.target.goal != "max" and abs(value) < 1:
            number = self.number(value)
        return f"{number} {self.gap_unit}".strip()

    def interval(self, estimate: Estimate) -> str:
        return f"{self.number(estimate.low)} to {self.rounded(estimate.high)}"

    def estimate(self, estimate: Estimate) -> str:
        """`62% (40 to 81%)`."""
        return f"{self.rounded(estimate.predicted)} ({self.interval(estimate)})"

    def result(self, experiment: Experiment) -> str:
        """`72.5%`, `<5%`, `failed`, `withdrawn`, or the empty text."""
        if self.name not in experiment.results:
            return FAILED if experiment.failed else ""
        last = experiment.values.get(self.name) or experiment.results[self.name][-1]
        if last.value is None:
            return WITHDRAWN if last.action is Action.RETRACTED else FAILED
        return SIGNS.get(last.outcome, "") + self.target.text(last.value)

    def mean(self, ranked: Ranked) -> str:
        """A condition's mean result, or the empty text."""
        if self.name not in ranked.mean:
            return ""
        return ranked.signs.get(self.name, "") + self.target.text(ranked.mean[self.name])

    def span(self, values: Sequence[float]) -> list[float]:
        """What an axis takes in: a yield's starts at 0 and ends at 100."""
        if self.target.percent and self.target.bounds == (0, 100):
            return [*values, 0, 100 if self.target.sign > 0 else 0]
        return list(values)


def measures(spec: Spec, simulated: bool = False) -> dict[str, Measure]:
    """Every target, the leading one first."""
    names = dict.fromkeys([spec.leading, *spec.targets])
    return {name: Measure(name, spec.targets[name], simulated) for name in names}


def measures_of(state: Snapshot, simulated_lab: bool) -> dict[str, Measure]:
    return measures(state.spec, state.simulated or simulated_lab)


def level_words(spec: Spec, factor: str, level: Level) -> str:
    return spec.factors[factor].text(level)


def level_alone(spec: Spec, factor: str, level: Level) -> str:
    """For a sentence, where a number without a unit or its factor's name would mean nothing."""
    bare = spec.factors[factor].numeric and not spec.factors[factor].unit
    return f"{factor} " * bare + level_words(spec, factor, level)


def condition_lines(spec: Spec, condition: Condition) -> str:
    names = (name for name in spec.factors if name in condition)
    return "\n".join(f"{name}: {level_words(spec, name, condition[name])}" for name in names)
