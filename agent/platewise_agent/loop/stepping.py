"""The one step that moves a campaign: collect, propose, submit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError, SpaceExhaustedError
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.loop import advice, files, robots
from platewise_agent.loop.arrivals import inbox_notes, inbox_of, take_arrivals
from platewise_agent.loop.attending import attend, fail_unfinished, give_up_measured
from platewise_agent.loop.proposing import BudgetSpentError, propose
from platewise_agent.loop.recording import record
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace


@dataclass(frozen=True)
class Step:
    """What a step did, and why it stopped.

    `waiting` says what the campaign needs from a lab or a person, and `finished` why it is over.
    If both are empty, another step can follow at once.
    """

    completed: Plate | None = None
    submitted: Plate | None = None
    waiting: str = ""
    finished: str = ""


def step(
    work: Workspace, go_on: bool = True, gate: Callable[[Snapshot], Step | None] | None = None
) -> Step:
    """Complete at most one plate, an unfinished one first.

    With `go_on`, a step that completes the last open plate also starts the next.
    `gate` is asked before a plate is proposed, and may answer with why none should be.
    """
    with work.locked() as state:
        if work.folder:
            files.restore_files(work.folder, state.ledger)
        arrived = attend(work) or take_arrivals(work)
        done = Step(work.read().ledger.plate(arrived) if arrived else None)
        for plate in () if arrived else state.open_plates:
            done = _advance(work, plate.number, done)
            if done.completed:
                break
        give_up_measured(work)
        state = work.read()
        if done.completed and (state.open_plates or not go_on):
            return done
        if not state.open_plates and not state.held:
            if gate and (stop := gate(state)):
                return replace(stop, completed=done.completed)
            try:
                number = propose(work, state).number
            except (BudgetSpentError, SpaceExhaustedError) as end:
                return replace(done, finished=str(end))
            if done.completed:
                return replace(done, submitted=submit(work, number))
            if (done := _advance(work, number, done)).completed:
                return done
        waits = [*advice.awaited(work, work.read()), *inbox_notes(work)]
        return replace(done, waiting=" ".join(waits))


def run(
    workspace: Callable[[], Workspace],
    plates: int | None,
    on_step: Callable[[Step], None] | None,
    wait: float | None,
) -> list[Step]:
    """Step until `plates` more are complete. The campaign file is read again for each step."""
    if plates is not None and plates < 1:
        raise PlatewiseError(f"cannot run {plates} plates; ask for 1 or more")
    work = workspace()
    first = work.read()
    if plates is None:
        plates = (
            1 if first.plates_left is None else max(1, first.plates_left + len(first.open_plates))
        )
    steps: list[Step] = []
    with progress.task("Running plates", plates) as advance:
        while plates:
            done = step(work, go_on=False)
            if not steps or done != steps[-1]:
                steps.append(done)
                if on_step:
                    on_step(done)
            if done.completed:
                plates -= 1
                advance()
            elif done.finished or wait is None:
                break
            else:
                time.sleep(wait)
            work = workspace()
    advice.update_outlook(work, first)
    return steps


def submit(work: Workspace, number: int) -> Plate | None:
    """Give a plate to the lab, if it may go and has not gone. The caller holds the lock.

    The move is stored first, so a crash leads to the same call again, which a lab allows.
    """
    state = work.read()
    stored, kind = state.ledger.plates[number], work.spec.lab.kind
    if stored.state is PlateState.PROPOSED and work.lab.needs_approval:
        if not robots.approve_by_deck(work, number):
            return None
        state = work.read()
        stored = state.ledger.plates[number]
    if stored.state in (PlateState.PROPOSED, PlateState.APPROVED):
        with work.write(state) as writer:
            writer.move(stored, PlateState.SUBMITTED, f"to the {kind} lab", lab=kind)
    elif stored.delivered or stored.lab != kind:
        return None
    state = work.read()
    plate = state.ledger.plate(number)
    work.lab.submit(plate)
    with work.write(state) as writer:
        writer.mark_delivered(state.ledger.plates[number])
    fail_unfinished(work, number)
    return plate


def collect(work: Workspace, number: int) -> None:
    """Store what the lab has for a plate so far. The caller holds the lock."""
    inbox = inbox_of(work)
    for table in work.lab.collect(work.read().ledger.plate(number)):
        if not (inbox and inbox.holds(table)):  # those are for `take_arrivals`
            record(work, work.read(), table, number, simulated=work.lab.simulated)
    state = work.read()
    stored = state.ledger.plates[number]
    # A target may have left the file while the plate waited for it.
    if stored.open and all(well.settled(work.spec) for well in state.on_plate[number]):
        with work.write(state) as writer:
            writer.move(stored, PlateState.COMPLETE)


def _advance(work: Workspace, number: int, done: Step) -> Step:
    submitted = submit(work, number) or done.submitted
    if advice.can_collect(work, work.read().ledger.plates[number]):
        collect(work, number)
    ledger = work.read().ledger
    return Step(None if ledger.plates[number].open else ledger.plate(number), submitted)
