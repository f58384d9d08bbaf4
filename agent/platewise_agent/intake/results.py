"""Reading a file of results: whole, or not at all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.peaks import Chromatogram
from platewise_agent.domain.plates import Plate
from platewise_agent.intake.analysis import to_reaction_wells
from platewise_agent.intake.as_run import compare
from platewise_agent.intake.entries import Block, Entry, NoResults
from platewise_agent.intake.grids import has_grid, read_grids
from platewise_agent.intake.injections import averaged
from platewise_agent.intake.levels import conditions_in
from platewise_agent.intake.listing import headings, read_listing
from platewise_agent.intake.matching import Held, Matcher
from platewise_agent.intake.numbering import MAX_LENGTH, numbering_column
from platewise_agent.intake.options import ReadingOptions, options_for
from platewise_agent.intake.peaks.sources import read_report
from platewise_agent.intake.places import names_its_wells
from platewise_agent.intake.remarks import set_aside_rows
from platewise_agent.intake.values import like_fractions
from platewise_agent.spec import Spec
from platewise_agent.tables import Table, TableSource, read_table


@dataclass(frozen=True, slots=True)
class Reading:
    """One result, with the cell's text and its place in the file.

    An earlier experiment has a `condition` and no plate or well; its readings share a `row`,
    and the `own_number` that its table gives it.
    A well has a `condition` only where the file logs one that differs from the plan.
    One that `joins` the stored result is the mean of that and a repeat injection.
    """

    plate: int | None
    well: str | None
    condition: Condition | None
    target: str
    outcome: Outcome
    value: float | None
    raw: str
    place: str
    row: int = 0
    simulated: bool = False
    doubt: str = ""
    chromatograms: tuple[Chromatogram, ...] = ()
    injection: str = ""
    joins: bool = False
    own_number: str = ""


def read_results(
    source: TableSource,
    spec: Spec,
    plates: Sequence[Plate],
    plate: int | None = None,
    *,
    held: Held | None = None,
    correcting: bool = False,
    **given: Any,
) -> list[Reading]:
    """Every result in a file or frame, at most one for each well and target.

    `plate` is the user's word on which plate it is for. Without it, the results `held` so far
    show which plate awaits these. `given` takes the keys of `ReadingOptions`.
    """
    table = read_table(source)
    options = options_for(spec, given, table.from_frame)
    matcher = Matcher(spec, plates, plate, held, correcting)
    blocks = _blocks(read_table(table, sheet=options.sheet), spec, options, matcher)
    whole = [block for block in blocks if _has_conditions(block, spec)]
    if whole and (options.earlier or not plates):  # the grids of a workbook repeat its list
        blocks = whole
    readings: list[Reading] = []
    for block in blocks:
        complete = _has_conditions(block, spec)
        if plate is not None and complete and not block.by_well and not options.earlier:
            matcher.find_wells(block, plate)
        if options.earlier or not block.by_well or (complete and not plates and plate is None):
            if len(blocks) > 1:
                raise table.error("has results on several sheets; choose one with --sheet")
            if plate is not None:
                raise table.error(
                    f"has no wells of plate {plate}; add a column 'well', or leave out --plate "
                    "if these are earlier experiments"
                )
            return _earlier(block, block.entries, spec)
        if complete and block.table.find("plate") is not None:  # as an export lists them
            earlier = [entry for entry in block.entries if not entry.position and not entry.label]
            readings += _earlier(block, earlier, spec)
            block.entries = [entry for entry in block.entries if entry.position or entry.label]
        entries = to_reaction_wells(block, spec, options)
        for found, group in matcher.split(block, entries, several=len(blocks) > 1):
            readings += _on_plate(block, group, found, matcher, options)
    return _once_each(table, averaged(readings, spec.targets, options.replicates))


def _blocks(table: Table, spec: Spec, options: ReadingOptions, matcher: Matcher) -> list[Block]:
    if report := table.sheet.report:
        return [read_report(table, report, options, matcher)]
    blocks: list[Block] = []
    reasons = []
    for sheet in table.each_sheet():
        sheet = read_table(sheet, expect=headings(spec, options))
        if not names_its_wells(sheet, options) and has_grid(sheet, spec):
            blocks += read_grids(sheet, spec, options)
            reasons.append("has no grid of measured results; write the target's name above one")
            continue
        try:
            blocks.append(read_listing(sheet, spec, options, matcher))
        except NoResults as reason:
            blocks += read_grids(sheet, spec, options)
            reasons.append(f"sheet {sheet.sheet.name!r} " * (len(table.sheets) > 1) + str(reason))
    if not blocks:
        raise table.error(reasons)
    if not any(block.entries or (block.columns and block.table.rows) for block in blocks):
        raise table.error("has no results in it; fill them in and save it again")
    # Beside results by well, a sheet with only some of the factors is a summary of them.
    whole = [b for b in blocks if b.by_well or _has_conditions(b, spec)]
    return [block for block in whole or blocks if block.entries]


def _has_conditions(block: Block, spec: Spec) -> bool:
    """A factor with a single level needs no column."""
    varied = {name for name, f in spec.factors.items() if len(f.levels) > 1 or f.choose}
    return bool(block.factors) and varied <= block.factors.keys()


def _earlier(block: Block, entries: Sequence[Entry], spec: Spec) -> list[Reading]:
    """Another campaign's export also lists plates that are set aside, or have yet to be run."""
    aside = set_aside_rows(block.table)
    begun = {entry.label for entry in entries if any(x.raw for x in entry.values.values())}
    entries = [e for e in entries if e.row not in aside and (not e.label or e.label in begun)]
    rows = [entry.row for entry in entries]
    conditions = conditions_in(block.table, spec, block.factors, rows, skippable=True)
    if questions := _strays(block, rows, spec):
        raise block.table.error(questions)
    column = numbering_column(block.table)
    numbers = {} if column is None else dict(enumerate(block.table.column(column)))
    return [
        replace(reading, own_number=numbers.get(entry.row, "")[:MAX_LENGTH])
        for entry, condition in zip(entries, conditions, strict=True)
        for reading in _readings(block, entry, None, condition)
    ]


def _strays(block: Block, rows: Sequence[int], spec: Spec) -> Sequence[str]:
    from platewise_agent.intake.drafting.strays import stray_columns

    return stray_columns(block.table.only(rows), spec, block.factors, block.used)


def _on_plate(
    block: Block, entries: Sequence[Entry], plate: Plate, matcher: Matcher, options: ReadingOptions
) -> list[Reading]:
    wells = {well.name for well in plate.wells}
    faults = [
        f"{entry.place}: {entry.position} is not a filled well of plate {plate.number}; "
        f"correct it, or give --ignore {entry.position}"
        for entry in entries
        if entry.position not in wells and not entry.blank
    ]
    entries = [entry for entry in entries if entry.position in wells]
    found = compare(block, entries, plate, matcher.spec)
    faults += found.faults
    remedy = "check --plate, or give --as-run if so dosed, or --earlier for other experiments"
    if found.swapped and not options.as_run:
        faults += [f"{difference}; {remedy}" for difference in found.swapped]
    elif found.run and not options.as_run and (other := matcher.planned_on(block, entries)):
        faults.append(
            f"lists the conditions of plate {other.number}, not of plate {plate.number}; "
            "check --plate, or give --as-run if they were run again"
        )
    elif not options.as_run and len(found.moved) > max(2, len(entries) / 2):
        faults.append(f"most wells have other levels than on plate {plate.number}; {remedy}")
    if faults:
        raise block.table.error(faults)
    return [
        reading
        for entry in entries
        for reading in _readings(block, entry, plate.number, found.run.get(entry.row))
    ]


def _readings(
    block: Block, entry: Entry, plate: int | None, condition: Condition | None
) -> Iterator[Reading]:
    well = None if plate is None else entry.position
    for target, value in entry.values.items():
        place = entry.place + block.columns.get(target, "")
        said = (value.outcome, value.value, value.raw, place, entry.row, entry.simulated)
        analysis = (value.doubt, value.chromatograms, entry.injection)
        yield Reading(plate, well, condition, target, *said, *analysis)


def _once_each(table: Table, readings: Sequence[Reading]) -> list[Reading]:
    """A well listed twice must agree with itself, unless one injection failed."""
    kept: dict[object, Reading] = {}
    faults = []
    for index, new in enumerate(readings):
        key = index if new.well is None else (new.plate, new.well, new.target)
        old = kept.get(key)
        if old is None or (old.value is None and new.raw):
            kept[key] = new
        elif new.value is not None and (new.outcome, new.value) != (old.outcome, old.value):
            faults.append(
                f"{new.place}: {new.well} has {new.raw} here and {old.raw} in {old.place}; keep one"
                + ", or give --replicates if they are repeat injections"
                + (", or choose a sheet with --sheet" if len(table.sheets) > 1 else "")
            )
    if faults:
        raise table.error(faults)
    return list(kept.values())


def low_yield_notes(spec: Spec, readings: Sequence[Reading]) -> Iterator[str]:
    """A stated unit is trusted, but a whole plate of yields near 1% deserves a second look."""
    for name, target in spec.targets.items():
        measured = (r for r in readings if r.target == name and r.outcome is Outcome.MEASURED)
        numbers = [reading.value or 0.0 for reading in measured]
        if target.percent and target.goal == "max" and len(numbers) > 2 and like_fractions(numbers):
            yield (
                f"The highest {name} is {max(numbers):g}%. If the values are fractions, start"
                " again, or undo the file, and give --unit fraction."
            )
