"""From a campaign's history to its next plate, and to predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent.conditions import Condition
from agent.errors import PlatewiseError, SpaceExhaustedError
from agent.formats import well_names
from agent.history import History
from agent.plates import Estimate, Well
from agent.proposer.choice import plate_qubo
from agent.proposer.design import balanced
from agent.proposer.reasons import BALANCED, reasons
from agent.proposer.situation import Situation, situation
from agent.spec import Spec
from agent.surrogates import Prediction


@dataclass(frozen=True)
class Proposal:
    """A plate that is not stored yet. `note` says what is unusual about it."""

    wells: tuple[Well, ...]
    seed: int
    note: str = ""


def propose(spec: Spec, history: History, offered: Sequence[Condition] | None = None) -> Proposal:
    """The next plate, from among `offered` if the lab can run nothing else."""
    size = spec.plate.size
    with situation(spec, history, offered) as now:
        if now.objective.models:
            pool = now.pool()
            rows = pool.rows
            if len(rows) > size:
                rows = rows[plate_qubo(now.objective, pool, now.pending, size).solve(now.rng)]
        else:
            rows = balanced(now.frontier, size, now.rng)
        if not len(rows):
            raise SpaceExhaustedError(
                "every allowed condition has been measured or is on a plate; "
                "add levels to campaign.toml, or loosen its rules, to go on"
            )
        wells = _wells(now, rows[np.lexsort(rows.T[::-1])])
    short = f"Only {len(rows)} of {size} wells are filled: no other allowed condition is left."
    return Proposal(wells, now.seed, short if len(rows) < size else "")


def _wells(now: Situation, rows: np.ndarray) -> tuple[Well, ...]:
    predictions = now.objective.predict(rows)
    why = [BALANCED] * len(rows)
    if first := next(iter(predictions), None):
        why = reasons(now.objective.trainings[first], rows, predictions[first])
    names = well_names(now.spec.plate.format)
    return tuple(
        Well(names[i], condition, why[i], {t: _estimate(p, i) for t, p in predictions.items()})
        for i, condition in enumerate(now.space.decode(rows))
    )


def _estimate(prediction: Prediction, index: int) -> Estimate:
    parts = prediction.predicted, prediction.low, prediction.high
    return Estimate(*(float(f"{part[index]:.4g}") for part in parts))


def predict(spec: Spec, history: History, conditions: Sequence[Condition]) -> dict[str, Prediction]:
    """Predictions for each target, which are NaN for one that has no results."""
    with situation(spec, history, asked=conditions) as now:
        if not now.objective.models:
            raise PlatewiseError("there are no results to predict from; ingest some first")
        found = now.objective.predict(now.space.encode(conditions))
    unknown = Prediction(*np.full((3, len(conditions)), np.nan))
    return {name: found.get(name, unknown) for name in spec.targets}
