"""Results listed a row to a sample, as instruments export them and most people type them."""

from platewise_agent.core.errors import InputError, nearest
from platewise_agent.intake import remarks
from platewise_agent.intake.columns import factor_columns, target_column
from platewise_agent.intake.commas import cut_results
from platewise_agent.intake.entries import Block, NoResults
from platewise_agent.intake.matching import Matcher
from platewise_agent.intake.options import ReadingOptions
from platewise_agent.intake.peaks.layouts import PEAK_HEADINGS
from platewise_agent.intake.peaks.sources import read_areas, targets_in
from platewise_agent.intake.places import PLACE_HEADINGS, Places, of_reactions
from platewise_agent.intake.pyparse import without_false_zeros
from platewise_agent.intake.values import Value, read_values
from platewise_agent.spec import Spec
from platewise_agent.tables import Table
from platewise_agent.tables.numbers import is_number


def headings(spec: Spec, options: ReadingOptions) -> list[str]:
    """What the header of a table of results may hold."""
    peaks = [name for peak in options.peaks.values() for name in peak.names]
    peaks += PEAK_HEADINGS
    return [*spec.targets, *spec.factors, *options.columns.values(), *peaks, *PLACE_HEADINGS]


def read_listing(table: Table, spec: Spec, options: ReadingOptions, matcher: Matcher) -> Block:
    """The table's entries. Raises `NoResults` if it has no column for any target."""
    table = table.without(options.ignore)
    columns = {
        name: column
        for name in spec.targets
        if (column := target_column(table, name, spec, options)) is not None
    }
    areas = targets_in(table, spec, options, columns)
    columns = {name: column for name, column in columns.items() if name not in areas}
    if not columns and not areas:
        raise NoResults(_no_target(table, spec))
    factors = factor_columns(table, spec, options)
    places = Places(table, spec, options, set(columns.values()).union(*factors.values()))
    entries = places.entries()
    by_well = any(entry.position for entry in entries) or places.has_wells
    if not by_well and not factors:
        raise NoResults(
            "has no column of wells or sample names, nor the factors of earlier experiments; "
            "head the wells 'well', or give --column well=HEADING"
        )
    listed, entries = entries, of_reactions(table, entries, options, list(columns.values()))
    if options.ignore:  # a reagent's name passes over its rows
        named = [c for name, cs in factors.items() if not spec.factors[name].numeric for c in cs]
        rows = table.rows
        entries = [e for e in entries if not any(options.names(rows[e.row][c]) for c in named)]
    caption = " ".join([table.sheet.name, *(" ".join(row) for row in table.grid[: table.top])])
    if areas:
        read_areas(
            Block(table, entries, caption, by_well, {}, factors), listed, areas, options, matcher
        )
    if len(entries) < len(table.rows):
        table = table.only(entry.row for entry in entries)
        for row, entry in enumerate(entries):
            entry.row = row
    if faults := list(cut_results(table, columns.values())):
        raise table.error(faults)
    found = _read_targets(table, spec, options, columns)
    if not found and not areas and entries:
        raise NoResults(_no_target(table, spec))
    for name, values in found.items():
        for entry, value in zip(entries, values, strict=True):
            if value is not None:
                entry.values[name] = value
    for row in remarks.simulated_rows(table):
        entries[row].simulated = True
    where = {name: f", column {table.header[column]!r}" for name, column in columns.items()}
    peaks = (name for one in options.peaks.values() for name in (one.product, one.standard))
    told = table.without(filter(None, (*options.columns.values(), *peaks))).ignored
    filled = [entry for entry in entries if entry.values]
    return Block(table, filled, caption, by_well, where, factors, {*columns.values(), *told})


def _read_targets(
    table: Table, spec: Spec, options: ReadingOptions, columns: dict[str, int]
) -> dict[str, list[Value | None]]:
    found = {}
    faults: list[str] = []
    for name, target in spec.targets.items():
        try:
            if name in columns:
                values = read_values(table, columns[name], name, target, options)
                found[name] = without_false_zeros(table, columns[name], values)
        except InputError as error:
            faults += error.faults
    if faults:
        raise table.error(faults)
    # A column with nothing in it beside one that is filled is a target still to be measured.
    filled = {name: vs for name, vs in found.items() if any(v is None or v.raw for v in vs)}
    is_plate_file = any(f"{name}_predicted" in table.header for name in spec.targets)
    if found and not filled and is_plate_file and not table.from_frame:
        raise table.error(f"has nothing in its column {next(iter(found))!r}; type the results in")
    return filled or found


def _no_target(table: Table, spec: Spec) -> str:
    name = next(iter(spec.targets))
    known = [h for h in table.header if h and not h.endswith(("_predicted", "_low", "_high"))]
    hint = f" ({nearest(name, known)})" if known else ""
    fault = f"has no column {' or '.join(map(repr, spec.targets))}; add one"
    fault += f", or give --column {name}=HEADING{hint}"
    if any("area" in heading.casefold() for heading in known):
        fault += f". For peak areas, set [results.peaks.{name}] in campaign.toml"
    if sum(map(is_number, table.header)) > len(table.header) / 2:
        fault += ". A grid needs 1, 2, 3 and so on across, right beside the letters of its rows"
    return fault
