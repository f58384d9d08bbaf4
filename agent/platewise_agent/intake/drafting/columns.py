"""What a column's cells say about it: structures, numbers or labels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from platewise_agent.chemistry.names import identity, looks_like_smiles, smiles_or_name
from platewise_agent.chemistry.reagents import means_nothing
from platewise_agent.core.conditions import SET_JOINER, snap
from platewise_agent.core.questions import Answer, as_options
from platewise_agent.core.units import same_unit
from platewise_agent.intake.columns import unit_fault
from platewise_agent.intake.drafting import vocabulary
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

    @property
    def agreement(self) -> float:
        """The chance that two rows hold the same value."""
        return sum((n / len(self.cells)) ** 2 for n in Counter(self.values).values())

    def follows(self, other: "Column") -> bool:
        """Whether knowing `other` in a row is enough to know this."""
        seen: dict[object, object] = {}
        pairs = zip(other.values, self.values, strict=True)
        return all(seen.setdefault(theirs, ours) == ours for theirs, ours in pairs)

    def completed_from(self, other: "Column") -> "Column":
        """With each empty cell as in the other rows that agree in `other`, if those are alike."""
        if "" not in self.cells:
            return self
        known: dict[object, set[str]] = defaultdict(set)
        for theirs, text in zip(other.values, self.cells, strict=True):
            if text and theirs not in (None, "", NOTHING):
                known[theirs].add(text)
        if any(len({self.meaning.get(x, x) for x in texts}) > 1 for texts in known.values()):
            return self
        pairs = zip(other.values, self.cells, strict=True)
        cells = tuple(text or min(known[theirs], default="") for theirs, text in pairs)
        return replace(self, cells=cells, remark=self.remark if "" in cells else "")

    def as_numbers(self) -> "Column":
        """Codes such as `12` as the numbers that they look like."""
        if self.kind != "labels":
            return self
        meaning = {text: float(text) if text.isdecimal() else None for text in set(self.cells)}
        return replace(self, kind="numbers", meaning=meaning)

    def is_absent(self, row: int) -> bool:
        return is_absent(self.cells[row])


def read_column(table: Table, index: int) -> Column:
    """A column as the first kind that fits its cells."""
    heading, cells = table.header[index], table.column(index)
    texts = list(dict.fromkeys(cells))
    compounds = vocabulary.names_compounds(heading) and all(
        x.isdigit() for x in texts if not is_absent(x)
    )
    if compounds and any(map(str.isdigit, texts)):
        remark = f"The numbers under {heading} are read as names of compounds."
        return Column(index, heading, cells, "labels", _labels(texts), remark=remark)
    if not vocabulary.is_structure(heading) and (numbers := _numbers(table, index, texts)):
        room = next(filter(is_room_temperature, texts), "")
        remark = room and f"{room!r} in {heading} is read as {ROOM_TEMPERATURE:g} °C."
        return Column(index, heading, cells, "numbers", *numbers, remark=remark)
    given = [text for text in texts if not is_absent(text)]
    if vocabulary.is_structure(heading) or any(map(looks_like_smiles, given)):
        smiles, faults = _structures(table, index, given)
        if vocabulary.is_structure(heading) or (len(smiles) >= MOSTLY * len(given) > 0):
            meaning = {text: "" for text in texts if is_absent(text)} | smiles
            if vocabulary.is_structure(heading) or not faults or len(smiles) >= 8:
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
    if vocabulary.is_code(heading) or ("" in units and unit_fault(heading, "", max(units))):
        return None
    return numbers, max(units) or split_unit(heading)[1], tuple(faults)


def _structures(table: Table, index: int, texts: list[str]) -> tuple[dict, tuple[str, ...]]:
    from platewise_agent.chemistry.structures import canonical

    named = vocabulary.is_structure(table.header[index])
    smiles, errors = {}, {}
    for text in texts:
        try:
            smiles[text] = smiles_or_name(text) if named else canonical(text)
        except ValueError as error:
            errors[text] = error
    cells, ignore = table.column(index), as_options([Answer("", "ignore", table.header[index])])
    rows = {cells[row]: row for row in reversed(range(len(cells))) if cells[row] in errors}
    return smiles, tuple(
        f"{table.place(rows[t], index)}: {e}; correct it, or {ignore}" for t, e in errors.items()
    )


def _labels(texts: list[str]) -> dict[str, str]:
    """One spelling, the first, for `THF` and `thf`, `TEA` and `Et3N`, or `a + b` and `B + A`.

    Case still tells `CO` from `Co`.
    """
    spellings: defaultdict[object, list[str]] = defaultdict(list)
    sets: dict[frozenset[str], str] = {}

    def first(name: str) -> str:
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        alike = spellings[name if len(name) <= 2 else identity(name) or plain]
        alike.append(name)
        return next(one for one in alike if identity(name) or not _two_structures(one, name))

    labels = {}
    for text in sorted(texts, key=lambda text: not text):
        members = [*map(first, (" ".join(text.split()) or NOTHING).split(SET_JOINER))]
        labels[text] = sets.setdefault(frozenset(members), SET_JOINER.join(dict.fromkeys(members)))
    return labels


def _two_structures(one: str, other: str) -> bool:
    """Whether case is all that tells two molecules apart, as it does benzene and cyclohexane."""
    from platewise_agent.chemistry.structures import canonical

    with suppress(ValueError):
        return one != other and canonical(one) != canonical(other)
    return False
