"""Results that arrive with nobody watching, from a folder or a notebook."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.core.wording import listed
from platewise_agent.domain.plates import PlateState
from platewise_agent.intake import Reading, read_results
from platewise_agent.intake.endings import grew_from, may_be_cut, unfinished
from platewise_agent.intake.inbox import Arrival, Inbox, Watched
from platewise_agent.intake.sequences import samples_in
from platewise_agent.loop.comparing import News, compare
from platewise_agent.loop.recording import Ingested, record
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.tables import Table

UNFINISHED = "may be unfinished"


def inbox_of(work: Workspace) -> Inbox | None:
    return work.lab.inbox if isinstance(work.lab, Watched) else None


def take_arrivals(work: Workspace) -> int | None:
    """Record the files in the lab's folder, late ones too. The caller holds the lock.

    It stops after the first open plate that they complete, and returns its number.
    """
    if (inbox := inbox_of(work)) is None:
        return None
    state = work.read()
    waiting = {plate.number for plate in state.open_plates}
    arrivals = [(_plates(state, arrival, inbox.shared), arrival) for arrival in inbox.look()]
    completed = None
    for plates, arrival in sorted(arrivals, key=lambda pair: min(pair[0] & waiting, default=0)):
        if inbox.shared and not plates:
            inbox.done(arrival)
        elif completed is None or completed in plates:
            done = _take(work, inbox, arrival, plates)
            completed = completed or next(iter(done.completed), None)
    return completed


def record_unseen(
    work: Workspace,
    state: Snapshot,
    table: Table,
    plate: int | None,
    cut: bool = False,
    data: bytes = b"",
) -> Ingested:
    """As `record`, but it also refuses what a person at the keyboard would have noticed.

    A table that is `cut` may have lost the end of its last number. `data` is the file, if it may
    still grow: then its later version replaces its earlier one, and no peak is taken to be absent
    only because the file ends.
    """
    read = [(e.well, r) for e in state.experiments for r in e.well.results if r.source.sha256]
    seen = {well.plate for well, result in read if result.source.sha256 == table.sha256}
    stands = state.sources_with(table.sha256)
    earlier = {well.plate for well, result in read if result.source in stands}
    again = bool(seen) and (plate is None or plate in seen)
    if again and not (stands and any(p.number in seen for p in state.open_plates)):
        return Ingested()
    by_hand = f"if it is right, use {work.command('ingest', 'FILE --plate N')}"
    if not again and (other := min(filter(None, earlier), default=None)):
        raise table.error(f"is a copy of the file for plate {other}; {by_hand}")
    plates = [state.plate_today(number) for number in state.ledger.plates]
    readings = read_results(table, state.spec, plates, plate)
    if not any(reading.raw and reading.well for reading in readings):
        raise table.error(f"has no result in any well; fill it in, or {by_hand}")
    wells = {(reading.plate, reading.well) for reading in readings}
    cut = cut and not again
    if cut and any(
        (number, e.well.name) not in wells and not e.settled(state.spec)
        for number in {reading.plate for reading in readings}
        for e in state.on_plate.get(number or 0, ())
    ):
        raise table.error(
            f"seems cut off, as wells are missing and its last line has no end; {by_hand}"
        )
    if cut and may_be_cut(table, readings):
        raise table.error(f"may be cut off in its last result, as that line has no end; {by_hand}")
    if not again and (ruled := _against_a_ruling(state, readings)):
        raise table.error(
            f"has a new value for {listed(ruled)}, which a person corrected or retracted;"
            f" {by_hand}, with --overrule to replace that too"
        )
    held = unfinished(table, readings, state.spec) if data else []
    held = [r for r in held if r.plate in {waiting.number for waiting in state.open_plates}]
    before = {r.source.sha256 for _, r in read if r.source.name == Path(table.source).name}
    grown = any(grew_from(data, digest) for digest in filter(None, before))
    done = Ingested()
    if not again:
        done = record(work, state, table, plate, correct=grown, to_come=held.__contains__)
    if held:
        last = listed(list(dict.fromkeys(reading.well for reading in held)))
        wait = f"{UNFINISHED}, as it ends without a peak of {last}; {by_hand}"
        return replace(done, notes=(wait,), waits=True)
    return done


def _against_a_ruling(state: Snapshot, readings: Sequence[Reading]) -> list[str]:
    """The wells whose new measurement would be left out, with nobody there to be told."""
    return [
        well.place
        for r in readings
        if r.value is not None and r.well and (well := state.by_well.get((r.plate, r.well)))
        if well.results and compare(r, past := well.results.get(r.target, [])) is News.RULED
        if all(result.value != r.value for result in past)
    ]


def inbox_notes(work: Workspace) -> Iterator[str]:
    """A sentence for each file that is set aside, or was passed over at the last look."""
    if inbox := inbox_of(work):
        yield from (f"{file} {why}." for file, why in list(inbox.pending.items()))
        yield from (f"Set aside as {file}: {why}" for file, why in inbox.aside().items())


def _plates(state: Snapshot, arrival: Arrival, shared: bool) -> set[int]:
    """The plates that a file says it is for. Where it says nothing, nothing is guessed."""
    if arrival.number is not None and not shared:
        return {arrival.number}
    return {plate.number for plate in state.ledger.plates.values() if plate.id in arrival.ids}


def _take(work: Workspace, inbox: Inbox, arrival: Arrival, plates: set[int]) -> Ingested:
    state = work.read()
    number = min(plates) if len(plates) == 1 else None
    plate = state.ledger.plates.get(number or 0)
    # Left to wait, it would be taken for the results of the plate that next gets this number.
    premature = number is not None and plate is None
    due = sum(not well.settled(state.spec) for well in state.on_plate.get(number or 0, ()))
    if arrival.sequence and not arrival.stale and 0 < (count := samples_in(arrival)) < due:
        inbox.pending[arrival.file] = f"has {count} of {due} samples, and is read with the rest"
        return Ingested()
    try:
        if premature or (plate and plate.state is PlateState.CANCELLED):
            problem = "does not exist yet" if premature else "was cancelled"
            raise InputError(str(arrival.file), [f"plate {number} {problem}; check the name"])
        if arrival.table is None:
            raise PlatewiseError(arrival.fault)
        if not plates:
            example = f"plate-{max(state.ledger.plates, default=1):03}{arrival.file.suffix}"
            raise arrival.table.error(f"names no plate of this campaign; call it {example}, say")
        done = record_unseen(work, state, arrival.table, number, arrival.cut, arrival.data)
    except PlatewiseError as error:
        if arrival.table is not None and not isinstance(error, InputError):
            raise  # the database's fault, not the file's
        if not (arrival.stale or premature):  # its writer may only have paused
            wait = f"is set aside unless it changes within {inbox.patience:g} s"
            inbox.pending[arrival.file] = f"{wait}, because of this: {error}"
        elif inbox.set_aside(arrival, str(error)) and state.ledger.plates:
            with work.write(state) as writer:
                writer.log(plate, "set aside", str(error))
        return Ingested()
    if done.waits:
        inbox.pending[arrival.file] = done.notes[0] if arrival.stale else "is still being written"
    else:
        inbox.done(arrival)
    return done
