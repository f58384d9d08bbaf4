"""The kits that are left for the next plate, and the choice among them."""

from dataclasses import replace

import numpy as np

from platewise_agent.core.errors import SpaceExhaustedError
from platewise_agent.domain.plates import Role
from platewise_agent.proposer.acquisition.compose import objective_of
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.constraints.filling import Filled, fill_plate
from platewise_agent.proposer.constraints.rules import Rules
from platewise_agent.proposer.fitting import Fit
from platewise_agent.proposer.situation import Situation
from platewise_agent.spec.kits import Kit


def in_kit(now: Situation, kit: Kit) -> Situation:
    """The situation of a plate that is set up in one of several kits."""
    if len(now.spec.plate.kit) == 1:
        return now
    spec = now.spec.model_copy(update={"plate": now.spec.plate.in_kit(kit)})
    rules = Rules(spec, now.space, now.history)
    return replace(now, spec=spec, rules=rules, feasible=rules.within(now.feasible))


def in_each_kit(now: Situation) -> list[Situation]:
    """One for each kit with a copy left, the least used first. Without kits, `now` alone."""
    if not (kits := now.spec.plate.kit):
        return [now]
    used = {kit.name: len(now.history.kit_plates.get(kit.name, ())) for kit in kits}
    left = [kit for kit in kits if not kit.at or kit.copies is None or used[kit.name] < kit.copies]
    if not left:
        raise SpaceExhaustedError("every kit is used up; raise its copies in plate.kit to go on")
    return [in_kit(now, kit) for kit in sorted(left, key=lambda kit: used[kit.name])]


def in_best_kit(now: Situation, fitted: Fit) -> tuple[Objective, Filled]:
    """The plate with the fewest fixed wells left out, and then the best quarter of wells."""
    objectives = [objective_of(one, fitted) for one in in_each_kit(now)]
    plates = [(objective, fill_plate(objective)) for objective in objectives]

    def merit(plate: tuple[Objective, Filled]) -> tuple[bool, int, float]:
        objective, filled = plate
        rows = [entry.row for entry in filled.entries if entry.role is Role.EXPERIMENT]
        score = 0.0
        if rows and fitted.informed and len(plates) > 1:
            values = np.sort(objective.scores(np.array(rows)).value)
            score = float(values[-(1 + now.spec.plate.size // 4) :].mean())
        return filled.worth_running, -len(filled.faults), score

    return max(plates, key=merit)
