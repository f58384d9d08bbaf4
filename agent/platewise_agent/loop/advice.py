"""What to do next, in plain words."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted
from platewise_agent.domain.answer import BestCondition
from platewise_agent.domain.doubts import WHOLE_PLATE, Doubt, DoubtKind
from platewise_agent.domain.outlook import Outlook
from platewise_agent.domain.plates import PlateState
from platewise_agent.domain.precedent import Standing
from platewise_agent.loop import robot_news
from platewise_agent.loop.arrivals import inbox_of
from platewise_agent.loop.files import plate_file
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import StoredPlate
from platewise_agent.store.database import StoreError
from platewise_agent.store.writer import spec_body

METHOD = 4
"""Rises when advice is worked out differently, so that none that is stored passes for current."""

DOUBTS_SHOWN = 6
JUDGED_AT_ONCE = 1000
LEVELS_AT_ONCE = 1500


def quick_to_judge(state: Snapshot) -> bool:
    """With more wells or levels the outlook takes seconds, which recording does not spend."""
    levels = sum(len(factor.levels) for factor in state.spec.factors.values())
    return len(state.trusted) <= JUDGED_AT_ONCE and levels <= LEVELS_AT_ONCE


def stored_outlook(work: Workspace, state: Snapshot) -> Outlook | None:
    """The outlook for today's results and campaign file, if it has been worked out."""
    kept = work.store.outlook()
    return _restored(kept) if kept.get("of") == _basis(state) else None


def _restored(kept: Mapping[str, Any]) -> Outlook:
    memory, scope = (
        [Standing(**x) for x in kept["memory"]],
        [BestCondition(**x) for x in kept["scope"]],
    )
    best = kept["best"] and BestCondition(**kept["best"])
    return Outlook(kept["worthwhile"], kept["advice"], memory, scope, best, kept["gain"])


def refresh_outlook(work: Workspace) -> Outlook | None:
    """Work out the outlook and store it, because it takes a model and `status` must not."""
    state = work.read()
    if not state.trusted:
        return None
    if known := stored_outlook(work, state):
        return known
    with progress.task("Judging whether more plates will pay"):
        from platewise_agent.proposer import outlook

        found = outlook(work.spec, state.history, work.lab.offered())
    kept = asdict(replace(found, worthwhile=bool(found.worthwhile)))
    with suppress(StoreError):  # a campaign that is read-only still gets its advice
        work.store.keep_outlook({"of": _basis(state), **kept})
    return _restored(kept)


def update_outlook(work: Workspace, before: Snapshot) -> None:
    """Refresh the outlook after a change, unless that only added to a plate that is still open.

    The change is already stored, so no failure here may look like its failure.
    """
    state = work.read()
    if work.folder is None or state.ledger.revision == before.ledger.revision:
        return
    if _finished(state) != _finished(before):
        with suppress(PlatewiseError):
            refresh_outlook(work)


def outlook_notes(work: Workspace, state: Snapshot, outlook: Outlook | None) -> Iterator[str]:
    """How to get the outlook, if it is time for one and it was too slow to give unasked."""
    if outlook is None and state.trusted and not state.open_plates and not quick_to_judge(state):
        yield f"To judge whether more plates will pay, use {work.command('status', '--advice')}."


def _finished(state: Snapshot) -> tuple[object, ...]:
    plates = [plate for plate in state.ledger.plates.values() if not plate.open]
    wells = [*state.ledger.imported, *(well for plate in plates for well in plate.wells)]
    verdicts = [plate.verdict for plate in plates], state.ledger.rulings
    return verdicts, sum(len(well.results) for well in wells)


def _basis(state: Snapshot) -> str:
    results = [result.id for experiment in state.trusted for result in experiment.values.values()]
    basis = f"{METHOD}{spec_body(state.spec)}{results}{len(state.on_plate)}{len(state.open_plates)}"
    basis += f"{state.account.doubts}{len(state.account.failures)}"
    basis += "".join(lone.text for lone in state.account.lone_bests)
    return hashlib.sha256(basis.encode()).hexdigest()


def can_collect(work: Workspace, plate: StoredPlate) -> bool:
    """Whether today's lab can be asked for a plate. A robot knows none that was run by hand."""
    if plate.state is not PlateState.SUBMITTED:
        return False
    return plate.lab == work.spec.lab.kind if plate.lab else not work.lab.needs_approval


def overruling(work: Workspace, doubt: Doubt) -> str:
    """How a person settles a doubt."""
    wells = "" if doubt.area == WHOLE_PLATE else ",".join(doubt.wells)
    where = f"{wells} --plate {doubt.plate}".strip() if doubt.plate else wells
    accept, reject = (work.command(name, where) for name in ("accept", "reject"))
    return f"If you know it to be right, use {accept}. If you know it to be wrong, use {reject}."


def doubt_notes(work: Workspace, state: Snapshot) -> Iterator[str]:
    """The open doubts in words, but for held plates, which the next move is about."""
    doubts = [d for d in state.account.doubts if not d.settled and d.kind is not DoubtKind.HELD]
    doubts.sort(key=lambda doubt: (-len(doubt.wells), doubt.set_aside, -(doubt.plate or 0)))
    yield from (doubt.text for doubt in doubts[:DOUBTS_SHOWN])
    if (more := len(doubts) - DOUBTS_SHOWN) > 0:
        yield f"The report lists {counted(more, 'more doubt')}."
    if doubts:
        which = "the first of these" if len(doubts) > 1 else "it"
        repeats = "Repeats on later plates will settle doubts. " * bool(state.account.repeats)
        yield repeats + overruling(work, doubts[0]).replace("know it", f"know {which}", 1)


def awaited(work: Workspace, state: Snapshot) -> Iterator[str]:
    """A sentence or two for each plate that needs a person or a lab."""
    for number, why in state.held.items():
        accept, reject = (work.command(name, f"--plate {number}") for name in ("accept", "reject"))
        yield (
            f"Plate {number} is kept out of training, because {why}. If the plate went wrong, use"
            f" {reject}, and its conditions can be run again. If it is sound, use {accept}."
        )
    yield from (question for _, question in robot_news.unanswered(work, state))
    yield from filter(None, [robot_news.disturbance(work, state)])
    for plate in state.open_plates:
        yield _open_plate(work, state, plate)


def next_move(work: Workspace, state: Snapshot, outlook: Outlook | None) -> str:
    """What a person should do now."""
    if waits := list(awaited(work, state)):
        return "\n".join(waits)
    if state.plates_left == 0:
        spent = f"The budget of {work.spec.plates} plates is spent."
        return f"{spent} To go on, raise `plates` in {work.file}."
    command = work.command("run" if work.lab.simulated or work.lab.needs_approval else "propose")
    if outlook and not outlook.worthwhile:
        return f"Stop, or add levels to {work.file} and then use {command}."
    return f"Get plate {max(state.ledger.plates, default=0) + 1} with {command}."


def _open_plate(work: Workspace, state: Snapshot, plate: StoredPlate) -> str:
    number, lab, run = plate.number, work.lab, work.command("run")
    ingest = work.command("ingest", f"FILE --plate {number}")
    if news := robot_news.waiting(work, number):
        return news
    if plate.state is not PlateState.SUBMITTED and lab.needs_approval:
        if plate.state is PlateState.APPROVED:
            return f"Plate {number} is approved. Send it to the lab with {run}."
        approve = work.command("approve", f"--plate {number}")
        return f"Plate {number} waits for your approval. Look it over, then use {approve}."
    if lab.simulated and plate.lab in (None, work.spec.lab.kind):
        return f"Plate {number} has yet to finish in the simulated lab. Use {run}."
    wells = state.on_plate[number]
    if any(experiment.results for experiment in wells):
        missing = [e for e in wells if not e.settled(work.spec)]
        targets = " or ".join(
            t for t in work.spec.targets if any(t not in e.results for e in missing)
        )
        return (
            f"Plate {number} has no {targets or 'result'} yet for {len(missing)} of its"
            f" {len(wells)} wells. Add them with {ingest}, or stop waiting with"
            f" {work.command('close', f'--plate {number}')}."
        )
    if plate.lab not in (None, "folder"):
        return (
            f"Plate {number} is with the {plate.lab} lab. Use {run} when it is done, or {ingest}."
        )
    file = f" from {plate_file(work.folder, number)}" if work.folder else ""
    move = f"Run plate {number}{file}, then record its results with {ingest}"
    if plate.lab and (inbox := inbox_of(work)) and not inbox.shared:
        move += f", or save them as {inbox.folder / f'plate-{number:03}.csv'} for the next {run}"
    sheet = work.command("worklist", f"--plate {number}")
    return f"{move}." + f" Its bench sheet comes from {sheet}." * bool(work.spec.dosing)
