"""A campaign drafted from a table, with the table's rows in its terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.core.errors import InputError
from platewise_agent.core.questions import Question
from platewise_agent.domain.screen import Screen
from platewise_agent.intake.drafting.factors import DraftFactor
from platewise_agent.intake.drafting.measured import as_numbers
from platewise_agent.intake.drafting.survey import AS_ASKED, Survey, find_target, sort_columns
from platewise_agent.intake.drafting.target import Hints, Target, goal_question, locate, read_target
from platewise_agent.intake.numbering import numbering_column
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
        """The `rows` to import, under the campaign's names, with the file's hash and lines."""
        cells: list[tuple[str, ...]] = [()] * len(self.table.grid)
        own, target = self.table.header[self.survey.target_column], self.screen.target
        asked = {x for x, why in self.survey.left_out.items() if why == AS_ASKED}
        found = {*remark_columns(self.table, target), *remark_columns(self.table, own)}
        remarks = [column for column in sorted(found) if self.table.header[column] not in asked]
        numbering = numbering_column(self.table)
        if numbering is not None and self.table.header[numbering] in self.survey.left_out:
            remarks.append(numbering)
        headings = [self.table.header[column] for column in remarks]
        headings = [target + x[len(own) :] if x.startswith(own) else x for x in headings]
        cells[self.table.top] = (*self.screen.spec.factors, self.screen.target, *headings)
        for row, condition in zip(self.rows, self.screen.conditions, strict=True):
            said = (self.table.rows[row][c] for c in (self.survey.target_column, *remarks))
            cells[self.table.lines[row]] = (*map(level_text, condition.values()), *said)
        sheet = Sheet(tuple(cells), self.table.sheet.name)
        return replace(self.table, sheets=(sheet,), sheet=sheet)


class ColumnRole(NamedTuple):
    """`why` is for a person. `factor` is the one that the column gives or describes."""

    heading: str
    role: Literal["target", "factor", "describes", "ignored"]
    why: str = ""
    factor: str = ""


@dataclass(frozen=True)
class Outline:
    """A campaign can be drafted once there are no `questions` and no `faults`."""

    columns: tuple[ColumnRole, ...]
    questions: tuple[Question, ...] = ()
    faults: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def draft(source: TableSource, hints: Hints | None = None) -> Draft:
    """The campaign that a table of results describes. Every fault in it is refused at once."""
    hints = hints or Hints()
    table = locate(source, hints)
    found, read, faults = _examine(table, hints)
    if faults or found is None or read is None:
        raise table.error(faults)
    name, target, _, options, values = read
    spec = _spec(table, found, name, target)
    notes = list(_describe(found))
    if options.unit == "fraction" != (hints.unit or unit_in(table.header[found.target_column])):
        notes.append(f"Every {name} lies between 0 and 1, so they are read as fractions.")
    if target["goal"] == "min" and not hints.goal:
        notes.append(f"Less {name} is better, by its name.")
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


def outline(source: TableSource, hints: Hints | None = None) -> Outline:
    """How `draft` reads a table, and what keeps it from a campaign. Only an unread file raises."""
    hints = hints or Hints()
    try:
        table = locate(source, hints)
    except InputError as error:
        if not error.questions:
            raise
        return Outline((), tuple(error.questions))
    found, _, faults = _examine(table, hints)
    notes: Sequence[str] = ()
    if not faults:
        try:
            notes = draft(table, hints).notes
        except InputError as error:
            faults = list(error.faults)
    questions = table.error(faults).questions
    others = tuple(fault for fault in faults if not isinstance(fault, Question))
    return Outline(tuple(_roles(table, found)), tuple(questions), others, tuple(notes))


def _examine(table: Table, hints: Hints) -> tuple[Survey | None, Target | None, list[str]]:
    """The columns' roles and the results, as far as they can be read, and all that is wrong."""
    try:
        column = find_target(table, hints.target)
        kept, ignored = ({*map(table.require, names)} for names in (hints.factors, hints.ignore))
        found = sort_columns(table, column, kept, ignored)
    except InputError as error:
        return None, None, list(error.faults)
    read, faults = None, [*found.faults, *goal_question(table.header[column], hints)]
    faults += found.questions
    if not found.factors and not faults:
        faults.append("has no column that looks like a varied factor; name one with --factor")
    try:
        read = read_target(table, hints)
    except InputError as error:
        faults += error.faults
    return found, read, faults


def _roles(table: Table, found: Survey | None) -> Iterator[ColumnRole]:
    factors = {heading: one for one in (found.factors if found else ()) for heading in one.columns}
    for index, heading in enumerate(table.header):
        if found and index == found.target_column:
            yield ColumnRole(heading, "target")
        elif (factor := factors.get(heading)) and heading == factor.columns[0]:
            why = f"{len(factor.table[factor.kind]):,} {factor.kind}"
            yield ColumnRole(heading, "factor", why, factor.name)
        elif factor:
            yield ColumnRole(heading, "describes", f"describes {factor.name}", factor.name)
        elif heading:
            yield ColumnRole(heading, "ignored", found.left_out.get(heading, "") if found else "")


def _spec(table: Table, found: Survey, name: str, target: dict[str, Any]) -> Spec:
    factors = {factor.name: _table_of(factor) for factor in found.factors}
    if len(factors) < len(found.factors):
        names = [factor.name for factor in found.factors]
        twice = next(name for name in names if names.count(name) > 1)
        raise table.error(f"has two different columns with one heading, {twice!r}; rename one")
    title = "the table" if table.from_frame else Path(table.source).stem.strip() or "the table"
    try:
        return validate_spec({"name": title, "factors": factors, "targets": {name: target}}, Path())
    except InputError as error:
        remedy = "to leave a column out, give --ignore with its heading"
        raise table.error([*error.faults, remedy]) from None


def _table_of(factor: DraftFactor) -> dict[str, Any]:
    if factor.only_with is None:
        return factor.table
    amounts = [value for value in factor.table["values"] if value]
    return {**factor.table, "values": amounts, "only_with": factor.only_with}


def _describe(found: Survey) -> Iterator[str]:
    for factor in found.factors:
        also = f", also described by {', '.join(factor.columns[1:])}" * (len(factor.columns) > 1)
        yield f"Factor {factor.name}: {len(factor.table[factor.kind]):,} {factor.kind}{also}."
    yield from (factor.remark for factor in found.factors if factor.remark)
    for reason in dict.fromkeys(found.left_out.values()):
        headings = [heading for heading, why in found.left_out.items() if why == reason]
        yield f"No factor ({reason}): {', '.join(headings)}."
