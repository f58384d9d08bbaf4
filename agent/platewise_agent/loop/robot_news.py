"""What a robot is doing with a plate or waits for, and what a person should do about it."""

from collections.abc import Iterator

from platewise_agent.core.errors import InputError
from platewise_agent.domain.plates import PlateState
from platewise_agent.dosing.deck import DeckError
from platewise_agent.dosing.remainder import remainder, untouched
from platewise_agent.loop.robots import Reply, doses, on_robot, planned
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store.logbook import Logbook, Progress, Run


def waiting(work: Workspace, number: int) -> str:
    """Why a plate waits for the robot or its deck, and what to do. Empty if it does not."""
    if not doses(work):
        return ""
    book, state = Logbook(work.store), work.read()
    run, stored = book.run(number), state.ledger.plates[number]
    if stored.state is PlateState.PROPOSED:
        return _deck_news(work, book, number, run)
    if run.ended:
        return _outcome(work, book, number, run)
    if not run.note:
        return ""
    ready, dispensed, spoiled = (
        work.command("answer", f"{said} --plate {number}")
        for said in ("ready", "dispensed", "spoiled")
    )
    advice = {
        Progress.HELD: "Nothing was dispensed. When all is as on the bench sheet, tips included,"
        f" use {ready}.",
        Progress.PAUSED: f"When that is done, use {ready}.",
        Progress.STOPPED: f"{_way_on(book, number, run)}, then use {ready}. If you finish it by"
        f" hand, use {dispensed}. To fail the unfinished wells, use {spoiled}.",
        Progress.UNKNOWN: f"Look at the plate. If it is complete, use {dispensed}. If it is partly"
        f" filled, use {spoiled}." + f" If it is empty, use {ready}." * (not run.done),
    }.get(run.progress, f"{work.command('run')} looks again.")
    return f"Plate {number}: {run.note.rstrip('.')}. {advice}"


def replies(work: Workspace, number: int) -> tuple[Reply, ...]:
    """The answers that `waiting` offers. There are none to what is done at the robot itself."""
    run = Logbook(work.store).run(number) if doses(work) else Run()
    if run.progress in (Progress.HELD, Progress.PAUSED):
        return ("ready",)
    if run.progress is Progress.STOPPED or (run.progress is Progress.UNKNOWN and not run.done):
        return ("ready", "dispensed", "spoiled")
    return ("dispensed", "spoiled") if run.progress is Progress.UNKNOWN else ()


def disturbance(work: Workspace, state: Snapshot) -> str:
    """What has happened to the robot between two plates of a declared deck."""
    book = Logbook(work.store)
    standing = book.standing() if doses(work) else None
    if not (standing and standing.plates_left) or on_robot(work, state, None):
        return ""
    if not (why := book.baseline().disturbed):
        return ""
    approve = work.command("approve", f"--plates {standing.plates_left}")
    return f"No further plate starts, because {why}. Check the deck, then use {approve}."


def question(work: Workspace, number: int) -> str:
    """As `waiting`, but only if a person is needed."""
    if not doses(work):
        return ""
    book = Logbook(work.store)
    run = book.run(number)
    needed = run.person or run.progress is Progress.ABORTED or (run.ended and _rest(book, number))
    return waiting(work, number) if needed else ""


def unanswered(work: Workspace, state: Snapshot) -> Iterator[tuple[int, str]]:
    """The questions about closed plates, whose results may be from half-filled wells."""
    for number in state.on_plate if doses(work) else ():
        closed = not state.ledger.plates[number].open
        if closed and Logbook(work.store).run(number).progress is Progress.UNKNOWN:
            yield number, waiting(work, number)


def _way_on(book: Logbook, number: int, run: Run) -> str:
    if run.progress is not Progress.STOPPED or (plan := book.plan(number)) is None:
        return ""
    tip, empty = remainder(plan, run.done).transfers[0].tip, untouched(plan, run.done)
    return (
        f"Transfers made: {run.done} of {len(plan.transfers)}. Wells still empty: {len(empty)}."
        + f" Spoilt: {', '.join(run.failed)}." * bool(run.failed)
        + " To go on from there, leave the plate in place, take any tip off the pipettes"
        + f", put a clean tip in {tip}" * bool(tip)
    )


def _outcome(work: Workspace, book: Logbook, number: int, run: Run) -> str:
    """How a run ended, and what is left to do, until the plate's results begin to come."""
    if any(experiment.values for experiment in work.read().on_plate[number]):
        return ""
    lead = f"Plate {number} is dosed."
    if run.failed:
        lead = f"Plate {number}: {run.note}. Wells left unfinished, and failed: {len(run.failed)}."
    rest = "".join(f" {instruction}" for instruction in _rest(book, number))
    ingest = work.command("ingest", f"FILE --plate {number}")
    return f"{lead}{' Still to do:' * bool(rest)}{rest} Record its results with {ingest}."


def _rest(book: Logbook, number: int) -> list[str]:
    """The steps by hand that follow the robot's last."""
    steps = plan.steps if (plan := book.plan(number)) else ()
    return [step.instruction for step in steps if step.by == "hand" and not step.waits]


def _deck_news(work: Workspace, book: Logbook, number: int, run: Run) -> str:
    if run.note:
        return (
            f"Plate {number} waits, because {run.note}. Set the deck anew and use"
            f" {work.command('approve', '--plates N --reloaded')}, or set it for this plate alone"
            f" and use {work.command('approve', f'--plate {number}')}. For a plate that keeps to"
            f" what is left, use {work.command('cancel', f'--plate {number}')}."
        )
    if (standing := book.standing()) and standing.plates_left:
        try:
            planned(work, work.read(), number, standing.deck)
        except (DeckError, InputError) as error:
            return _deck_news(work, book, number, Run(note=str(error)))
        return (
            f"Plate {number} is covered by the declared deck. Send it with {work.command('run')}."
        )
    sheet, approve = (work.command(name, f"--plate {number}") for name in ("worklist", "approve"))
    return (
        f"Plate {number} waits for your approval. Print its bench sheet with {sheet}, set the deck"
        f" as that says, with an empty plate, then use {approve}."
    )
