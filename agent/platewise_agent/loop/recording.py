"""Storing what a table says: all of it, or none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.plates import PlateState
from platewise_agent.intake import Reading, read_results
from platewise_agent.intake.remarks import is_flagged, set_aside_rows
from platewise_agent.intake.results import low_yield_notes
from platewise_agent.loop.comparing import News, compare, result_text
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.injections import with_stored
from platewise_agent.loop.matching import Row, match_rows, pending_among
from platewise_agent.loop.peaks import earlier_times, notes_on_peaks
from platewise_agent.loop.sheets import check_set_up
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import Action, NewResult, Result, Writer
from platewise_agent.tables import Table


@dataclass(frozen=True)
class Ingested:
    """What reading a table changed.

    `recorded`, `failed`, `corrected` and `unchanged` count results, and `imported` experiments.
    `plates` got results, and `completed` have all of theirs as of now.
    A watched file `waits` if it may not be finished.
    """

    recorded: int = 0
    failed: int = 0
    corrected: int = 0
    unchanged: int = 0
    imported: int = 0
    plates: tuple[int, ...] = ()
    completed: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    waits: bool = False

    @property
    def changed(self) -> bool:
        return bool(self.recorded or self.failed or self.corrected)


@dataclass(frozen=True)
class Review:
    """What `record` would store: results for known wells, and `new_rows` of experiments.

    `unchanged` counts what it would pass over. It refuses a table with `conflicts`.
    """

    changes: Sequence[tuple[Experiment, NewResult]] = ()
    new_rows: Sequence[Row] = ()
    unchanged: int = 0
    conflicts: Sequence[str] = ()
    notes: tuple[str, ...] = ()


def review(
    work: Workspace,
    state: Snapshot,
    table: Table,
    plate: int | None = None,
    *,
    correct: bool = False,
    replicates: bool = False,
    overrule: bool = False,
    to_come: Callable[[Reading], bool] | bool = False,
    **options: Any,
) -> Review:
    """Read a table as `record` does, and store nothing.

    With `overrule` it also replaces what a person corrected or withdrew. `to_come` tells the
    readings that are not final and are left out; if it is True, those are the blank cells.
    """
    correct = correct or overrule
    read_as = _read_before(state, table)
    plain = plate is None and not (correct or replicates or options)
    waiting = any(read_as & _sources(state.on_plate[p.number]) for p in state.open_plates)
    if plain and Path(table.source).name in read_as and not waiting:
        return Review(notes=("This table was read before.",))
    if plate is not None:
        state.wells(plate)
    readings = _read(state, table, plate, correct, options | {"replicates": replicates or None})
    if replicates and not correct:
        readings = list(with_stored(state, table, readings))
    if to_come:
        readings = [r for r in readings if (r.raw if to_come is True else not to_come(r))]
    for number in {reading.plate for reading in readings}:
        try:
            check_set_up(work, state, number)
        except PlatewiseError as error:
            raise table.error(str(error)) from None
    real = state.trusted and not (state.simulated or state.lab_simulated)
    if real and (first := next((r for r in readings if r.simulated), None)):
        raise table.error(
            f"{first.place}: is marked simulated, and this campaign's results are real; "
            "remove such rows, or ingest the table into a new campaign"
        )
    pairs, new_rows = _locate(state, readings, correct, replicates)
    changes, skipped, conflicts = _sort(pairs, correct, overrule)
    notes = (
        *_notes(state, table, skipped, changes),
        *_remarks(state, table, readings),
        *notes_on_peaks(table, readings),
        *pending_among(state, new_rows),
    )
    return Review(changes, new_rows, skipped.total(), conflicts, notes)


def record(
    work: Workspace,
    state: Snapshot,
    table: Table,
    plate: int | None = None,
    *,
    correct: bool = False,
    replicates: bool = False,
    simulated: bool = False,
    note: str = "",
    **options: Any,
) -> Ingested:
    """Add a table's results to their wells, or import its rows. The caller holds the lock.

    `correct` lets a differing value replace the stored one, which a `simulated` one never does.
    `replicates` imports every row, even one that looks like an experiment already there.
    `options` say how to read the table.
    """
    source = Path(table.source).name
    found = review(work, state, table, plate, correct=correct, replicates=replicates, **options)
    changes, new_rows, notes = found.changes, found.new_rows, found.notes
    if found.conflicts and not simulated:
        raise table.error(found.conflicts)
    if not changes and not new_rows:
        return Ingested(unchanged=found.unchanged, notes=notes)
    results = [result for _, result in changes]
    with work.write(state) as writer:
        if new_rows:
            wells = writer.add_imported(
                [row[0].condition or {} for row in new_rows],
                [row[0].own_number for row in new_rows],
            )
            results += [
                _result(well, reading, Action.RECORDED, {})
                for well, row in zip(wells, new_rows, strict=True)
                for reading in row
            ]
            writer.log(None, "imported", f"{len(new_rows)} experiments from {source}")
        writer.add_results(results, source, table.sha256, simulated, note)
        completed = advance_plates(writer, state, changes, f"from {source}{_calibration(options)}")
    corrected = sum(result.action is Action.CORRECTED for result in results)
    failed = sum(r.value is None and r.action is Action.RECORDED for r in results)
    plates = tuple(sorted({e.well.plate for e, _ in changes if e.well.plate is not None}))
    recorded = len(results) - corrected - failed
    return Ingested(
        recorded, failed, corrected, found.unchanged, len(new_rows), plates, completed, notes
    )


def _calibration(options: dict[str, Any]) -> str:
    """What was said of the peaks for this file alone, which no stored campaign file holds."""
    given = (keys.items() for keys in options.get("peaks", {}).values() if isinstance(keys, dict))
    return "".join(f", {key.replace('_', ' ')} {value}" for keys in given for key, value in keys)


def advance_plates(
    writer: Writer, state: Snapshot, changes: Sequence[tuple[Experiment, NewResult]], origin: str
) -> tuple[int, ...]:
    """Log new results by plate, and move each plate on. Returns those that they complete."""
    new: dict[int, dict[str, NewResult]] = defaultdict(dict)
    for experiment, result in changes:
        new[experiment.well.row][result.target] = result
    completed = []
    for number, count in Counter(experiment.well.plate for experiment, _ in changes).items():
        plate = None if number is None else state.ledger.plates[number]
        writer.log(plate, "results", f"{count} {origin}")
        if plate is None or not plate.open:
            continue
        wells = state.on_plate[plate.number]
        if all(_settled(state, experiment, new[experiment.well.row]) for experiment in wells):
            writer.move(plate, PlateState.COMPLETE)
            completed.append(plate.number)
        elif plate.state is not PlateState.SUBMITTED:
            # It has evidently been run, so no robot may dispense it now.
            writer.move(plate, PlateState.SUBMITTED, "run by hand")
    return tuple(completed)


def _settled(state: Snapshot, experiment: Experiment, new: dict[str, NewResult]) -> bool:
    if not new:
        return experiment.settled(state.spec)
    values = {name: experiment.number(name) for name in experiment.results}
    values |= {name: result.value for name, result in new.items()}
    return all(x is None for x in values.values()) or values.keys() >= state.spec.targets.keys()


def _read_before(state: Snapshot, table: Table) -> set[str]:
    """Its names when it was read. Under other targets, a column may not have counted."""
    return {
        source.name
        for source in state.sources_with(table.sha256)
        if state.names[source.version].old.targets.keys() == state.spec.targets.keys()
    }


def _sources(experiments: Sequence[Experiment]) -> set[str]:
    return {past[-1].source.name for e in experiments for past in e.results.values()}


def _read(
    state: Snapshot, table: Table, plate: int | None, correct: bool, options: dict[str, Any]
) -> list[Reading]:
    held = {
        (number, experiment.well.name, target): experiment.number(target)
        for number, wells in state.on_plate.items()
        for experiment in wells
        for target in experiment.results
    }
    plates = [state.plate_today(number) for number in state.ledger.plates]
    spec = state.readable
    options = options | {"earlier_times": earlier_times(state)}
    found = read_results(table, spec, plates, plate, held=held, correcting=correct, **options)
    if len({reading.plate for reading in found}) < 2:
        return found
    # In a sheet of the whole campaign, a plate that is all blank has yet to be measured.
    begun = {(reading.plate, reading.target) for reading in found if reading.raw}
    return [reading for reading in found if (reading.plate, reading.target) in begun]


def _locate(
    state: Snapshot, readings: Sequence[Reading], correct: bool, replicates: bool
) -> tuple[list[tuple[Experiment, Reading]], list[Row]]:
    """The readings of stored experiments, and the rows that are new experiments."""
    pairs = [(state.by_well[r.plate, r.well], r) for r in readings if r.well is not None]
    by_row: dict[int, list[Reading]] = defaultdict(list)
    for reading in readings:
        if reading.well is None:
            by_row[reading.row].append(reading)
    rows: list[Row] = list(by_row.values())
    if not rows:
        return pairs, []
    matches = match_rows(rows, [] if replicates else state.imported, correct)
    pairs += [(old, r) for row, old in zip(rows, matches, strict=True) if old for r in row]
    return pairs, [row for row, old in zip(rows, matches, strict=True) if old is None]


def _sort(
    pairs: Sequence[tuple[Experiment, Reading]], correct: bool, overrule: bool
) -> tuple[list[tuple[Experiment, NewResult]], Counter[News], list[str]]:
    """The results to append, a count of the others, and the conflicts among those."""
    changes, conflicts = [], []
    skipped: Counter[News] = Counter()
    for experiment, reading in pairs:
        past = experiment.results.get(reading.target, [])
        news = compare(reading, past)
        logged = (reading.condition or {}).items()
        actuals = {name: x for name, x in logged if experiment.as_run.get(name) != x}
        if news is News.SAME and any(name not in experiment.actuals for name in actuals):
            news = News.NEW
        elif news is News.SAME and correct and (actuals or _reassessed(reading, past[-1])):
            news = News.DIFFERENT
        if news is News.RULED and overrule:
            news = News.DIFFERENT
        if reading.joins:
            news = News.DIFFERENT
        replaces = correct or reading.joins
        if news is News.NEW or (replaces and news in (News.DIFFERENT, News.SUPERSEDED)):
            action = Action.RECORDED if news is News.NEW else Action.CORRECTED
            changes.append((experiment, _result(experiment.well.row, reading, action, actuals)))
            continue
        skipped[news] += 1
        if news is News.DIFFERENT:
            old = result_text(past[-1].outcome, past[-1].value)
            new = result_text(reading.outcome, reading.value)
            stored = f"{experiment.place} already has {reading.target} {old}"
            remedy = "give --correct to replace it"
            if reading.well is None:
                remedy += ", or --replicates if every row is a new experiment"
            elif reading.chromatograms:
                remedy += ", or --replicates if this is a repeat injection"
            conflicts.append(f"{reading.place}: {stored}, not {new}; {remedy}")
    return changes, skipped, conflicts


def _reassessed(reading: Reading, stored: Result) -> bool:
    """Whether the same value now comes with another doubt, or with none."""
    return bool(reading.chromatograms) and reading.doubt != stored.doubt


def _result(well: int, reading: Reading, action: Action, actuals: Condition) -> NewResult:
    read = (reading.outcome, reading.value, reading.raw, actuals, reading.simulated)
    return NewResult(well, reading.target, action, *read, reading.doubt, reading.chromatograms)


def _remarks(state: Snapshot, table: Table, readings: Sequence[Reading]) -> Iterator[str]:
    if count := sum(is_flagged(reading.raw) for reading in readings):
        yield f"Results taken for failed, as their status says: {count}."
    yield from low_yield_notes(state.spec, readings)
    if any(r.well is None for r in readings) and (count := len(set_aside_rows(table))):
        yield f"Rows not imported because their plate was set aside: {count}."
    if any(r.simulated for r in readings) and not (state.simulated or state.lab_simulated):
        yield (
            "The table holds simulated results, so the campaign is now labelled simulated;"
            " `platewise retract --file` withdraws them."
        )


def _notes(
    state: Snapshot, table: Table, skipped: Counter[News], changes: Sequence[tuple[Experiment, Any]]
) -> Iterator[str]:
    if count := skipped[News.SUPERSEDED]:
        yield f"Left out {count} since corrected or retracted; --correct brings them back."
    if count := skipped[News.RULED]:
        yield f"Left out {count} corrected or retracted by hand; --overrule replaces those."
    if count := skipped[News.UNDOSED]:
        remedy = "if you completed one by hand, use `platewise correct`"
        yield f"Left out {count} from wells that the robot did not finish; {remedy}."
    if count := skipped[News.BLANK]:
        yield f"Kept the stored result for {count} blank cells; `platewise retract` withdraws one."
    if changes and not table.from_frame and _read_before(state, table):
        yield "An identical file was read before. If this was the wrong plate, retract its results."
