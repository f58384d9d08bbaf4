"""From a campaign's history to its next plate, and to predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agent.conditions import Condition
from agent.errors import PlatewiseError, SpaceExhaustedError
from agent.history import History
from agent.plates import Estimate, Role, Well
from agent.proposer.reasons import BALANCED, extending, reasons
from agent.proposer.rules.arrangement import arranged
from agent.proposer.rules.draft import Entry
from agent.proposer.rules.filling import Filled, fill_plate
from agent.proposer.situation import Situation, situation
from agent.proposer.tradeoff import Tradeoff
from agent.spec import Spec
from agent.spec.cost import COST
from agent.surrogates import Prediction

FAULTS_NOTED = 5
_WITHIN_LIMITS = "that keeps to the limits of cost, dosing and reactivity"


@dataclass(frozen=True)
class Proposal:
    """A plate that is not stored yet. `note` says what is unusual about it."""

    wells: tuple[Well, ...]
    seed: int
    note: str = ""


def propose(spec: Spec, history: History, offered: Sequence[Condition] | None = None) -> Proposal:
    """The next plate, from among `offered` if the lab can run nothing else."""
    with situation(spec, history, offered) as now:
        filled = fill_plate(now)
        if not filled.worth_running:
            raise SpaceExhaustedError(_why_none(filled))
        wells = _wells(now, arranged(now.rules, filled.entries))
    notes = [f"Left off this plate: {fault}." for fault in filled.faults[:FAULTS_NOTED]]
    return Proposal(wells, now.seed, " ".join([*_why_short(spec, filled), *notes]))


def _why_none(filled: Filled) -> str:
    cause = "every allowed condition has been measured or is on a plate"
    if filled.searched:
        cause = f"a search found no untried condition {_WITHIN_LIMITS}"
    if filled.binding:
        cause = f"no condition that is left keeps to {filled.culprits}"
    return f"{cause}; add levels to campaign.toml, or loosen its rules, to go on"


def _why_short(spec: Spec, filled: Filled) -> list[str]:
    if len(filled.entries) == spec.plate.size:
        return []
    cause = "no other allowed condition is left"
    if filled.searched:
        cause = f"a search found no other condition {_WITHIN_LIMITS}"
    if filled.binding:
        cause = f"no other condition that is left keeps to {filled.culprits}"
    return [f"Only {len(filled.entries)} of {spec.plate.size} wells are filled: {cause}."]


def _wells(now: Situation, entries: Mapping[str, Entry]) -> tuple[Well, ...]:
    rows = np.array([entry.row for entry in entries.values()])
    predictions = now.objective.predict(rows)
    why = [BALANCED] * len(rows)
    if predictions:
        first = min(predictions, key=lambda name: name != now.spec.leading)
        why = reasons(now.objective.trainings[first], rows, predictions[first])
    if predictions and now.spec.substrates:
        from agent.scope.judge import scope_of

        why = scope_of(now).reasons(rows)
    if isinstance(now.objective, Tradeoff):
        for n in np.flatnonzero(now.objective.extends(rows)).tolist():
            expected = {name: found.predicted[n] for name, found in predictions.items()}
            expected |= {COST: now.costs(rows[[n]])[0]} if now.costs else {}
            why[n] = extending(now.spec.goals, expected)
    if now.history.memory:
        from agent.memory.foresight import with_precedents

        why = with_precedents(why, rows, now)
    originals = {e.row.tobytes(): well for well, e in entries.items() if e.role is Role.EXPERIMENT}
    wells = []
    for n, (name, condition) in enumerate(zip(entries, now.space.decode(rows), strict=True)):
        entry = entries[name]
        reason = entry.reason or why[n]
        if entry.role is Role.REPLICATE and not entry.reason:
            reason = f"Replicate of {originals[entry.row.tobytes()]}."
        estimates = {target: _estimate(found, n) for target, found in predictions.items()}
        wells.append(Well(name, condition, reason, estimates, entry.role))
    return tuple(wells)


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
