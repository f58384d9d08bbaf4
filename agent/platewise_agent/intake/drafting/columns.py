"""What a column's cells say about it: structures, numbers or labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from platewise_agent.chemistry.names import looks_like_smiles
from platewise_agent.chemistry.reagents import means_nothing
from platewise_agent.core.conditions import snap
from platewise_agent.core.units import same_unit
from platewise_agent.intake.columns import unit_fault
from platewise_agent.intake.drafting import headings
from platewise_agent.intake.levels import is_room_temperature
from platewise_agent.intake.values import is_missing
from platewise_agent.tables import Table, parse_number, split_unit

NOTHING = "None"
MOSTLY = 0.8
SEVERAL = 3
ROOM_TEMPERATURE = 25.0

_WITH_UNIT = re.compile(r"(.*\d)\s*(°\s?C|[CK%]|h|hrs?|min|s|m?M|eq\.?|equiv\.?|mol ?%|bar|nm)")
_DITTO = re.compile(r"""["“”„〃]|''|,,|-"-|ditto|idem|(same )?as above""", re.I)
_ONLY_IN_A_NAME = re.compile(r"(?![^\[]*\])[\s,ADEGJLMQRTUVWXYZad-kmqt-z]")


@dataclass(frozen=True)
class Column:
    """A column of the table. `meaning` maps each cell's text to its number, name or SMILES.

    A missing number is None. `faults` holds what is wrong with the cells that have no meaning.
    `remark` says what a user might not expect of how it was read.
    """

    index: int
    heading: str
    cells: tuple[str, ...]
    kind: Literal["smiles", "numbers", "labels"]
    meaning: Mapping[str, str | float | None]
    unit: str = ""
    faults: tuple[str, ...] = ()
    remark: str = ""

    @cached_property
    def values(self) -> tuple[str | float | None, ...]:
        return tuple(self.meaning.get(cell, cell) for cell in self.cells)

    @cached_property
    def distinct(self) -> int:
        return len(set(self.values))

    def follows(self, other: "Column") -> bool:
        """Whether knowing `other` in a row is enough to know this."""
        return len(set(zip(self.values, other.values, strict=True))) == other.distinct


def read_column(table: Table, index: int) -> Column:
    """A column as the first kind that fits its cells."""
    heading, cells = table.header[index], table.column(index)
    texts = list(dict.fromkeys(cells))
    if not headings.is_structure(heading) and (numbers := _numbers(table, index, texts)):
        room = next(filter(is_room_temperature, texts), "")
        remark = room and f"{room!r} in {heading} is read as {ROOM_TEMPERATURE:g} °C."
        return Column(index, heading, cells, "numbers", *numbers, remark=remark)
    given = [text for text in texts if not is_absent(text)]
    if headings.is_structure(heading) or any(map(looks_like_smiles, given)):
        smiles, faults = _structures(table, index, given)
        if headings.is_structure(heading) or (len(smiles) >= MOSTLY * len(given) > 0):
            meaning = {text: "" for text in texts if is_absent(text)} | smiles
            if headings.is_structure(heading) or not faults or len(smiles) >= 8:
                return Column(index, heading, cells, "smiles", meaning, faults=faults)
    faults = tuple(
        f"{table.place(cells.index(text), index)}: {text!r} is a ditto mark; write each one out"
        for text in filter(_DITTO.fullmatch, texts)
    )
    return Column(
        index, heading, cells, "labels", _labels(texts), "", faults, _remark(table, index)
    )


def with_names(columns: list[Column]) -> list[Column]:
    """Faulty columns of SMILES as labels, if several such cells are plainly names, not slips."""
    mixed = [column for column in columns if column.kind == "smiles" and column.faults]
    names = {text for column in mixed for text in column.cells if text not in column.meaning}
    if sum(_ONLY_IN_A_NAME.search(text) is not None for text in names) < SEVERAL:
        return columns
    tidy = {text: " ".join(text.split()) or NOTHING for column in mixed for text in column.cells}
    return [
        Column(c.index, c.heading, c.cells, "labels", tidy) if c in mixed else c for c in columns
    ]


def _remark(table: Table, index: int) -> str:
    heading, cells = table.header[index], table.column(index)
    units = {text: _unit_of(text) for text in set(cells) if not is_absent(text)}
    counts = Counter(units[cell] for cell in cells if units.get(cell) is not None)
    if counts.total() > len(cells) / 2:
        usual = counts.most_common(1)[0][0]
        words = [row for row, cell in enumerate(cells) if units.get(cell, usual) is None]
        if odd := words or [r for r, cell in enumerate(cells) if units.get(cell, usual) != usual]:
            return (
                f"{heading} is read as labels, not numbers, because {table.place(odd[0])} holds "
                f"{cells[odd[0]]!r}."
            )
    return f"An empty cell of {heading} is read as {NOTHING}." if "" in cells else ""


def _unit_of(text: str) -> str | None:
    """The unit after a number, which may be empty. None for a word."""
    with suppress(ValueError):
        return read_number(text, ".")[1]
    return None


def is_absent(text: str) -> bool:
    return means_nothing(text) or (is_missing(text) and not text.startswith("#"))


def read_number(text: str, mark: str) -> tuple[float | None, str]:
    """A setting, or None if it is missing, and the unit written after it."""
    if is_missing(text):
        return None, ""
    if is_room_temperature(text):
        return ROOM_TEMPERATURE, "°C"
    match = _WITH_UNIT.fullmatch(text)
    number = snap(parse_number(match[1] if match else text, mark))
    return number, match[2].replace(" ", "") if match else ""


def _numbers(
    table: Table, index: int, texts: list[str]
) -> tuple[dict[str, float | None], str, tuple[str, ...]] | None:
    """The number in each text, their common unit, and the ambiguous ones; None for labels."""
    heading = table.header[index]
    numbers: dict[str, float | None] = {t: None for t in texts if is_missing(t)}
    if any(re.match(r"#\d", text) for text in numbers):  # `#3` is a name, and `#REF!` a gap
        return None
    units, faults = set(), []
    for text in texts:
        if text in numbers:
            continue
        if re.match(r"0\d", text):  # `0012` is a name
            return None
        try:
            numbers[text], unit = read_number(text, table.column_mark(index))
            units.add(unit)
        except ValueError as error:
            with suppress(ValueError):
                parse_number(text)
                units.add("")
                faults.append(f"{table.place(table.column(index).index(text), index)}: {error}")
                continue
            return None
    if not same_unit(*units) or not units:
        return None
    if headings.is_code(heading) or ("" in units and unit_fault(heading, heading, max(units))):
        return None
    return numbers, max(units) or split_unit(heading)[1], tuple(faults)


def _structures(table: Table, index: int, texts: list[str]) -> tuple[dict, tuple[str, ...]]:
    from platewise_agent.chemistry.structures import canonical

    smiles, errors = {}, {}
    for text in texts:
        try:
            smiles[text] = canonical(text)
        except ValueError as error:
            errors[text] = error
    cells = table.column(index)
    rows = {cells[row]: row for row in reversed(range(len(cells))) if cells[row] in errors}
    return smiles, tuple(
        f"{table.place(rows[t], index)}: {e}; correct it" for t, e in errors.items()
    )


def _labels(texts: list[str]) -> dict[str, str]:
    """One spelling, the first, for `THF` and `thf`. Case still tells `CO` from `Co`."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    labels = {}
    for text in sorted(texts, key=lambda text: not text):
        name = " ".join(text.split()) or NOTHING
        alike = spellings[name.casefold() if len(name) > 2 else name]
        alike.append(name)
        labels[text] = next(one for one in alike if not _two_structures(one, name))
    return labels


def _two_structures(one: str, other: str) -> bool:
    """Whether case is all that tells two molecules apart, as it does benzene and cyclohexane."""
    from platewise_agent.chemistry.structures import canonical

    with suppress(ValueError):
        return one != other and canonical(one) != canonical(other)
    return False
