"""The levels that a file gives beside its wells, compared with what a plate planned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from platewise_agent.core.conditions import Condition, Level, is_close_to_plan, level_text
from platewise_agent.domain.plates import Plate
from platewise_agent.intake.entries import Block, Entry
from platewise_agent.intake.levels import LevelReader, level_cells
from platewise_agent.spec import Spec
from platewise_agent.tables.numbers import is_date

_BECOMES_A_DATE = re.compile(
    r"\d+[-/. ]\w+([-/.]\d+)?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W?\d+", re.I
)


@dataclass
class Comparison:
    """`run` holds, by row, each condition that is not the planned one.

    `swapped` describes each reagent that differs, and `faults` each cell that is no level.
    `moved` holds the rows with another listed number for a factor that is set well by well.
    """

    run: dict[int, Condition] = field(default_factory=dict)
    swapped: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    moved: set[int] = field(default_factory=set)

    @property
    def exact(self) -> bool:
        return not self.run and not self.faults


def compare(block: Block, entries: Sequence[Entry], plate: Plate, spec: Spec) -> Comparison:
    """An empty cell says nothing, and neither does a name that a spreadsheet made a date of."""
    table, found = block.table, Comparison()
    conditions = {well.name: well.condition for well in plate.wells}
    wells = {entry.row: entry.position for entry in entries if entry.position in conditions}
    for name, columns in block.factors.items():
        # Today's spec knows the new names, and the plate's own the levels retired since.
        factors = [s.factors[name] for s in (spec, plate.spec) if name in s.factors]
        listed = set(factors[0].levels if factors[0].numeric and spec.scope(name) == "well" else ())
        for column, cells in level_cells(table, columns, list(wells)):
            mark = table.column_mark(column) if factors[0].numeric else "."
            readers = [LevelReader(name, factor, mark) for factor in factors]
            for row, text in cells.items():
                planned = conditions[wells[row]]
                try:
                    level = _other_level(readers, text, planned.get(name))
                except ValueError as error:
                    found.faults.append(f"{table.place(row, column)}: {error}")
                    continue
                if level is None:
                    continue
                found.run[row] = {**found.run.get(row, planned), name: level}
                if level in listed and not is_close_to_plan(planned[name], level):
                    found.moved.add(row)
                if not isinstance(level, float):
                    found.swapped.append(
                        f"{table.place(row, column)}: has {text}, but {wells[row]} of plate "
                        f"{plate.number} has {level_text(planned[name]) or 'none'}"
                    )
    return found


def _other_level(readers: Sequence[LevelReader], text: str, plan: Level | None) -> Level | None:
    """The level in a cell, or None if it agrees with the plan."""
    if not text or plan is None or text == level_text(plan):
        return None
    if isinstance(plan, str) and (
        any(plan in reader.matches(text) for reader in readers)
        or (is_date(text) and _BECOMES_A_DATE.fullmatch(plan))
    ):
        return None
    try:
        level = readers[0].read(text)
    except ValueError:
        level = readers[-1].read(text)
    return None if level == plan else level
