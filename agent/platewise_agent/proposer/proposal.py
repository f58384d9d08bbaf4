"""From a campaign's history to its next plate, to predictions, and to advice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import PlatewiseError, SpaceExhaustedError
from platewise_agent.domain.history import History
from platewise_agent.domain.outlook import Outlook
from platewise_agent.domain.plates import Estimate, Role, Well
from platewise_agent.proposer.acquisition.compose import objective_of
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.bench.budget import BenchPlanner
from platewise_agent.proposer.constraints.arrangement import arranged
from platewise_agent.proposer.constraints.draft import ChosenWell
from platewise_agent.proposer.constraints.kits import in_best_kit
from platewise_agent.proposer.expected import best_expected
from platewise_agent.proposer.fitting import Fit, fit
from platewise_agent.proposer.notes import notes_on_plate, why_none
from platewise_agent.proposer.reasons import with_evidence
from platewise_agent.proposer.situation import situation
from platewise_agent.proposer.stopping import confirming
from platewise_agent.spec import Spec
from platewise_agent.surrogates import Prediction

CANDIDATES = 1000


@dataclass(frozen=True)
class Proposal:
    """A plate that is not stored yet. `note` says what is unusual about it."""

    wells: tuple[Well, ...]
    seed: int
    note: str = ""


def propose(spec: Spec, history: History, offered: Sequence[Condition] | None = None) -> Proposal:
    """Fit, pool, select and arrange the next plate, among `offered` if the lab has a list."""
    with situation(spec, history, offered) as now:
        fitted = fit(now)
        objective, filled = in_best_kit(confirming(now, fitted), fitted)  # pools and selects
        if not filled.worth_running:
            raise SpaceExhaustedError(why_none(filled))
        now = objective.now  # with the one kit that was chosen
        layout = free = arranged(now.rules, filled.entries)
        if spec.dosing:
            layout = BenchPlanner(objective, free).planned()
        wells = _wells(objective, layout)
        return Proposal(wells, now.seed, " ".join(notes_on_plate(spec, now, filled, free, layout)))


def _wells(objective: Objective, entries: Mapping[str, ChosenWell]) -> tuple[Well, ...]:
    now, rows = objective.now, np.array([entry.row for entry in entries.values()])
    found, sign = estimates(objective.fitted, rows), now.spec.targets[now.spec.leading].sign
    why = with_evidence(objective.reasons(rows), rows, objective.fitted, sign)
    originals = {e.row.tobytes(): well for well, e in entries.items() if e.role is Role.EXPERIMENT}
    wells = []
    for n, (name, condition) in enumerate(zip(entries, now.space.decode(rows), strict=True)):
        entry = entries[name]
        reason = entry.reason or why[n]
        if entry.role is Role.REPLICATE and not entry.reason:
            reason = f"Replicate of {originals[entry.row.tobytes()]}."
        wells.append(Well(name, condition, reason, found[n], entry.role))
    return tuple(wells)


def estimates(fitted: Fit, rows: np.ndarray) -> list[dict[str, Estimate]]:
    """Each row's, by target."""
    predictions = fitted.predict(rows).items()
    return [{name: _estimate(found, n) for name, found in predictions} for n in range(len(rows))]


def _estimate(prediction: Prediction, index: int) -> Estimate:
    parts = prediction.predicted, prediction.low, prediction.high
    return Estimate(*(float(f"{part[index]:.4g}") for part in parts))


def predict(spec: Spec, history: History, conditions: Sequence[Condition]) -> dict[str, Prediction]:
    """Predictions for each target, which are NaN for one that has no results."""
    with situation(spec, history, asked=conditions) as now:
        if not (fitted := fit(now)).models:
            raise PlatewiseError("there are no results to predict from; ingest some first")
        found = fitted.predict(now.space.encode(conditions))
    unknown = Prediction(*np.full((3, len(conditions)), np.nan))
    return {name: found.get(name, unknown) for name in spec.targets}


def outlook(spec: Spec, history: History, offered: Sequence[Condition] | None = None) -> Outlook:
    """Whether more plates are likely to pay."""
    with situation(spec, history, offered) as now:
        objective = objective_of(now, fit(now))
        return outlook_among(objective, candidates(objective))


def candidates(objective: Objective) -> np.ndarray | None:
    """The best untried rows: none before any result, and None if no condition is left."""
    now = objective.now
    if not len(some := now.feasible.sample(1, now.rng)):
        return None
    if not objective.fitted.models:
        return some[:0]
    return Objective.pool(objective, now.feasible).rows[:CANDIDATES]


def outlook_among(objective: Objective, untried: np.ndarray | None) -> Outlook:
    """As `outlook`, for a caller that has the `candidates` already."""
    now, fitted = objective.now, objective.fitted
    best = None if now.spec.substrates else best_expected(now, fitted)
    return replace(objective.outlook(untried), memory=fitted.standings, best=best)
