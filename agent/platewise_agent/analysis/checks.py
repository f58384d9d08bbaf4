"""Evidence on how far to trust a campaign: its forecasts, its controls and its replicates."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, variance

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.plates import Estimate, Role
from platewise_agent.loop.experiments import Experiment, numbers
from platewise_agent.loop.state import Snapshot
from platewise_agent.store import Result

FEWEST_FOR_A_PLATE = 6


@dataclass(frozen=True)
class Forecast:
    """A measured `value` beside the `estimate` that was stored before its plate was run."""

    experiment: Experiment
    estimate: Estimate
    value: float

    @property
    def inside(self) -> bool:
        return self.estimate.low <= self.value <= self.estimate.high


@dataclass(frozen=True)
class Accuracy:
    """Of so many `wells`, the share `inside` their 90% interval, and the mean errors.

    `bias` is measured less predicted. `naive` is the error of always guessing the mean of the
    results before the plate.
    """

    wells: int
    inside: float
    error: float
    bias: float
    naive: float

    @property
    def far(self) -> bool:
        """Whether so few are inside that the miss is the plate's, and no single well's."""
        return self.wells >= FEWEST_FOR_A_PLATE and self.inside < 0.5


@dataclass(frozen=True)
class Replicates:
    """The wells that ran one condition."""

    condition: Condition
    experiments: tuple[Experiment, ...]
    values: tuple[float, ...]

    @property
    def gap(self) -> float:
        return max(self.values) - min(self.values)


def exact(experiments: Iterable[Experiment], target: str) -> list[tuple[Experiment, float]]:
    """The wells with a number for a target, and not just a bound."""
    results = ((experiment, experiment.values.get(target)) for experiment in experiments)
    return [
        (experiment, result.value)
        for experiment, result in results
        if result and result.value is not None and result.outcome is Outcome.MEASURED
    ]


def nearest_possible(result: Result, estimate: Estimate) -> float:
    """A result's number. For a bound, the value nearest the estimate that it leaves possible."""
    within = {Outcome.BELOW: min, Outcome.ABOVE: max}.get(result.outcome)
    return within(result.value or 0.0, estimate.predicted) if within else result.value or 0.0


def scored_wells(state: Snapshot) -> list[Experiment]:
    """The wells that are learnt from, and those whose doubt is still open."""
    account = state.account
    return [
        e
        for e in state.experiments
        if not (why := account.set_aside(e))
        or (why == "doubted" and (doubt := account.of(e)) and not doubt.settled)
    ]


def forecasts(state: Snapshot, target: str) -> list[Forecast]:
    """Of the wells that were run as planned. A miss counts even while the well is doubted."""
    return [
        Forecast(experiment, estimate, nearest_possible(experiment.values[target], estimate))
        for experiment in scored_wells(state)
        if target in experiment.values
        and (estimate := state.estimate(experiment, target))
        and experiment.nominal == experiment.condition
    ]


def naive_guesses(state: Snapshot, target: str) -> dict[int | None, float]:
    """For each plate with results, the mean of those before it, or its own if there are none."""
    guesses: dict[int | None, float] = {}
    total, count = 0.0, 0
    measured = (experiment for experiment in scored_wells(state) if target in experiment.values)
    for plate, group in groupby(measured, lambda experiment: experiment.well.plate):
        values = numbers(group, target)
        guesses[plate] = total / count if count else fmean(values)
        total, count = total + sum(values), count + len(values)
    return guesses


def accuracy(found: Sequence[Forecast], guesses: Mapping[int | None, float]) -> Accuracy:
    """The record of at least one forecast."""
    return Accuracy(
        wells=len(found),
        inside=fmean(one.inside for one in found),
        error=fmean(abs(one.value - one.estimate.predicted) for one in found),
        bias=fmean(one.value - one.estimate.predicted for one in found),
        naive=fmean(abs(one.value - guesses[one.experiment.well.plate]) for one in found),
    )


def replicates(state: Snapshot, target: str) -> list[Replicates]:
    """The conditions with several results, those that agree least first."""
    groups: dict[tuple, list[tuple[Experiment, float]]] = defaultdict(list)
    for experiment, value in exact(state.trusted, target):
        groups[condition_key(experiment.nominal)].append((experiment, value))
    found = [
        Replicates(group[0][0].nominal, tuple(e for e, _ in group), tuple(x for _, x in group))
        for group in groups.values()
        if len(group) > 1
    ]
    return sorted(found, key=lambda repeat: -repeat.gap)


def noise(repeats: Sequence[Replicates]) -> float:
    """The pooled standard deviation of at least one set of replicates."""
    freedom = [len(repeat.values) - 1 for repeat in repeats]
    return math.sqrt(fmean([variance(repeat.values) for repeat in repeats], freedom))


def controls(state: Snapshot) -> list[list[Experiment]]:
    """The control and reference wells by condition, those of held and rejected plates too."""
    groups: dict[tuple, list[Experiment]] = defaultdict(list)
    for experiment in state.experiments:
        if experiment.well.role in (Role.CONTROL, Role.REFERENCE) and experiment.results:
            groups[condition_key(experiment.condition)].append(experiment)
    return list(groups.values())
