"""Ending a plate that will not be finished. Each caller holds the lock."""

from collections.abc import Collection, Sequence
from datetime import datetime

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop.comparing import NOT_DOSED
from platewise_agent.loop.recording import advance_plates
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.wells import find_wells
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import Action, NewResult

ABORTED = "aborted"


def abort(
    work: Workspace,
    state: Snapshot,
    number: int,
    note: str = "",
    wells: Sequence[str] | None = None,
) -> None:
    """Fail the unfinished wells of an aborted run: those named, or else all without a result."""
    chosen = [experiment for experiment in state.wells(number) if not experiment.results]
    if wells is not None:
        chosen = find_wells(state, number, wells)
    if state.ledger.plates[number].state is PlateState.PROPOSED and work.lab.needs_approval:
        raise PlatewiseError(f"plate {number} was never approved, so it did not run; cancel it")
    fail_wells(work, number, {experiment.well.name for experiment in chosen}, note or ABORTED)


def fail_wells(work: Workspace, number: int, wells: Collection[str], note: str) -> bool:
    """Fail wells that were not dosed, once. Returns whether that completes the plate.

    A number that was measured in such a well is not the condition's, so it is superseded.
    """
    state = work.read()
    changes = [
        (e, NewResult(e.well.row, name, action, Outcome.FAILED, None, NOT_DOSED))
        for e in state.on_plate[number]
        if e.well.name in wells and all(r.raw != NOT_DOSED for r in e.well.results)
        for name in work.spec.targets
        for action in [Action.CORRECTED if name in e.results else Action.RECORDED]
    ]
    if not changes:
        return False
    with work.write(state) as writer:
        writer.log(
            state.ledger.plates[number], ABORTED, f"{len(wells)} wells are unfinished: {note}"
        )
        writer.add_results([result for _, result in changes], "the robot", note=note)
        return bool(advance_plates(writer, state, changes, "failed by the robot"))


def moved_at(work: Workspace, to: PlateState) -> dict[int, datetime]:
    """When each plate last entered a state."""
    return {e.plate: e.at for e in work.store.events() if e.plate is not None and e.kind == to}
