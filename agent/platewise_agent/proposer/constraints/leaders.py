"""The measured conditions that are worth running again."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from platewise_agent.domain.history import Outcome
from platewise_agent.proposer.situation import Situation

HIT = 20.0  # percent: a yield below this is too weak for its loss to be seen

Row = tuple[int, ...]


def leaders(now: Situation) -> np.ndarray:
    """Measured rows, best first by the leading target, with those that miss a threshold last."""
    targets = now.spec.targets
    missed = {
        row
        for name, target in targets.items()
        if target.threshold is not None
        for row, mean in _means(now, name).items()
        if not target.met_by(mean)
    }
    return _rows(now, sorted(_means(now, now.spec.leading), key=missed.__contains__))


def hits(now: Situation) -> np.ndarray:
    """The rows, best first, whose result on the first target a dead plate would visibly lose."""
    name, target = next(iter(now.spec.steering.items()))
    means = _means(now, name)
    if target.percent and target.goal == "max":
        return _rows(now, [row for row, mean in means.items() if mean >= HIT])
    worst = next(reversed(means.values()), None)
    return _rows(now, [row for row, mean in means.items() if mean != worst])


def hopefuls(now: Situation) -> np.ndarray:
    """The rows, best first, that reach the schedule's goal, but in too few wells to be believed."""
    schedule, reaching, unsure = now.spec.schedule, [], set()
    for name, goal in schedule.goal.items():
        sign = now.spec.targets[name].sign
        reaching.append({row: x for row, x in _means(now, name).items() if sign * (x - goal) >= 0})
        for row, values in _values(now, name).items():
            if sum(sign * (x - goal) >= 0 for x in values) < schedule.confirmations:
                unsure.add(row)
    first, *others = reaching or [{}]
    return _rows(now, [row for row in first if row in unsure and all(row in o for o in others)])


def _means(now: Situation, name: str) -> dict[Row, float]:
    """By row as it was planned, best first."""
    merit = now.spec.targets[name].merit
    means = {row: fmean(each) for row, each in _values(now, name).items()}
    return dict(sorted(means.items(), key=lambda item: (-merit(item[1]), item[0])))


def _values(now: Situation, name: str) -> dict[Row, list[float]]:
    sign = now.spec.targets[name].sign
    no_news = Outcome.BELOW if sign > 0 else Outcome.ABOVE
    found = [o for o in now.history.observations if o.target == name and o.outcome != no_news]
    rows = now.space.as_planned(now.space.encode([seen.condition for seen in found]))
    values = defaultdict(list)
    for row, seen in zip(rows.tolist(), found, strict=True):
        values[tuple(row)].append(seen.value)
    return values


def _rows(now: Situation, rows: list[Row]) -> np.ndarray:
    return np.array(rows, dtype=int).reshape(-1, sum(now.space.layout.widths))
