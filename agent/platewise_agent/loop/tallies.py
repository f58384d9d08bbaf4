"""What the plates so far have used: of the reruns that were asked for, and of each kit."""

from typing import TYPE_CHECKING

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.domain.history import Repeat
from platewise_agent.spec.kits import kit_of

if TYPE_CHECKING:
    from platewise_agent.loop.state import Snapshot


def reruns_due(state: "Snapshot") -> list[Repeat]:
    """What a person asked for, oldest first, less the repeats that later plates have had."""
    requests = state.ledger.reruns
    asked = [(requests[e.well.row], e) for e in state.experiments if e.well.row in requests]
    had: dict[tuple, list[int]] = {}
    for number, wells in state.on_plate.items() if asked else ():
        for experiment in wells:
            had.setdefault(condition_key(experiment.condition), []).append(number)
    due = []
    for (times, first), experiment in sorted(asked, key=lambda pair: pair[0].from_plate):
        plates = had.get(condition_key(experiment.condition), [])
        for number in (done := [n for n in plates if n >= first][:times]):
            plates.remove(number)
        if missing := times - len(done):
            due.append(Repeat(experiment.condition, f"Rerun of {experiment.place}.", missing))
    return due


def kit_plates(state: "Snapshot") -> dict[str, list[list[Condition]]]:
    """By a kit's name, the conditions of each plate that was set up in it."""
    found: dict[str, list[list[Condition]]] = {}
    for number, wells in state.on_plate.items():
        plate = state.ledger.plates[number]
        if kits := state.ledger.versions[plate.version].spec.plate.kit:
            kit = kit_of(kits, {well.name: well.condition for well in plate.wells}, plate.note)
            found.setdefault(kit.name if kit else "", []).append([e.condition for e in wells])
    return found
