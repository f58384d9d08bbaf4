"""From a file's injections to its entries' values, or to the reason why there are none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.peaks import Kind
from platewise_agent.intake import remarks
from platewise_agent.intake.analysis import to_reaction_wells
from platewise_agent.intake.entries import Block, Entry
from platewise_agent.intake.levels import conditions_in
from platewise_agent.intake.matching import Matcher
from platewise_agent.intake.options import ReadingOptions
from platewise_agent.intake.peaks.assignment import assign
from platewise_agent.intake.peaks.checks import check
from platewise_agent.intake.peaks.compounds import (
    Compound,
    compounds_in,
    kinds,
    quantities,
    scope_of,
)
from platewise_agent.intake.peaks.drift import align
from platewise_agent.intake.peaks.quantities import Measurer
from platewise_agent.intake.peaks.refusals import choose_detector, label_faults, why_not
from platewise_agent.intake.peaks.workup import Workup
from platewise_agent.intake.values import Value, range_fault
from platewise_agent.spec import TargetSpec
from platewise_agent.spec.peaks import PeakSpec
from platewise_agent.tables import Table
from platewise_agent.tables.injections import Injection


def measure(
    block: Block,
    injections: Mapping[int, Injection],
    wanted: Mapping[str, PeakSpec],
    options: ReadingOptions,
    matcher: Matcher,
) -> None:
    """Add values to the block's entries. `injections` are by row, and include the blanks."""
    table, spec = block.table, matcher.spec
    conditions = _conditions(block, injections, [*wanted], options, matcher)
    if not conditions:
        return
    named = kinds(spec, options, quantities(spec, options))
    detector = choose_detector(table, [injections[row] for row in conditions], [*named], options)
    known: dict[tuple, tuple[Compound, ...]] = {}
    workups: dict[int, Workup] = {}
    compounds = None
    for row, injection in injections.items():
        if row in conditions:
            scope = scope_of(spec, conditions[row])
            if scope not in known:
                known[scope] = compounds_in(spec, conditions[row], named, options)
            compounds = known[scope]
            workups[row] = Workup.of(replace(injection, kind="sample"), detector, compounds)
        elif injection.kind == "blank" and compounds:
            workups[row] = Workup.of(injection, detector, compounds)
    run, wells = list(workups.values()), [workups[row] for row in conditions]
    drift = align(run, options.window)
    check(run, assign(run, drift), drift.window)
    measurers = {name: Measurer(peaks, wells) for name, peaks in wanted.items()}
    faults: list[str] = []
    for name, measurer in _possible(table, measurers, wells, options).items():
        faults += label_faults(wells, measurer)
        entries = [entry for entry in block.entries if entry.row in conditions]
        faults += _fill(table, entries, workups, name, spec.targets[name], measurer)
    if faults:
        raise table.error(dict.fromkeys(faults))


def _conditions(
    block: Block,
    injections: Mapping[int, Injection],
    targets: Sequence[str],
    options: ReadingOptions,
    matcher: Matcher,
) -> dict[int, Condition]:
    """By row, for the entries that are this campaign's. Empty where all run one reaction."""
    spec, rows = matcher.spec, [entry.row for entry in block.entries]
    if options.earlier or not block.by_well or (block.factors and not matcher.plates):
        if not spec.substrate_factors:
            return {row: {} for row in rows}
        return dict(zip(rows, conditions_in(block.table, spec, block.factors, rows), strict=True))

    def stand_in(entry: Entry) -> Entry:
        found = any(p.area for peaks in injections[entry.row].signals.values() for p in peaks)
        value = Value(Outcome.MEASURED, float("nan") if found else None, "")
        return replace(entry, values=dict.fromkeys(targets, value))

    copy = replace(block, entries=list(map(stand_in, block.entries)))
    entries = to_reaction_wells(copy, spec, options)
    found: dict[int, Condition] = {entry.row: {} for entry in entries}
    for plate, group in (
        matcher.split(copy, entries, several=False) if spec.substrate_factors else ()
    ):
        planned = {well.name: well.condition for well in plate.wells}
        found |= {entry.row: planned.get(entry.position, {}) for entry in group}
    return found


def _possible(
    table: Table, measurers: dict[str, Measurer], wells: Sequence[Workup], options: ReadingOptions
) -> dict[str, Measurer]:
    """The targets that this file gives. A chiral run often comes in a file of its own."""
    if options.target in measurers:
        measurers = {options.target: measurers[options.target]}
    chiral = {name: m for name, m in measurers.items() if m.peaks.quantity == "ee"}
    if any(not why_not(m, wells) for m in chiral.values()) and _only_enantiomers(wells):
        measurers = chiral
    reasons = {name: why_not(measurer, wells) for name, measurer in measurers.items()}
    possible = {name: measurers[name] for name, reason in reasons.items() if not reason}
    runs = {measurer.peaks.quantity == "ee" for measurer in possible.values()}
    faults = [
        reason
        for name, reason in reasons.items()
        if reason and (not possible or (measurers[name].peaks.quantity == "ee") in runs)
    ]
    if faults:
        what = f"is a {table.sheet.report.format} that " if table.sheet.report else ""
        raise table.error(dict.fromkeys(what + fault for fault in faults))
    return possible


def _only_enantiomers(wells: Sequence[Workup]) -> bool:
    """Whether a run shows none of the starting materials and standards that the campaign has."""
    others = (Kind.SUBSTRATE, Kind.STANDARD)
    if any(one.find(kind) for one in wells for kind in others):
        return False
    declared = any(c.kind in others and (c.has_mass or c.time) for c in wells[0].compounds)
    return declared or all(one.area(Kind.PRODUCT) >= 0.95 * one.total for one in wells)


def _fill(
    table: Table,
    entries: Sequence[Entry],
    workups: Mapping[int, Workup],
    name: str,
    target: TargetSpec,
    measurer: Measurer,
) -> list[str]:
    """One well that is out of range has failed. Many show a wrong setting, and are faults."""
    given, spoilt = measurer.peaks.response_factor, remarks.spoilt_rows(table, name)
    column = table.require(given) if isinstance(given, str) else None
    faults, outside = [], []
    for entry in entries:
        one = workups[entry.row]
        try:
            factor = table.number(entry.row, column) if column is not None else given
        except ValueError:
            factor = None
        if isinstance(factor, str) or (given and not (factor and factor > 0)):
            if one.area(measurer.peaks.product):
                faults.append(f"{table.place(entry.row, column)}: has no response factor; give one")
            factor = None
        value = measurer.value(one, factor)
        if entry.row in spoilt:
            raw = remarks.flagged(value.raw, spoilt[entry.row])
            value = Value(Outcome.FAILED, None, raw, "", value.chromatograms)
        elif value.value is not None and range_fault(name, target, value.value):
            made = f"areas {value.raw} make {name} {value.value:.4g}, which is out of range"
            remedy = "check them, the response factor and the amount of standard"
            outside.append(f"{entry.place}: {made}; {remedy}")
            value = Value(Outcome.FAILED, None, made, "", value.chromatograms)
        entry.values[name] = value
    return faults + (outside if len(outside) > len(entries) / 20 else [])
