"""The best conditions so far. Replicates count by their mean, so one lucky well does not win."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from agent.conditions import Condition, condition_key, level_text
from agent.history import Outcome
from agent.loop.comparing import SIGNS
from agent.loop.experiments import Experiment
from agent.loop.state import State
from agent.spec import Spec


@dataclass(frozen=True)
class Ranked:
    """A condition with the `mean` of each target over its `wells`.

    `values` are its results for the first target. It is `confirmed` once there are two.
    It is `offered` unless retired or forbidden. `text` and `scores` say it all in words.
    """

    condition: Condition
    mean: dict[str, float]
    values: tuple[float, ...]
    wells: tuple[str, ...]
    confirmed: bool
    offered: bool
    text: str
    scores: str


def ranked(state: State, count: int | None = None) -> list[Ranked]:
    """The measured conditions, or the first `count`, best first by the first target."""
    name, target = next(iter(state.spec.targets.items()))
    groups: dict[tuple, list[Experiment]] = defaultdict(list)
    for experiment in state.trusted:
        if name in experiment.values:
            groups[condition_key(experiment.nominal)].append(experiment)
    at_best = Outcome.BELOW if target.goal == "max" else Outcome.ABOVE

    def merit(group: Sequence[Experiment]) -> tuple[bool, float, int]:
        # "Below 20" may be nothing at all, so it does not beat a measured 15.
        known = any(e.values[name].outcome is not at_best for e in group)
        return known, target.sign * fmean(numbers(group, name)), len(group)

    best = sorted(groups.values(), key=merit, reverse=True)[:count]
    return [_describe(state.spec, name, group) for group in best]


def numbers(experiments: Sequence[Experiment], target: str) -> list[float]:
    """The current values of a target in those of some wells that have one."""
    return [value for e in experiments if (value := e.number(target)) is not None]


def condition_text(condition: Condition, spec: Spec) -> str:
    """`ligand XPhos, temperature 80 °C`."""
    return ", ".join(
        f"{name} {level_text(condition[name]) or 'none'} {factor.unit}".rstrip()
        for name, factor in spec.factors.items()
    )


def _describe(spec: Spec, name: str, group: Sequence[Experiment]) -> Ranked:
    condition = group[0].nominal
    mean = {target: fmean(values) for target in spec.targets if (values := numbers(group, target))}
    return Ranked(
        condition=condition,
        mean=mean,
        values=tuple(numbers(group, name)),
        wells=tuple(experiment.place for experiment in group),
        confirmed=len(group) > 1,
        offered=_offered(spec, condition),
        text=condition_text(condition, spec),
        scores=", ".join(_score(spec, target, value, group) for target, value in mean.items()),
    )


def _score(spec: Spec, name: str, mean: float, group: Sequence[Experiment]) -> str:
    outcomes = {e.values[name].outcome for e in group if name in e.values}
    sign = SIGNS.get(outcomes.pop(), "") if len(outcomes) == 1 else ""
    return f"{spec.targets[name].label(name)} {sign}{spec.targets[name].text(mean)}"


def _offered(spec: Spec, condition: Condition) -> bool:
    for name, factor in spec.factors.items():
        level = condition[name]
        if any(x not in factor.levels for x in (level if isinstance(level, tuple) else (level,))):
            return False
    return not any(
        all(clause.matches(condition[name]) for name, clause in rule.items()) for rule in spec.rules
    )
