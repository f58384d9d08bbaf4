"""The kits that are left for the next plate."""

from dataclasses import replace

from platewise_agent.core.errors import SpaceExhaustedError
from platewise_agent.proposer.constraints.rules import Rules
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
