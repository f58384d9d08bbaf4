"""The two ways in: an instrument's report, and a table with peak areas in it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from platewise_agent.intake.entries import Block, Entry
from platewise_agent.intake.matching import Matcher
from platewise_agent.intake.options import ReadingOptions
from platewise_agent.intake.peaks.compounds import quantities
from platewise_agent.intake.peaks.layouts import is_blank, lists_peaks, row_per_peak, side_by_side
from platewise_agent.intake.places import is_ignored
from platewise_agent.intake.samples import find_name
from platewise_agent.intake.wells import parse_position, parse_well
from platewise_agent.spec import Spec
from platewise_agent.spec.peaks import PeakSpec
from platewise_agent.tables import Table, heading_key
from platewise_agent.tables.injections import Injection, InstrumentReport
from platewise_agent.tables.numbers import is_number

_CHECKS = re.compile(r"(SM|starting material|unknown ?\d*)([ _]area)?", re.I)


def read_report(
    table: Table, report: InstrumentReport, options: ReadingOptions, matcher: Matcher
) -> Block:
    """An entry for each injection of a reaction, with every target that its peaks give."""
    from platewise_agent.intake.peaks.measuring import measure

    wanted = quantities(matcher.spec, options)
    if not wanted or options.earlier:
        name = matcher.spec.leading
        raise table.error(
            f"is a {report.format}, which lists no conditions; give it for a plate"
            if options.earlier
            else f"is a {report.format}, and nothing says how its peaks give {name}; set "
            f'measure = "area %" in targets.{name}, or name a standard in [results.peaks.{name}]'
        )
    entries = _entries(table, report.injections, options)
    injections = {
        entry.row: replace(found, kind="blank") if is_blank(entry) else found
        for entry, found in zip(entries, report.injections, strict=True)
    }
    reactions = [
        entry
        for entry in entries
        if not is_ignored(entry, options)
        and (entry.named or injections[entry.row].kind == "sample")
    ]
    if not reactions:
        raise table.error(f"is a {report.format} of blanks and standards only; check the file")
    block = Block(table, reactions)
    measure(block, injections, wanted, options, matcher)
    return replace(block, entries=[entry for entry in reactions if entry.values])


def _entries(table: Table, injections: Sequence[Injection], options: ReadingOptions) -> list[Entry]:
    """A sample's well is in its name from the sample list, its position, or else its name."""
    names = [find_name(one.sample) or find_name(one.data_file) for one in injections]
    listed = any(name and name[1] for name in names)
    told = heading_key(options.columns.get("well", ""))
    seen: Counter[tuple[str, str]] = Counter()
    entries = []
    for row, (one, name) in enumerate(zip(injections, names, strict=True)):
        tray, well = parse_position(one.position) or ("", "")
        entry = Entry(row, one.place, well or one.position, tray and f"tray {tray}", one.sample)
        called = (
            None if told == "position" or options.maps(one.position) else parse_well(one.sample)
        )
        entry.label = name[0] if name else entry.label
        if name and name[1]:
            entry.position, entry.named = name[1], True
        elif listed and one.sample:  # another sample of the same run
            entry.position = one.sample
        elif called and (not well or told == "samplename"):
            entry.position = called
        elif called and called != well and not options.quadrant and not is_ignored(entry, options):
            raise table.error(
                f"{one.place}: the sample called {one.sample} stood in {well}, and either could be "
                'its well; give --column well=position, or --column well="sample name"'
            )
        # A name that is more than a well's, on the same vial again, says that it is a repeat.
        seen[one.sample, one.position] += 1
        count = str(seen[one.sample, one.position]) if one.sample and not called else ""
        entry.injection = f"{one.number} {count}".strip()
        entries.append(entry)
    return entries


def targets_in(
    table: Table, spec: Spec, options: ReadingOptions, columns: Mapping[str, int]
) -> dict[str, PeakSpec]:
    """The targets that a table gives as peak areas. `columns` are those that bear their names."""
    wanted = quantities(spec, options)
    if beside := {
        n: p for n, p in wanted.items() if n in options.peaks and _beside(table, p, columns)
    }:
        return beside
    if not wanted or not lists_peaks(table, spec.factors):
        return {}
    # In a list of peaks, a column `Area %` is each peak's own.
    own = {name for name, at in columns.items() if "area" not in table.header[at].casefold()}
    return {n: peaks for n, peaks in wanted.items() if n in options.peaks or n not in own}


def _beside(table: Table, peaks: PeakSpec, columns: Mapping[str, int]) -> bool:
    found = {table.find(name) for name in peaks.names} - {None, *columns.values()}
    return bool(found) and len(peaks.names) > 1 and peaks.quantity != "area %"


def read_areas(
    block: Block,
    listed: Sequence[Entry],
    wanted: Mapping[str, PeakSpec],
    options: ReadingOptions,
    matcher: Matcher,
) -> None:
    """Give the block's entries their values: a sample's first row, where a row is a peak.

    The blanks among all that are `listed` show carry-over.
    """
    from platewise_agent.intake.peaks.measuring import measure

    table = block.table
    rows = {entry.row for entry in block.entries}
    entries = [entry for entry in listed if entry.row in rows or is_blank(entry)]
    if all(_beside(table, peaks, {}) for peaks in wanted.values()):
        names = dict.fromkeys(name for peaks in wanted.values() for name in peaks.names)
        injections = side_by_side(table, entries, [*names], _other_areas(block, options))
    else:
        injections = row_per_peak(table, entries, matcher.spec.factors, block.by_well)
    first = [entry for entry in block.entries if entry.row in injections]
    if first:
        measure(replace(block, entries=first), injections, wanted, options, matcher)


def _other_areas(block: Block, options: ReadingOptions) -> list[int]:
    """The columns of starting material and of unknowns, by which a zero can be checked."""
    table, taken = block.table, {column for found in block.factors.values() for column in found}
    return [
        column
        for column, heading in enumerate(table.header)
        if column not in taken and (heading in options.compounds or _CHECKS.fullmatch(heading))
        if all(is_number(cell) for cell in table.column(column) if cell)
    ]
