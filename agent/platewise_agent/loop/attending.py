"""Following a robot's runs, and failing the wells that one left unfinished."""

from platewise_agent.domain.plates import PlateState
from platewise_agent.dosing.robot import Robot
from platewise_agent.loop.closing import fail_wells
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store.logbook import Logbook, Progress


def attend(work: Workspace) -> int | None:
    """Move the robot's runs on. Returns a plate that their failure completed. The lock is held.

    A plate that is closed is followed too: its results may have come before its run was heard of.
    """
    if not isinstance(work.lab, Robot):
        return None
    give_up_measured(work)
    book, completed = Logbook(work.store), None
    for number, plate in work.read().ledger.plates.items():
        if plate.lab != work.spec.lab.kind or plate.state is PlateState.CANCELLED:
            continue
        if plate.delivered and book.run(number).progress in (Progress.READY, Progress.STARTED):
            work.lab.attend(number)
        if fail_unfinished(work, number):
            completed = number
    if (standing := book.standing()) and standing.plates_left:
        work.lab.watch()
    return completed


def give_up_measured(work: Workspace) -> None:
    """End the runs that wait half done while their plates have results. The lock is held.

    What was measured in their unfinished wells must not be learnt from meanwhile.
    """
    if not isinstance(work.lab, Robot):
        return
    book = Logbook(work.store)
    for number, plate in work.read().ledger.plates.items():
        measured = any(well.results for well in plate.wells)
        if measured and (run := book.run(number)).halted and (plan := book.plan(number)):
            book.keep(number, run.given_up(plan, run.note or "the run was not gone on with"))
            fail_unfinished(work, number)


def fail_unfinished(work: Workspace, number: int) -> bool:
    """Fail the wells that a run left unfinished, once. Returns whether that completes the plate."""
    if not isinstance(work.lab, Robot):
        return False
    run = Logbook(work.store).run(number)
    return run.ended and fail_wells(work, number, set(run.failed), run.note)
