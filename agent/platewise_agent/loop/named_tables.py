"""The tables that a campaign file names and whose cells are levels: products and kits."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.intake.columns import factor_columns
from platewise_agent.intake.levels import conditions_in
from platewise_agent.intake.wells import wells_named
from platewise_agent.spec import Spec
from platewise_agent.spec.kits import MAX_VIALS
from platewise_agent.spec.plate_rules import level_fault
from platewise_agent.spec.reaction import PRODUCT_HEADINGS
from platewise_agent.tables import Table, read_table

_AMOUNTS = {"umol": "micromoles", "micromoles": "micromoles", "mg": "milligrams"}


def levels_by_row(table: Table, spec: Spec, rows: Sequence[int]) -> list[Condition]:
    """For each row, the levels of those factors that have a column."""
    if not (columns := factor_columns(table, spec, spec.results)):
        raise table.error(f"has no column for a factor; head one {next(iter(spec.factors))!r}")
    used = {column for found in columns.values() for column in found}
    spare = {text.casefold(): text for n, text in enumerate(table.header) if n not in used}
    for name in spec.factors.keys() - columns.keys():
        for close in get_close_matches(name.casefold(), spare, n=1, cutoff=0.85):
            raise table.error(f"column {spare[close]!r} may be the factor {name!r}; rename it")
    some = spec.model_copy(update={"factors": {name: spec.factors[name] for name in columns}})
    return conditions_in(table, some, columns, rows)


def read_products(path: Path, spec: Spec) -> list[Mapping[str, Any]]:
    """The items of `[reaction] products`, from a table."""
    table = read_table(path, expect=("product", *spec.factors))
    products = table.column(table.require(*PRODUCT_HEADINGS, "smiles"))
    levels = levels_by_row(table, spec, range(len(products)))
    return [{"levels": x, "product": smiles} for x, smiles in zip(levels, products, strict=True)]


def well_column(table: Table) -> int | None:
    return table.find("well", "wells", "well id", "well position", "position", "location")


def wells_by_row(table: Table, column: int) -> list[list[str]]:
    """The wells that each row names, by themselves or as a range. No well is in two rows."""
    found, faults, seen = [], [], dict[str, int]()
    for row, text in enumerate(table.column(column)):
        found.append(wells := wells_named(text))
        if not wells:
            fault = f'{text[:50]!r} is no well; write "A1", or "A1:H1" for a range'
            faults.append(f"{table.place(row, column)}: {fault}")
        elif twice := [well for well in wells if seen.setdefault(well, row) != row]:
            above = table.place(seen[twice[0]])
            faults.append(f"{table.place(row)}: {twice[0]} is also in {above}; keep one")
    if faults:
        raise table.error(faults)
    return found


def read_kit(path: Path, spec: Spec) -> list[Mapping[str, Any]]:
    """A kit's vials: from a map if the table has a column of wells, or else from their counts."""
    table = read_table(path, expect=("well", "count", *spec.factors))
    if not 0 < len(table.rows) <= MAX_VIALS:
        raise table.error(f"has {len(table.rows):,} rows; list 1 to {MAX_VIALS:,} vials")
    column, rows = well_column(table), range(len(table.rows))
    counts = table.find("count", "vials", "number of vials", "quantity") if column is None else None
    if column is None and counts is None:
        raise table.error("has no column 'well' for a map, or 'count' for loose vials; add one")
    places = [[] for _ in rows] if column is None else wells_by_row(table, column)
    amounts = _amount_columns(table, spec)
    vials: dict[tuple, dict[str, Any]] = {}
    faults = []
    for row, levels in enumerate(levels_by_row(table, spec, rows)):
        try:
            held = {key: _number(table, row, at) for key, at in amounts.items()}
            count = len(places[row]) if counts is None else _number(table, row, counts)
            if count is None or count % 1:
                raise ValueError("give a whole number of vials")
            for name, level in levels.items():
                if fault := level_fault(spec, name, level):
                    raise ValueError(fault)
            first: dict[str, Any] = {"levels": levels, "count": 0, "wells": [], **held}
            same = vials.setdefault(condition_key(levels), first)
            if any(same[key] != amount for key, amount in held.items()):
                raise ValueError(
                    "an earlier vial has another amount of the same; add a factor for the loading,"
                    " and give it a column"
                )
        except ValueError as error:
            faults.append(f"{table.place(row)}: {error}")
            continue
        same["count"] += int(count)
        same["wells"] += places[row]
    if faults:
        raise table.error(faults)
    return list(vials.values())


def _amount_columns(table: Table, spec: Spec) -> dict[str, int]:
    """The columns that say what a vial holds, known by the unit in their heading."""
    taken = {c for found in factor_columns(table, spec, spec.results).values() for c in found}
    columns: dict[str, int] = {}
    for column, heading in enumerate(table.header):
        words = set(re.findall(r"[^\W_]+", heading.casefold().replace("μ", "u")))
        if column in taken or "/" in heading:
            continue
        if key := next((_AMOUNTS[word] for word in words & _AMOUNTS.keys()), None):
            if columns.setdefault(key, column) != column:
                raise table.error(f"column {heading!r} is a second amount; keep one")
        elif words & {"amount", "mmol", "nmol", "ug"}:
            raise table.error(f"column {heading!r}: give the amount in µmol or mg, and head it so")
    named = [name for name in factor_columns(table, spec, spec.results) if spec.factors[name].names]
    if columns and len(named) != 1:
        remedy = "remove it, and give the amounts in [dosing]"
        raise table.error(f"its amount could be that of any of its factors; {remedy}")
    return columns


def _number(table: Table, row: int, column: int) -> float | None:
    if (number := table.number(row, column)) is not None and not 0 <= number <= 1e6:
        raise ValueError(f"{table.header[column]} should be from 0 to 1,000,000; correct it")
    return number
