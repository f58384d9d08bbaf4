"""The conditions that are expected to be best, by the very estimates that are shown for them."""

import numpy as np

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.answer import BestCondition, condition_text
from platewise_agent.proposer.fitting import Fit
from platewise_agent.proposer.situation import Situation
from platewise_agent.space import distinct, row_keys

CLIMBS, CLIMBERS, NEIGHBOURS = 4, 10, 1500
LIKELY_TO_FAIL = 0.5


def best_first(now: Situation, fitted: Fit, rows: np.ndarray) -> np.ndarray:
    """Indices by the leading target's estimate. Last come those expected to miss a threshold, and
    after them those likely to fail. One with an impossible reading keeps its place, but for first.
    """
    predicted = {name: found.predicted for name, found in fitted.predict(rows).items()}
    name = min(predicted, key=lambda name: name != now.spec.leading)
    missed = np.zeros(len(rows), dtype=bool)
    for each, values in predicted.items():
        low, high = now.spec.targets[each].limits
        missed |= (values < low) | (values > high)
    merit = now.spec.targets[name].merit(predicted[name])
    order = np.lexsort((-merit, missed, fitted.chance_of_failure(rows) > LIKELY_TO_FAIL))
    _, most = now.spec.targets[name].bounds or (0, np.inf)
    doubted = (seen for seen in now.history.observations if seen.unconfirmed)
    if odd := [seen.condition for seen in doubted if seen.target == name and seen.value > most]:
        keys = _keys(now, odd)
        first = next((n for n, key in enumerate(row_keys(rows[order])) if key not in keys), 0)
        order[: first + 1] = np.roll(order[: first + 1], 1)
    return order


def best_untried(now: Situation, fitted: Fit, pool: np.ndarray, count: int) -> np.ndarray:
    """Of all open rows if they are few, and else of those reached by climbing from a `pool`."""
    rng = np.random.default_rng(now.seed)
    listed = now.feasible.listing(rng)
    rows = pool if listed is None else listed
    for _ in range(CLIMBS if listed is None else 0):
        rows = rows[best_first(now, fitted, rows)[: max(count, CLIMBERS)]]
        rows = distinct(np.vstack([rows, now.feasible.neighbours(rows, NEIGHBOURS, rng)]))
    return rows[best_first(now, fitted, rows)[:count]]


def best_expected(now: Situation, fitted: Fit) -> BestCondition | None:
    """Of the conditions that were measured and are still allowed. One lucky well does not win."""
    if (training := fitted.trainings.get(name := now.spec.leading)) is None:
        return None
    run = now.space.as_planned(training.rows)
    rows = distinct(run[np.argsort(-training.target.merit(training.values), kind="stable")])
    if not len(rows := rows[now.space.layout.allows(rows)][:NEIGHBOURS]):
        return None
    row = rows[best_first(now, fitted, rows)[:1]]
    found, text = fitted.models[name].predict(row), training.target.text
    value, low, high = (float(part[0]) for part in (found.predicted, found.low, found.high))
    condition, wells = now.space.decode(row)[0], row_keys(run).count(row_keys(row)[0])
    said = f"{name} about {text(value)} ({text(low)} to {text(high)})"
    said += f", with {condition_text(condition, now.spec)}"
    doubted = [seen.condition for seen in now.history.observations if seen.unconfirmed]
    if row_keys(row)[0] in _keys(now, doubted + [one.condition for one in now.history.lone_bests]):
        said += ", if its unconfirmed result is right"
    return BestCondition({}, dict(condition), value, low, high, wells, None, said)


def _keys(now: Situation, conditions: list[Condition]) -> set[bytes]:
    return set(row_keys(now.space.as_planned(now.space.encode(conditions))))
