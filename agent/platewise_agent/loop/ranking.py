"""The best conditions so far. Replicates count by their mean, so one lucky well does not win."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.core.pareto import undominated
from platewise_agent.domain.answer import condition_text
from platewise_agent.domain.history import Outcome
from platewise_agent.loop.comparing import SIGNS
from platewise_agent.loop.experiments import Experiment, numbers
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec, TargetSpec
from platewise_agent.spec.cost import COST
from platewise_agent.spec.prices import Prices


@dataclass(frozen=True)
class Ranked:
    """A condition with the `mean` of each target over its `wells`, and its cost.

    `values` are its results for the leading target. It is `confirmed` once there are two.
    It is `offered` unless retired or forbidden. `text` and `scores` say it all in words.
    `signs` has `<` or `>` for each target whose results are all such bounds.
    """

    condition: Condition
    mean: dict[str, float]
    values: tuple[float, ...]
    wells: tuple[str, ...]
    confirmed: bool
    offered: bool
    text: str
    scores: str
    signs: dict[str, str]


def ranked(state: Snapshot, count: int | None = None) -> list[Ranked]:
    """The measured conditions, or the first `count`, best first by the leading target.

    Those that miss a threshold come last, after those whose bound leaves it open.
    """
    spec, prices = state.spec, Prices(state.spec) if state.spec.cost else None
    name, target = spec.leading, spec.targets[spec.leading]
    limited = any(goal.threshold is not None for goal in spec.goals.values())

    def merit(group: Sequence[Experiment]) -> tuple[int, bool, float, bool, int]:
        met = _met(spec, _means(spec, prices, group), group) if limited else 0
        mean, beyond = fmean(numbers(group, name)), bool(_sign(name, group))
        return met, _known(spec, name, group), target.merit(mean), beyond, len(group)

    best = sorted(_groups(state), key=merit, reverse=True)[:count]
    return [_describe(spec, prices, group) for group in best]


def front(state: Snapshot) -> list[Ranked]:
    """With several goals, the conditions that meet every threshold and that no other beats."""
    spec, goals = state.spec, state.spec.goals
    if len(goals) < 2:
        return []
    prices = Prices(spec) if spec.cost else None
    traded = [name for name, goal in goals.items() if goal.optimize] or list(goals)
    groups, points = [], []
    for group in _groups(state):
        mean = _means(spec, prices, group)
        known = mean.keys() >= goals.keys() and all(_known(spec, t, group) for t in spec.steering)
        # Without product there is no impurity either, and that is no trade-off.
        if known and not _missed(spec, mean) and not all(map(state.account.made_nothing, group)):
            groups.append(group)
            points.append([goals[name].merit(mean[name]) for name in traded])
    return [_describe(spec, prices, groups[index]) for index in undominated(points)]


def _groups(state: Snapshot) -> list[list[Experiment]]:
    groups: dict[tuple, list[Experiment]] = defaultdict(list)
    name = state.spec.leading
    for experiment in state.trusted:
        if name in experiment.values:
            groups[condition_key(experiment.nominal)].append(experiment)
    # A plate that reads low would drag down what its repeats have since shown.
    low = state.account.offsets
    return [[e for e in group if e.well.plate not in low] or group for group in groups.values()]


def _known(spec: Spec, name: str, group: Sequence[Experiment]) -> bool:
    """A result below 20 may be nothing at all, so it does not beat a measured 15."""
    at_best = Outcome.BELOW if spec.targets[name].goal == "max" else Outcome.ABOVE
    return any(e.values[name].outcome is not at_best for e in group if name in e.values)


def _means(spec: Spec, prices: Prices | None, group: Sequence[Experiment]) -> dict[str, float]:
    mean = {target: fmean(values) for target in spec.targets if (values := numbers(group, target))}
    if prices and math.isfinite(cost := prices.of(group[0].nominal)):
        mean[COST] = cost
    return mean


def _missed(spec: Spec, mean: Mapping[str, float]) -> bool:
    return any(not goal.met_by(mean[name]) for name, goal in spec.goals.items() if name in mean)


def _met(spec: Spec, mean: Mapping[str, float], group: Sequence[Experiment]) -> int:
    """2 if every threshold is met, 1 if a bound leaves one open, and else 0."""
    missed = [n for n, goal in spec.goals.items() if n in mean and not goal.met_by(mean[n])]
    return all(may_meet(spec.goals[n], mean[n], _sign(n, group)) for n in missed) + (not missed)


def may_meet(goal: TargetSpec, value: float, sign: str) -> bool:
    """Whether a bound is open towards a threshold that its number misses, as `<0.2` to 0.15."""
    return sign == ("<" if value > goal.nearest_met(value) else ">")


def _describe(spec: Spec, prices: Prices | None, group: Sequence[Experiment]) -> Ranked:
    condition, name, mean = group[0].nominal, spec.leading, _means(spec, prices, group)
    signs = {target: sign for target in mean if (sign := _sign(target, group))}
    return Ranked(
        condition=condition,
        mean=mean,
        values=tuple(numbers(group, name)),
        wells=tuple(experiment.place for experiment in group),
        confirmed=len(group) > 1,
        offered=_offered(spec, condition),
        text=condition_text(condition, spec),
        scores=", ".join(_score(spec, t, x, signs.get(t, "")) for t, x in mean.items()),
        signs=signs,
    )


def _sign(name: str, group: Sequence[Experiment]) -> str:
    outcomes = {e.values[name].outcome for e in group if name in e.values}
    return SIGNS.get(outcomes.pop(), "") if len(outcomes) == 1 else ""


def _score(spec: Spec, name: str, mean: float, sign: str) -> str:
    goal = (spec.targets | spec.goals)[name]
    verb = "may miss" if may_meet(goal, mean, sign) else "misses"
    missed = "" if goal.met_by(mean) else f" ({verb} {goal.text(goal.nearest_met(mean))})"
    return f"{goal.label(name)} {sign}{goal.text(mean)}{missed}"


def _offered(spec: Spec, condition: Condition) -> bool:
    for name, factor in spec.factors.items():
        level = condition[name]
        if (
            factor.range
            and isinstance(level, float)
            and factor.range[0] <= level <= factor.range[1]
        ):
            continue
        if any(x not in factor.levels for x in (level if isinstance(level, tuple) else (level,))):
            return False
    return not spec.forbids(condition)
