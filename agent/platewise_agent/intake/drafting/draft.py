"""A campaign drafted from a table, with the table's rows in its terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.core.errors import InputError
from platewise_agent.domain.screen import Screen
from platewise_agent.intake.drafting.measured import as_numbers
from platewise_agent.intake.drafting.survey import Survey, survey
from platewise_agent.intake.drafting.target import Hints, locate, read_target
from platewise_agent.intake.remarks import is_flagged, remark_columns, set_aside_rows
from platewise_agent.intake.values import unit_in
from platewise_agent.spec import ResultsSpec, Spec
from platewise_agent.spec.load import validate_spec
from platewise_agent.tables import Table, TableSource
from platewise_agent.tables.sheet import Sheet


@dataclass(frozen=True)
class Draft:
    """`screen` has a row for each of the table's `rows` in which every factor has a level.

    `target` is the target's table in a campaign file, and `options` say how its cells are read.
    `notes` tell the user how the table was understood.
    """

    table: Table
    survey: Survey
    rows: Sequence[int]
    screen: Screen
    target: dict[str, Any]
    options: ResultsSpec
    notes: Sequence[str]

    def results(self) -> Table:
        """Those rows, to import: under the campaign's names, with the file's hash and lines."""
        cells: list[tuple[str, ...]] = [()] * len(self.table.grid)
        remarks = remark_columns(self.table, self.screen.target)
        headings = (self.table.header[column] for column in remarks)
        cells[self.table.top] = (*self.screen.spec.factors, self.screen.target, *headings)
        for row, condition in zip(self.rows, self.screen.conditions, strict=True):
            said = (self.table.rows[row][c] for c in (self.survey.target_column, *remarks))
            cells[self.table.lines[row]] = (*map(level_text, condition.values()), *said)
        sheet = Sheet(tuple(cells), self.table.sheet.name)
        return replace(self.table, sheets=(sheet,), sheet=sheet)


def draft(source: TableSource, hints: Hints | None = None) -> Draft:
    """The campaign that a table of results describes. Every fault in it is refused at once."""
    hints = hints or Hints()
    table, notes = locate(source, hints)
    found = survey(table, hints.target, hints.factors, hints.ignore)
    name, target, _, options, values = read_target(table, hints)
    spec = _spec(table, found, name, target)
    notes += _describe(found)
    if options.unit == "fraction" != (hints.unit or unit_in(table.header[found.target_column])):
        notes.append(f"Every {name} lies between 0 and 1, so they are read as fractions.")
    by_row = list(zip(*(factor.levels for factor in found.factors), strict=True))
    if aside := set_aside_rows(table):
        notes.append(f"Rows left out because their plate was set aside: {len(aside):,}.")
    if flagged := sum(is_flagged(value.raw) for value in values if value):
        notes.append(f"Results taken for failed, as their status says: {flagged:,}.")
    if pending := values.count(None) - len(aside):
        notes.append(f"Rows left out because their result is pending: {pending:,}.")
    rows = [row for row, levels in enumerate(by_row) if None not in levels and values[row]]
    numbers = as_numbers(values)[rows]
    if not np.isfinite(numbers).any():
        raise table.error(f"has no row with both a {name} and every factor; fill some in")
    if gaps := [row for row, levels in enumerate(by_row) if None in levels]:
        places = "; ".join(map(table.place, gaps[:5])) + "; ..." * (len(gaps) > 5)
        notes.append(f"Rows left out because a setting is missing: {len(gaps):,} ({places}).")
    if blanks := int(np.isnan(numbers).sum()):
        notes.append(f"Rows without a result: {blanks:,}.")
    conditions: list[Condition] = [dict(zip(spec.factors, by_row[r], strict=True)) for r in rows]
    screen = Screen(spec, conditions, {name: numbers})
    return Draft(table, found, rows, screen, target, options, notes)


def _spec(table: Table, found: Survey, name: str, target: dict[str, Any]) -> Spec:
    factors = {factor.name: factor.table for factor in found.factors}
    if len(factors) < len(found.factors):
        raise table.error("has two different columns with one heading; rename one")
    title = "the table" if table.from_frame else Path(table.source).stem.strip() or "the table"
    try:
        return validate_spec({"name": title, "factors": factors, "targets": {name: target}}, Path())
    except InputError as error:
        remedy = "to leave a column out, give --ignore with its heading"
        raise table.error([*error.faults, remedy]) from None


def _describe(found: Survey) -> Iterator[str]:
    for factor in found.factors:
        also = f", also described by {', '.join(factor.columns[1:])}" * (len(factor.columns) > 1)
        yield f"Factor {factor.name}: {len(factor.table[factor.kind]):,} {factor.kind}{also}."
    yield from (factor.remark for factor in found.factors if factor.remark)
    for reason in dict.fromkeys(found.left_out.values()):
        headings = [heading for heading, why in found.left_out.items() if why == reason]
        yield f"No factor ({reason}): {', '.join(headings)}."
