"""Sorting a table's columns into the target, the factors, and the rest.

The cells decide where they can, and the headings where they cannot. What is left is asked.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from platewise_agent.chemistry.names import identity
from platewise_agent.core.questions import Answer, Question
from platewise_agent.core.wording import first_few
from platewise_agent.intake import surf
from platewise_agent.intake.drafting import relations, vocabulary
from platewise_agent.intake.drafting.columns import Column, read_column, with_names
from platewise_agent.intake.drafting.factors import (
    DraftFactor,
    completed,
    factors_of,
    group,
)
from platewise_agent.intake.remarks import remark_columns
from platewise_agent.tables import Table, heading_key, split_unit
from platewise_agent.tables.headings import words
from platewise_agent.tables.table import IGNORED

UNVARIED = "the same in every row"
AS_ASKED = "left out as asked"
MANY_VALUES = 12
"""A column with more different values than this may be a measurement, or name its rows."""
CERTAIN, POSSIBLE = 0.001, 0.02
"""A column describes another if it follows it by less than the first chance. Up to the second,
the user is asked."""


@dataclass(frozen=True)
class Survey:
    """`left_out` says, by heading, why each other column is no factor.

    A column in doubt is left out, with one of the `questions`. `faults` are those of the factors.
    """

    target_column: int
    factors: tuple[DraftFactor, ...]
    left_out: dict[str, str]
    questions: tuple[Question, ...] = ()
    faults: tuple[str, ...] = ()


class _Doubt(str):
    """A reason for leaving a column out that the table alone does not settle."""


def survey(
    table: Table,
    target: str | None = None,
    keep: Sequence[str] = (),
    ignore: Sequence[str] = (),
    for_model: bool = False,
) -> Survey:
    """The factors of a table. Columns in `keep` are factors, and those in `ignore` are not.

    A table `for_model` may have no such column, and may have names among a column's SMILES.
    Doubts are left to the caller, and faults are raised.
    """
    target_column = find_target(table, target)
    kept = {table.require(name) for name in keep}
    found = sort_columns(table, target_column, kept, {*map(table.require, ignore)}, for_model)
    if found.faults:
        raise table.error(found.faults)
    return found


def sort_columns(
    table: Table, target: int, kept: set[int], ignored: set[int], for_model: bool = False
) -> Survey:
    """As `survey`, by the columns' indexes, and with its faults as data."""
    if not table.rows:
        raise table.error("has a header and no rows; add the results")
    reasons = dict.fromkeys(ignored, AS_ASKED)
    target_key = heading_key(split_unit(table.header[target])[0])
    for index in set(remark_columns(table, target_key)) - kept:
        reasons.setdefault(index, "bookkeeping")
    results, columns = read_column(table, target), []
    for index, heading in enumerate(table.header):
        if index == target or index in reasons:
            continue
        if index not in kept and (reason := _by_heading(heading, target_key)):
            reasons[index] = reason
        else:
            columns.append(read_column(table, index))
    columns = completed(with_names(columns) if for_model else columns)

    def leave_out(why: dict[int, str]) -> list[Column]:
        reasons.update({index: x for index, x in why.items() if x and index not in kept})
        return [column for column in columns if column.index not in reasons]

    columns = leave_out({column.index: _by_cells(column, results) for column in columns})
    faults = tuple(fault for column in columns for fault in column.faults)
    columns = leave_out(_restating(columns, kept, for_model))
    if not for_model:  # to a model they are features; in a campaign they would vary freely
        columns = leave_out(_describing(columns, kept))
    few = [column for column in columns if not _many_valued(column)]
    columns = leave_out({column.index: _by_company(column, few, target) for column in columns})
    factors = factors_of(group(columns), for_model)
    left_out = {table.header[i] or f"column {i + 1}": str(reasons[i]) for i in sorted(reasons)}
    doubts = [(table.header[i], x) for i, x in sorted(reasons.items()) if isinstance(x, _Doubt)]
    questions = tuple(_role_question(heading, doubt) for heading, doubt in doubts)
    return Survey(target, factors, left_out, questions, faults)


def _role_question(heading: str, doubt: str) -> Question:
    answers = (Answer("It is a factor", "factor", heading), Answer("It is not", "ignore", heading))
    return Question(f"column {heading!r} may or may not be a factor ({doubt})", answers)


def find_target(table: Table, target: str | None) -> int:
    if target is not None:
        return table.require(target)
    for column in (table.find("yield", "yld"), surf.results_column(table)):
        if column is not None:
            return column
    yields = [i for i, heading in enumerate(table.header) if "yield" in words(heading)]
    if len(yields) != 1:
        raise table.error(which_target(table, yields))
    return yields[0]


def which_target(table: Table, columns: Sequence[int] = ()) -> Question:
    """Asks for the column of results: one of these, or else of the likeliest."""
    headings = [heading for heading in table.header if heading]
    likely = [table.header[i] for i in columns] or list(filter(vocabulary.is_outcome, headings))
    doubt = f"has no one column of yields among {first_few(headings, 30)}"
    return Question(doubt, [Answer(x, "target", x) for x in (likely or headings[::-1])[:6]])


def _by_heading(heading: str, target_key: str) -> str:
    estimates = [target_key + part for part in ("low", "high", "sd", "std", "error", "outcome")]
    if vocabulary.is_outcome(heading) or heading_key(heading) in estimates:
        return "an outcome"
    return "bookkeeping" if heading == IGNORED or vocabulary.is_bookkeeping(heading) else ""


def _by_cells(column: Column, results: Column) -> str:
    heading, cells = column.heading, column.cells
    if column.distinct == 1:
        return UNVARIED if any(cells) else "empty"
    if sum(">" in cell and cell.count(">") % 2 == 0 for cell in cells) > len(cells) / 2:
        return "whole reactions"
    if column.kind == "smiles":
        return ""
    named = vocabulary.is_reagent(heading) or vocabulary.is_setting(heading)
    if not named:
        repeats = MANY_VALUES < column.distinct <= len(cells) / 2 and results.follows(column)
        if repeats or (column.distinct > MANY_VALUES and relations.tracks(column, results)):
            return "restates the result"
        if relations.holds_wells(column) or relations.holds_dates(column):
            return "bookkeeping"
        if relations.holds_prose(column):
            return "a note"
        if relations.counts_up(column.as_numbers()):
            sure = vocabulary.is_code(heading) or column.distinct > 0.9 * len(cells)
            return "row numbers" if sure else _Doubt("it counts up, as run numbers do")
    if column.kind == "numbers" and 2 * column.values.count(None) > len(cells):
        asked = vocabulary.is_setting(heading) and column.distinct > 2
        return _Doubt("mostly empty") if asked else "mostly empty"
    return ""


def _restating(columns: list[Column], kept: set[int], for_model: bool) -> dict[int, str]:
    """The amounts that others give by arithmetic. Of each family, the usual form stays."""
    numeric = [column for column in columns if column.kind == "numbers"]
    if len(numeric) > relations.MOST_COMPARED:
        return {}
    numeric.sort(key=lambda c: (c.index not in kept, not vocabulary.is_relative(c.heading)))
    names = [c for c in columns if c.kind != "numbers" and not for_model]
    free: list[Column] = []
    reasons = {}
    for column in numeric:
        found = (
            relations.worked_out_from(column, one, [c for c in (*names, *free) if c is not one])
            for one in free
            if vocabulary.dimension(one.heading) == vocabulary.dimension(column.heading)
        )
        if column.index not in kept and (sources := next(filter(None, found), None)):
            reasons[column.index] = f"follows from {' and '.join(c.heading for c in sources)}"
        else:
            free.append(column)
    return reasons


def _describing(columns: list[Column], kept: set[int]) -> dict[int, str]:
    """The columns, such as a cone angle or a class, that another factor's level settles.

    Two reagents or settings that were always changed together are still two factors.
    """
    groups = group(columns)
    reasons: dict[int, str] = {}
    order = sorted(groups, key=lambda g: (not _is_chosen(g, kept), -g[0].distinct, g[0].index))
    for place, members in enumerate(order):
        owners = [g[0] for g in order[:place] if g[0].index not in reasons]
        owners = [c for c in owners if c.kind != "numbers" or members[0].kind == "labels"]
        if _is_chosen(members, kept) or not owners:
            continue
        chance, owner = min((relations.by_chance(members[0], c), c.heading) for c in owners)
        if chance < POSSIBLE:
            why = f"describes {owner}" if chance < CERTAIN else _Doubt(f"it may describe {owner}")
            reasons |= {column.index: f"describes {owner}" for column in members}
            reasons[members[0].index] = why
    return reasons


def _is_chosen(members: list[Column], kept: set[int]) -> bool:
    """Whether columns are plainly of something that a chemist picks."""
    head = members[0]
    if any(column.index in kept for column in members) or vocabulary.is_setting(head.heading):
        return True
    if head.kind == "numbers":
        return False
    known = (
        head.kind == "labels" and sum(identity(text) is not None for text in set(head.cells)) > 1
    )
    return known or any(vocabulary.names_compounds(column.heading) for column in members)


def _many_valued(column: Column) -> bool:
    rows = len(column.cells)
    if column.kind == "numbers":
        return column.distinct > max(min(MANY_VALUES, 0.9 * rows), min(rows / 4, 50))
    return column.distinct == rows


def _by_company(column: Column, few: list[Column], target_column: int) -> str:
    """Why a column with a value for nearly every row is no factor, given the other columns."""
    if not _many_valued(column) or not few or column.kind == "smiles":
        return ""
    if column.kind == "labels":
        known = 2 * sum(identity(text) is not None for text in column.cells) > len(column.cells)
        return "" if known or vocabulary.is_reagent(column.heading) else "different in every row"
    if vocabulary.is_setting(column.heading) or any(column.follows(other) for other in few):
        return ""
    # A model that is given a second measurement as a factor has been shown the answer.
    if column.index > target_column:
        return "looks measured, not set"
    settled = len(set(zip(*(other.values for other in few), strict=True)))
    return _Doubt("looks measured, not set") if settled * 4 >= len(column.cells) else ""
