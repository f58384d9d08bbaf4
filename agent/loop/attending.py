"""Following a robot's runs, and failing the wells that one left unfinished."""

from agent.dosing.logbook import Logbook, Progress
from agent.history import Outcome
from agent.labs import Robot
from agent.loop.comparing import NOT_DOSED
from agent.loop.recording import advance_plates
from agent.loop.workspace import Workspace
from agent.plates import PlateState
from agent.store import Action, NewResult


def attend(work: Workspace) -> int | None:
    """Move the robot's runs on. Returns a plate that their failure completed. The lock is held.

    A plate that is closed is followed too: its results may have come before its run was heard of.
    """
    if not isinstance(work.lab, Robot):
        return None
    book, completed = Logbook(work.store), None
    for number, plate in work.read().ledger.plates.items():
        if plate.lab != work.spec.lab.kind or plate.state is PlateState.CANCELLED:
            continue
        if plate.delivered and book.run(number).progress in (Progress.READY, Progress.STARTED):
            work.lab.attend(number)
        if fail_unfinished(work, number):
            completed = number
    return completed


def fail_unfinished(work: Workspace, number: int) -> bool:
    """Fail the wells that a run left unfinished, once. Returns whether that completes the plate.

    A number that was measured in such a well is not the condition's, so it is superseded.
    """
    if not isinstance(work.lab, Robot):
        return False
    run = Logbook(work.store).run(number)
    state, unfinished = work.read(), set(run.failed)
    changes = [
        (e, NewResult(e.well.row, name, action, Outcome.FAILED, None, NOT_DOSED))
        for e in state.on_plate[number]
        if e.well.name in unfinished and all(r.raw != NOT_DOSED for r in e.well.results)
        for name in work.spec.targets
        for action in [Action.CORRECTED if name in e.results else Action.RECORDED]
    ]
    if not changes:
        return False
    with work.write(state) as writer:
        detail = f"{len(unfinished)} wells are unfinished: {run.note}"
        writer.log(state.ledger.plates[number], run.progress, detail)
        writer.add_results([result for _, result in changes], "the robot", note=run.note)
        return bool(advance_plates(writer, state, changes, "failed by the robot"))
