"""What is unusual about a proposed plate, or why there is none, in words."""

from collections.abc import Iterator

import numpy as np

from platewise_agent.proposer.bench.budget import Arrangement
from platewise_agent.proposer.constraints.confounding import confounded
from platewise_agent.proposer.constraints.filling import Filled
from platewise_agent.proposer.situation import Situation
from platewise_agent.spec import Spec
from platewise_agent.spec.kits import kit_note

FAULTS_NOTED = 5
_WITHIN_LIMITS = "that keeps to the limits of cost, dosing and reactivity"


def notes_on_plate(
    spec: Spec, now: Situation, filled: Filled, free: Arrangement, layout: Arrangement
) -> Iterator[str]:
    """`layout` is the plate within its budget of actions, and `free` the one before that."""
    if now.rules.kit and len(spec.plate.kit) > 1:
        yield kit_note(now.rules.kit)
    if len(layout) < len(free):
        short = f"Only {len(layout)} of {now.spec.plate.size} wells are filled"
        yield f"{short}: no fuller plate was found within max_actions."
    else:
        yield from _why_short(now.spec, filled)
    if layout is not free or len(now.rules.zoned) > len(now.rules.wide):
        rows = np.array([entry.row for entry in layout.values()])
        for one, other in confounded(now, rows)[:FAULTS_NOTED]:
            yield f"Each {one} meets only one {other}, so their effects cannot be told apart yet."
    yield from (f"Left off this plate: {fault}." for fault in filled.faults[:FAULTS_NOTED])
    if (more := len(filled.faults) - FAULTS_NOTED) > 0:
        yield f"Left off too: {more} more."


def why_none(filled: Filled) -> str:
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
