"""Ending a plate that will not be finished. Each caller holds the lock."""

from collections.abc import Sequence
from datetime import datetime

from agent.errors import PlatewiseError
from agent.history import Outcome
from agent.loop.recording import advance_plates
from agent.loop.state import State
from agent.loop.wells import find_well
from agent.loop.workspace import Workspace
from agent.plates import PlateState
from agent.store import Action, NewResult

ABORTED = "aborted"


def abort(
    work: Workspace, state: State, number: int, note: str = "", wells: Sequence[str] | None = None
) -> int:
    """Fail the wells of an aborted run that have no result: those named, or else all.

    Returns how many. A result that still comes replaces the failure.
    """
    chosen = state.wells(number) if wells is None else [find_well(state, number, w) for w in wells]
    if state.ledger.plates[number].state is PlateState.PROPOSED and work.lab.needs_approval:
        raise PlatewiseError(f"plate {number} was never approved, so it did not run; cancel it")
    changes = [
        (e, NewResult(e.well.row, target, Action.RECORDED, Outcome.FAILED, None, ABORTED))
        for e in {experiment.well.row: experiment for experiment in chosen}.values()
        for target in work.spec.targets
        if target not in e.results
    ]
    count = len({result.well for _, result in changes})
    if changes:
        with work.write(state) as writer:
            writer.log(
                state.ledger.plates[number], ABORTED, f"{count} wells failed. {note}".strip()
            )
            writer.add_results([result for _, result in changes], "an aborted run", note=note)
            advance_plates(writer, state, changes, "failed in an aborted run")
    return count


def moved_at(work: Workspace, to: PlateState) -> dict[int, datetime]:
    """When each plate last entered a state."""
    return {e.plate: e.at for e in work.store.events() if e.plate is not None and e.kind == to}
