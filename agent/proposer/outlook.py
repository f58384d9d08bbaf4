"""Whether another plate is likely to pay."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agent.conditions import Condition
from agent.history import History
from agent.outlook import Outlook
from agent.proposer.situation import Situation, situation
from agent.proposer.tradeoff import Tradeoff
from agent.spec import Spec
from agent.surrogates import Prediction, Training

MARGIN = 0.03  # of the target's range: a smaller gain is not worth a plate
DEAD = 0.1  # of the range between a target's bounds: below this nothing has worked
BEYOND_FRONT = 0.1  # in spreads of the results
FEW_RESULTS = 20
CANDIDATES = 1000


def outlook(spec: Spec, history: History, offered: Sequence[Condition] | None = None) -> Outlook:
    """Worthwhile while some untried condition's 90% interval reaches clearly past the best."""
    with situation(spec, history, offered) as now:
        return outlook_among(now, candidates(now))


def candidates(now: Situation) -> np.ndarray | None:
    """The best untried rows: none before any result, and None if no condition is left."""
    if not len(some := now.frontier.sample(1, now.rng)):
        return None
    return now.pool().rows[:CANDIDATES] if now.objective.models else some[:0]


def outlook_among(now: Situation, rows: np.ndarray | None) -> Outlook:
    """As `outlook`, for a caller that has the `candidates` already."""
    found = _for_best_well(now, rows)
    if now.spec.substrates and now.objective.models:
        from agent.scope.judge import scope_of

        scope = scope_of(now).outlook()
        found = scope if rows is not None else replace(found, scope=scope.scope)
    model = now.objective.models.get(now.spec.leading) if now.history.memory else None
    return replace(found, memory=getattr(model, "standings", ()))


def _for_best_well(now: Situation, rows: np.ndarray | None) -> Outlook:
    if rows is None:
        return Outlook(False, "Every allowed condition has been measured or is on a plate.")
    if not now.objective.models:
        return Outlook(True, "There are no results yet to judge by.")
    predictions = now.objective.predict(rows)
    each = [_judge(n, one, predictions[n]) for n, one in now.objective.trainings.items()]
    if isinstance(now.objective, Tradeoff):
        targets = (one.target for one in now.objective.trainings.values())
        each = [one for one, target in zip(each, targets, strict=True) if target.optimize] or each
        if now.objective.extends(rows, BEYOND_FRONT).any():
            better = "untried conditions are expected to beat every trade-off so far"
            each.append(Outlook(True, f"Another plate may pay: {better}."))
    return max(each, key=lambda one: one.worthwhile)


def _judge(name: str, training: Training, prediction: Prediction) -> Outlook:
    target = training.target
    _, group, counts = np.unique(training.rows, axis=0, return_inverse=True, return_counts=True)
    means = np.bincount(group.ravel(), training.values) / counts
    best = target.sign * (target.sign * means).max()
    hope = prediction.high.max() if target.sign > 0 else prediction.low.min()
    low, high = target.bounds or (training.values.min(), training.values.max())
    worst = low if target.sign > 0 else high
    if low == high or (target.bounds and target.sign * (best - worst) < DEAD * (high - low)):
        return Outlook(True, "Nothing has worked yet, so the next plate explores widely.")
    if len(means) < FEW_RESULTS:
        return Outlook(True, "There are too few results to judge by, so keep going.")
    reach = f"the best {name} so far is {target.text(best)}"
    if target.sign * (hope - best) > MARGIN * (high - low):
        could = f"untried conditions could reach {target.text(hope)}"
        return Outlook(True, f"Another plate may pay: {reach}, and {could}.")
    return Outlook(
        False,
        f"More plates are unlikely to pay: {reach}, and no untried condition is likely to beat it "
        "clearly. Stop here, or add new levels.",
    )
