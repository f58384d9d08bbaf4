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
from platewise_agent.proposer.constraints.confounding import confounded
from platewise_agent.proposer.constraints.draft import ChosenWell
from platewise_agent.proposer.constraints.filling import Filled, fill_plate
from platewise_agent.proposer.constraints.kits import in_each_kit
from platewise_agent.proposer.expected import best_expected
from platewise_agent.proposer.fitting import Fit, fit
from platewise_agent.proposer.reasons import with_evidence
from platewise_agent.proposer.situation import Situation, situation
from platewise_agent.spec import Spec
from platewise_agent.spec.kits import kit_note
from platewise_agent.surrogates import Prediction

FAULTS_NOTED = 5
CANDIDATES = 1000
_WITHIN_LIMITS = "that keeps to the limits of cost, dosing and reactivity"


@dataclass(frozen=True)
class Proposal:
    """A plate that is not stored yet. `note` says what is unusual about it."""

    wells: tuple[Well, ...]
    seed: int
    note: str = ""


def propose(spec: Spec, history: History, offered: Sequence[Condition] | None = None) -> Proposal:
    """Fit, pool, select and arrange the next plate, among `offered` if the lab has a list."""
    with situation(spec, history, offered) as now:
        objective, filled = in_best_kit(now, fit(now))  # pools and selects, within the rules
        if not filled.worth_running:
            raise SpaceExhaustedError(_why_none(filled))
        now = objective.now
        layout = free = arranged(now.rules, filled.entries)
        if spec.dosing:
            layout = BenchPlanner(objective, free).planned()
        wells = _wells(objective, layout)
        lined = layout is not free or len(now.rules.zoned) > len(now.rules.wide)
        tangled = confounded(now, np.array([e.row for e in layout.values()])) if lined else []
    notes = [kit_note(now.rules.kit)] if now.rules.kit and len(spec.plate.kit) > 1 else []
    if len(layout) < len(free):
        short = f"Only {len(layout)} of {now.spec.plate.size} wells are filled"
        notes.append(f"{short}: no fuller plate was found within max_actions.")
    else:
        notes += _why_short(now.spec, filled)
    notes += [
        f"Each {one} meets only one {other}, so their effects cannot be told apart yet."
        for one, other in tangled[:FAULTS_NOTED]
    ]
    notes += [f"Left off this plate: {fault}." for fault in filled.faults[:FAULTS_NOTED]]
    if (more := len(filled.faults) - FAULTS_NOTED) > 0:
        notes.append(f"Left off too: {more} more.")
    return Proposal(wells, now.seed, " ".join(notes))


def in_best_kit(now: Situation, fitted: Fit) -> tuple[Objective, Filled]:
    """The plate with the fewest fixed wells left out, and then the best quarter of wells."""
    objectives = [objective_of(one, fitted) for one in in_each_kit(now)]
    plates = [(objective, fill_plate(objective)) for objective in objectives]

    def merit(plate: tuple[Objective, Filled]) -> tuple[bool, int, float]:
        objective, filled = plate
        rows = [entry.row for entry in filled.entries if entry.role is Role.EXPERIMENT]
        score = 0.0
        if rows and fitted.informed and len(plates) > 1:
            best = np.sort(objective.scores(np.array(rows)).value)[
                -(1 + now.spec.plate.size // 4) :
            ]
            score = float(best.mean())
        return filled.worth_running, -len(filled.faults), score

    return max(plates, key=merit)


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
