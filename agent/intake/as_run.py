"""The levels that a file gives beside its wells, compared with what a plate planned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.conditions import Condition, Level, level_text
from agent.intake.entries import Block, Entry
from agent.intake.levels import LevelReader
from agent.plates import Plate
from agent.spec import Spec
from agent.tables.numbers import is_date

_BECOMES_A_DATE = re.compile(
    r"\d+[-/. ]\w+([-/.]\d+)?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W?\d+", re.I
)


@dataclass
class Comparison:
    """`run` holds, by row, each condition that is not the planned one.

    `swapped` describes each reagent that differs, and `faults` each cell that is no level.
    """

    run: dict[int, Condition] = field(default_factory=dict)
    swapped: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def exact(self) -> bool:
        return not self.run and not self.faults


def compare(block: Block, entries: Sequence[Entry], plate: Plate, spec: Spec) -> Comparison:
    """An empty cell says nothing, and neither does a name that a spreadsheet made a date of."""
    table, found = block.table, Comparison()
    planned = {well.name: well.condition for well in plate.wells}
    for name, column in block.factors.items():
        # The plate's own spec knows the levels that were retired or renamed since.
        factors = [s.factors[name] for s in (plate.spec, spec) if name in s.factors]
        mark = table.column_mark(column) if factors[0].numeric else "."
        readers = [LevelReader(name, factor, mark) for factor in factors]
        for entry in entries:
            text, plan = table.rows[entry.row][column], planned.get(entry.position, {}).get(name)
            if not text or plan is None or text == level_text(plan):
                continue
            if isinstance(plan, str) and is_date(text) and _BECOMES_A_DATE.fullmatch(plan):
                continue
            place = table.place(entry.row, column)
            try:
                level = _read(readers, text)
            except ValueError as error:
                if not _could_be(readers[0], text, plan):
                    found.faults.append(f"{place}: {error}")
                continue
            if level != plan:
                condition = found.run.get(entry.row, planned[entry.position])
                found.run[entry.row] = {**condition, name: level}
                if not isinstance(level, float):
                    found.swapped.append(
                        f"{place}: has {text}, but {entry.position} of plate {plate.number} "
                        f"has {level_text(plan) or 'none'}"
                    )
    return found


def _read(readers: Sequence[LevelReader], text: str) -> Level:
    try:
        return readers[0].read(text)
    except ValueError:
        return readers[-1].read(text)


def _could_be(reader: LevelReader, text: str, plan: Level) -> bool:
    return isinstance(plan, str) and plan in reader.matches(text)
