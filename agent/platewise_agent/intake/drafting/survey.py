"""Sorting a table's columns into the target, the factors, and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from platewise_agent.intake.drafting import headings
from platewise_agent.intake.drafting.columns import Column, read_column, with_names
from platewise_agent.intake.drafting.factors import DraftFactor, factor_of, group
from platewise_agent.intake.remarks import remark_columns
from platewise_agent.tables import Table, heading_key, split_unit

UNVARIED = "the same in every row"
MANY_VALUES = 12
"""A column with more different values than this may be a measurement, or name its rows."""
REPEATS = 5
"""With this many rows for each name, it is no accident that a number goes with the name."""


@dataclass(frozen=True)
class Survey:
    """`left_out` says, by heading, why each other column is no factor."""

    target_column: int
    factors: tuple[DraftFactor, ...]
    left_out: dict[str, str]


def survey(
    table: Table,
    target: str | None = None,
    keep: Sequence[str] = (),
    ignore: Sequence[str] = (),
    for_model: bool = False,
) -> Survey:
    """The factors of a table. Columns in `keep` are factors, and those in `ignore` are not.

    A table `for_model` may have no such column, and may have names among a column's SMILES.
    """
    target_column = find_target(table, target)
    if not table.rows:
        raise table.error("has a header and no rows; add the results")
    kept = {table.require(name) for name in keep}
    reasons = {table.require(name): "left out as asked" for name in ignore}
    target_key = heading_key(split_unit(table.header[target_column])[0])
    for index in set(remark_columns(table, target_key)) - kept:
        reasons.setdefault(index, "bookkeeping")
    columns = []
    for index, heading in enumerate(table.header):
        if index == target_column or index in reasons:
            continue
        if index not in kept and (reason := _by_heading(heading, target_key)):
            reasons[index] = reason
            continue
        column = read_column(table, index)
        if index not in kept and (reason := _by_cells(column, table.column(target_column))):
            reasons[index] = reason
        else:
            columns.append(column)
    columns = with_names(columns) if for_model else columns
    few = [column for column in columns if not _many_valued(column)]
    for column in columns:
        if column.index not in kept and (reason := _by_company(column, few, target_column)):
            reasons[column.index] = reason
    columns = [column for column in columns if column.index not in reasons]
    if not for_model:  # to a model they are features; in a campaign they would vary freely
        reasons |= _descriptors([c for c in columns if c.index not in kept], columns)
        columns = [column for column in columns if column.index not in reasons]
    if faults := [fault for column in columns for fault in column.faults]:
        raise table.error(faults)
    if not columns and not for_model:
        raise table.error("has no column that looks like a varied factor; name one with --factor")
    left_out = {table.header[i] or f"column {i + 1}": reasons[i] for i in sorted(reasons)}
    return Survey(target_column, tuple(map(factor_of, group(columns))), left_out)


def find_target(table: Table, target: str | None) -> int:
    if target is not None:
        return table.require(target)
    if (column := table.find("yield")) is not None:
        return column
    yields = [i for i, heading in enumerate(table.header) if "yield" in headings.words(heading)]
    if len(yields) != 1:
        choices = ", ".join(filter(None, [table.header[i] for i in yields] or table.header[:30]))
        raise table.error(f"has no one column of yields; give --target, from {choices}")
    return yields[0]


def _by_heading(heading: str, target_key: str) -> str:
    estimates = [target_key + part for part in ("low", "high", "sd", "std", "error", "outcome")]
    if headings.is_outcome(heading) or heading_key(heading) in estimates:
        return "an outcome"
    return "bookkeeping" if headings.is_bookkeeping(heading) else ""


def _by_cells(column: Column, results: Sequence[str]) -> str:
    if column.distinct == 1:
        return UNVARIED if any(column.cells) else "empty"
    if (
        sum(">" in cell and cell.count(">") % 2 == 0 for cell in column.cells)
        > len(column.cells) / 2
    ):
        return "whole reactions"
    named = headings.is_reagent(column.heading) or headings.is_setting(column.heading)
    repeats = MANY_VALUES < column.distinct <= len(results) / 2 and column.kind != "smiles"
    if (
        repeats
        and not named
        and len({*zip(column.values, results, strict=True)}) == column.distinct
    ):
        return "restates the result"
    if column.kind != "numbers":
        return ""
    numbers = [value for value in column.values if isinstance(value, float)]
    if len(numbers) < len(column.cells) / 2:
        return "mostly empty"
    counts = (
        len(numbers) > 3 and len(set(numbers)) == len(numbers) == max(numbers) - min(numbers) + 1
    )
    return "row numbers" if counts and not headings.is_setting(column.heading) else ""


def _descriptors(candidates: list[Column], columns: list[Column]) -> dict[int, str]:
    """The numbers, such as a cone angle, that a reagent's name settles in many rows each."""
    named = [c for c in columns if c.kind != "numbers" and len(c.cells) >= REPEATS * c.distinct]
    return {
        column.index: f"describes {owners[0].heading}"
        for column in candidates
        if column.kind == "numbers" and not headings.is_setting(column.heading)
        if (owners := [other for other in named if column.follows(other)])
        if not any(
            headings.stem(column.heading).startswith(headings.stem(o.heading)) for o in owners
        )
    }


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
        return "" if headings.is_reagent(column.heading) else "different in every row"
    if headings.is_setting(column.heading):
        return ""
    # A model that is given a second measurement as a factor has been shown the answer.
    settled = len(set(zip(*(other.values for other in few), strict=True)))
    if column.index > target_column or settled * 4 >= len(column.cells):
        return "" if any(column.follows(other) for other in few) else "looks measured, not set"
    return ""
