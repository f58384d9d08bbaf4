"""Letting plates go to a robot that doses them, and taking a person's answers to it.

Whatever changes something here is called with the lock held.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.domain.plates import PlateState
from platewise_agent.dosing.deck import Deck, DeckError
from platewise_agent.dosing.equipment import equipment_of
from platewise_agent.dosing.plan import Plan, plan_plate
from platewise_agent.dosing.remainder import remainder
from platewise_agent.dosing.robot import Robot
from platewise_agent.loop.attending import fail_unfinished
from platewise_agent.loop.inspecting import fitted, inspect, refit_deck
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store.logbook import Booking, Declaration, Logbook, Progress, Run, StandingDeck

if TYPE_CHECKING:
    import pandas as pd

Reply = Literal["ready", "dispensed", "spoiled"]


def doses(work: Workspace) -> bool:
    return isinstance(work.lab, Robot)


def plan_of(work: Workspace, number: int) -> Plan:
    """The plan that a robot was given for a plate, or else the one that it would be given now."""
    state, book = work.read(), Logbook(work.store)
    state.wells(number)
    if state.ledger.plates[number].open and book.run(number).progress is Progress.HELD:
        with suppress(DeckError, InputError):
            return planned(work, state, number, (book.booking(number) or Booking()).before)
    if state.ledger.plates[number].state is not PlateState.PROPOSED:
        return book.plan(number) or planned(work, state, number)
    if (standing := book.standing()) and standing.plates_left:
        with suppress(DeckError):
            return planned(work, state, number, standing.deck)
    return planned(work, state, number)


def book_alone(work: Workspace, state: Snapshot, number: int) -> None:
    """Fix the plan of a plate that a person approves by itself."""
    if not doses(work):
        return
    book = Logbook(work.store)
    _require_free(work, state, number)
    _require_as_printed(work, number)
    plan = plan_of(work, number)
    inspect(work, plan.equipment, plan)
    standing = book.standing()
    if standing and standing.plates_left:
        # Its bench sheet shows it on the declared deck, so that is where it goes.
        with suppress(DeckError):
            return _book_on_deck(work, state, number, standing)
    book.keep(number, planned(work, state, number))
    book.keep(number, Booking(standing.declared.serial if standing else 0))
    book.keep(number, Run())


def approve_by_deck(work: Workspace, number: int) -> bool:
    """Approve a plate if a declared deck covers it. If the deck is spent, note why."""
    state, book = work.read(), Logbook(work.store)
    standing = book.standing() if doses(work) else None
    if standing is None or standing.void or on_robot(work, state, number):
        return False
    if not standing.plates_left and number not in standing.booked:
        return False
    try:
        _book_on_deck(work, state, number, standing)
    except (DeckError, InputError) as error:
        book.keep(number, Run(note=str(error), person=True))
        return False
    with work.write(state) as writer:
        writer.move(state.ledger.plates[number], PlateState.APPROVED, "on the declared deck")
    return True


def draft(work: Workspace, plates: int) -> "pd.DataFrame":
    from platewise_agent.dosing.deck_file import draft_deck

    return draft_deck(refit_deck(work), plates)


def declare(
    work: Workspace, state: Snapshot, plates: int, file: Path | None, reloaded: bool
) -> StandingDeck:
    """Let the next plates go by themselves, on the deck that a file lists.

    What earlier runs took from that deck stays taken, unless it has been `reloaded`.
    """
    from platewise_agent.dosing.deck_file import DECK_FILE, read_deck

    if not doses(work):
        remedy = "set [lab] kind to opentrons or pylabrobot, or approve a plate at a time"
        raise PlatewiseError(f"the {work.spec.lab.kind} lab keeps no account of a deck; {remedy}")
    if not state.ledger.plates:
        raise PlatewiseError(f"there is no plate yet; start with {work.command('propose')}")
    book = Logbook(work.store)
    last = book.standing()
    if plates == 0 and last is not None:
        book.keep_newest(replace(last.declared, plates=len(last.booked)))
        return book.standing() or last
    file = file or (work.folder or Path()) / DECK_FILE
    if not file.is_file():
        draft = work.command("deck", f"--draft --plates {max(plates, 1)}")
        raise PlatewiseError(f"{file} does not exist; list the deck in it, starting from {draft}")
    deck, sha256 = read_deck(spec := refit_deck(work), file)
    if last is None or reloaded or not (last.booked or last.void):
        _require_free(work, state, None)
        declared = Declaration(last.declared.serial + 1 if last else 1, deck, plates, sha256)
    elif last.void or sha256 != last.declared.sha256:
        raise PlatewiseError(
            f"the deck has been used since it was declared; set all of it as {file} says, with"
            " new empty plates, then approve again with --reloaded"
        )
    else:
        declared = replace(last.declared, plates=len(last.booked) + plates)
    inspect(work, equipment_of(spec), None)
    book.keep_newest(declared)
    for plate in state.open_plates:
        if plate.state is PlateState.PROPOSED:
            book.keep(plate.number, Run())
    standing = book.standing()
    assert standing is not None
    return standing


def answer(work: Workspace, state: Snapshot, number: int, said: Reply) -> Run:
    """Take a person's word on a plate that the robot's lab cannot go on with by itself."""
    book = Logbook(work.store)
    state.wells(number)
    stored, run, plan = state.ledger.plates[number], book.run(number), book.plan(number)
    if plan is None or stored.state in (PlateState.PROPOSED, PlateState.APPROVED):
        raise PlatewiseError(f"plate {number} has not gone to a robot; check the plate's number")
    if run.ended:
        raise PlatewiseError(f"the run of plate {number} is {run.progress}, and needs no answer")
    again = Run(
        done=run.done,
        failed=run.failed,
        confirmed=True,
        requested=run.requested and not run.key,
        answered=run.key or run.answered,
    )
    if said == "dispensed":
        run = run.dosed(plan)
    elif said == "spoiled":
        run = run.given_up(plan, "it was given up")
    elif run.progress is Progress.PAUSED:
        run = Run(done=run.done, failed=run.failed, resumed=True)
    elif run.progress is Progress.STOPPED:
        inspect(work, plan.equipment, remainder(plan, run.done))
        run = replace(again, resumed=run.resumed)
    elif run.progress not in (Progress.HELD, Progress.UNKNOWN):
        raise PlatewiseError(f"plate {number} does not wait for that answer; see the status")
    elif run.done or any(well.results for well in stored.wells):
        raise PlatewiseError(
            f"plate {number} has been dosed at least in part, so it cannot start again; answer"
            " dispensed or spoiled"
        )
    else:
        _require_as_printed(work, number)
        booking = book.booking(number) or Booking()
        plan = planned(work, state, number, booking.before)
        inspect(work, plan.equipment, plan)
        book.keep(number, plan)
        book.keep(number, replace(booking, left=plan.left))
        run = again
    with work.write(state) as writer:
        writer.log(stored, "answered", said)
    book.keep(number, run)
    fail_unfinished(work, number)
    return run


def planned(work: Workspace, state: Snapshot, number: int, deck: Deck | None = None) -> Plan:
    """By today's campaign file, unless the plate is over and had `[dosing]` of its own."""
    plate = state.ledger.plate(number)
    if state.ledger.plates[number].open or plate.spec.dosing is None:
        plate = replace(state.plate_today(number), spec=fitted(work))
    try:
        return plan_plate(plate.spec, plate, deck)
    except DeckError as error:
        lead = "the deck is spent" if deck else f"plate {number} does not fit the deck"
        raise DeckError(f"{lead}: {error}") from None


def _require_as_printed(work: Workspace, number: int) -> None:
    """Read the robot's deck. If that moves any labware, the bench sheet must be followed anew."""

    def places() -> object:
        with suppress(PlatewiseError):
            return (plan := plan_of(work, number)).slot, plan.transfers
        return None

    before = places()
    refit_deck(work)
    if places() not in (before, None):
        sheet = work.command("worklist", f"--plate {number}")
        raise PlatewiseError(
            f"plate {number} has been laid out anew, around the trash and modules in the robot's"
            f" deck configuration; print its bench sheet again with {sheet}, set the deck as that"
            " says, and repeat this"
        )


def _book_on_deck(work: Workspace, state: Snapshot, number: int, standing: StandingDeck) -> None:
    book = Logbook(work.store)
    if number not in standing.booked:
        for earlier in standing.booked:
            run, stored = book.run(earlier), state.ledger.plates[earlier]
            measured = any(well.results for well in stored.wells)
            if not (
                run.progress is Progress.DONE or (run.progress is Progress.STARTED and measured)
            ):
                raise DeckError(f"the deck is in doubt: plate {earlier} did not run to its end")
        plan = planned(work, state, number, standing.deck)
        follows = standing.booked[-1] if standing.booked else None
        book.keep(number, plan)
        book.keep(number, Booking(standing.declared.serial, standing.deck, plan.left, follows))
    book.keep(number, Run())


def on_robot(work: Workspace, state: Snapshot, besides: int | None) -> list[int]:
    """The plates that have the deck: approved, and neither run to an end nor measured."""
    book = Logbook(work.store)
    return [
        plate.number
        for plate in state.open_plates
        if plate.number != besides
        and plate.state is not PlateState.PROPOSED
        and book.booking(plate.number)
        and not book.run(plate.number).ended
        and not any(well.results for well in plate.wells)
    ]


def _require_free(work: Workspace, state: Snapshot, besides: int | None) -> None:
    for number in on_robot(work, state, besides):
        raise PlatewiseError(
            f"plate {number} has the deck; see it to its end with {work.command('run')}, or cancel"
            " it, then set the deck and approve again"
        )
