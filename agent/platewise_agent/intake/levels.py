"""Levels and conditions from the cells of a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from platewise_agent.chemistry.names import identity, smiles_or_name
from platewise_agent.core.conditions import SET_JOINER, Condition, Level, level_text, snap
from platewise_agent.core.errors import FAULTS_SHOWN, nearest
from platewise_agent.core.questions import Answer, as_options
from platewise_agent.core.units import known_unit
from platewise_agent.intake.columns import FactorColumns, factor_columns
from platewise_agent.spec import FactorSpec, Spec
from platewise_agent.spec.mixtures import mixture_name, mixture_parts
from platewise_agent.spec.section import MAX_NAME_LENGTH
from platewise_agent.tables import Table, TableSource, parse_number, read_table
from platewise_agent.tables.numbers import is_date

_NOTHING = ("", "none", "na", "n/a", "nan", "null", "-")
_AMOUNT = re.compile(r"(.*\d)(\D+)")
_ROOM = re.compile(r"r\.? ?t\.?|(room|ambient)( temp(\.|erature)?)?", re.I)


def is_room_temperature(text: str) -> bool:
    return _ROOM.fullmatch(text) is not None


def read_conditions(source: TableSource, spec: Spec) -> list[Condition]:
    """The condition in each row, refused with every fault at once."""
    table = read_table(source, expect=[*spec.factors, *spec.results.columns.values()])
    columns = factor_columns(table, spec, spec.results)
    return conditions_in(table, spec, columns, range(len(table.rows)))


def conditions_in(
    table: Table, spec: Spec, columns: FactorColumns, rows: Sequence[int], skippable: bool = False
) -> list[Condition]:
    """The conditions in some rows. A factor with a single level needs no column.

    Rows are `skippable` where `--ignore` passes over those of a reagent.
    """
    faults: list[tuple[int, str]] = []
    levels: list[list] = []
    for name, factor in spec.factors.items():
        found: dict[int, Level | None] = {}
        if name not in columns and (len(factor.levels) > 1 or factor.choose):
            remedy = f"add one, or give --column {name}=HEADING"
            faults.append((-1, f"has no column for the factor {name!r}; {remedy}"))
        for column, cells in level_cells(table, columns.get(name, ()), rows):
            reader = LevelReader(name, factor, table.column_mark(column) if factor.numeric else ".")
            known, wrong = reader.read_all(cells.values())
            if skippable and not factor.numeric:
                skip = {x: as_options([Answer("", "ignore", x)]) for x in wrong if x}
                wrong |= {x: f"{wrong[x]}; to leave its rows out, {how}" for x, how in skip.items()}
            faults += [
                (row, f"{table.place(row, column)}: {wrong[text]}")
                for row, text in cells.items()
                if text in wrong
            ]
            found |= {row: known.get(text) for row, text in cells.items()}
        only = factor.levels[0]
        levels.append([found.get(row, only) for row in rows])
    if faults:
        raise table.error(fault for _, fault in sorted(faults))
    return [dict(zip(spec.factors, row, strict=True)) for row in zip(*levels, strict=True)]


def level_cells(
    table: Table, columns: Sequence[int], rows: Sequence[int]
) -> Iterator[tuple[int, dict[int, str]]]:
    """Each of a factor's columns, with the text by row of the cells that count in it."""
    for column in columns:
        cells = {row: table.rows[row][column] for row in rows}
        if column != columns[-1]:
            rows = [row for row, text in cells.items() if not text]
            cells = {row: text for row, text in cells.items() if text}
        yield column, cells


class LevelReader:
    """Reads one factor's levels from text. `mark` is the decimal mark of a numeric one."""

    def __init__(self, name: str, factor: FactorSpec, mark: str = ".") -> None:
        self._name, self._factor, self._mark = name, factor, mark
        named = factor.names if factor.mix else factor.listed
        self._names = [level_text(x) for x in (*named, *factor.levels[len(factor.listed) :])]
        self._exact = set(self._names)
        self._indexes: dict[Callable, dict] = {}
        self._advised = 0

    def read_all(self, cells: Iterable[str]) -> tuple[dict[str, Level], dict[str, str]]:
        """By text: the level of each cell that has one, and the fault of each that has not."""
        known, wrong = {}, {}
        for text in dict.fromkeys(cells):
            try:
                known[text] = self.read(text)
            except ValueError as error:
                wrong[text] = str(error)
        if isinstance(blank := known.get(""), str) and list(known.values()).count(blank) > 1:
            wrong[""] = f"is empty, which could mean {blank} or the same as above; fill it in"
        return known, wrong

    def read(self, text: str) -> Level:
        """The level, or a ValueError with the remedy."""
        if self._factor.numeric:
            return self._number(text)
        if self._factor.mix and not self.matches(text):
            written = re.sub(r"(?<=\d),(?=\d+(?:\s*[:)]|$))", ".", text[:MAX_NAME_LENGTH])
            return mixture_name(mixture_parts(written, self._level))
        return self._set(text) if self._factor.choose else self._level(text)

    def _number(self, text: str) -> float:
        """Any number near enough to the levels to be a real setting and not a slip of the hand."""
        factor = self._factor
        if not text:
            raise ValueError(f"is empty; give the {self._name}")
        unit = known_unit(factor.unit)
        if is_room_temperature(text) and (unit == "°C" or "temp" in self._name.casefold()):
            return self._room_temperature(text)
        amount = _AMOUNT.fullmatch(text[:MAX_NAME_LENGTH])
        if unit and amount and known_unit(amount[2]) == unit:
            text = amount[1]
        number = snap(parse_number(text.removesuffix(factor.unit), self._mark))
        least, most = self._span
        reach = max(most - least, abs(least), abs(most))
        low, high = least - reach, most + reach
        if "C" in factor.unit or "temp" in self._name.casefold():
            low, high = min(low, least - 60), max(high, most + 60)
        elif least >= 0:
            low = 0
        if not low <= number <= high:
            raise ValueError(
                f"{number:g} is far from the levels of {self._name} ({least:g} to {most:g}); "
                "correct it, or widen the factor in campaign.toml"
            )
        return number

    def _room_temperature(self, text: str) -> float:
        near = [number for number in map(float, self._factor.levels) if 18 <= number <= 27]
        if len(near) != 1:
            raise ValueError(f"{text!r} fits no one level of {self._name}; write the degrees")
        return near[0]

    @cached_property
    def _span(self) -> tuple[float, float]:
        numbers = [float(level) for level in self._factor.levels]
        return min(numbers), max(numbers)

    def _set(self, text: str) -> tuple[str, ...]:
        assert self._factor.choose is not None
        if not text or (text.casefold() in _NOTHING and not self.matches(text)):
            parts = []
        elif re.search(r"\s\+\s", text):
            parts = re.split(r"\s\+\s", text)
        else:  # a plus inside brackets is a charge, or a sense of rotation
            parts = [text] if self.matches(text) else re.split(r"\+(?![^(\[]{0,3}[)\]])", text)
        members = tuple(sorted({self._level(part.strip()) for part in parts}))
        fewest, most = self._factor.choose
        if len(members) < len(parts):
            raise ValueError(f"{text!r} names a level twice; keep one")
        if not fewest <= len(members) <= most:
            raise ValueError(
                f"{text!r} has {len(members)} levels, and {self._name} takes {fewest} to {most}; "
                "correct it, or change choose in campaign.toml"
            )
        return members

    def _level(self, text: str) -> str:
        found = self.matches(text)
        if len(found) == 1:
            return found[0]
        if found:
            raise ValueError(f"{text!r} could be {' or '.join(found)}; write the name exactly")
        if not text:
            raise ValueError(f"is empty; give the {self._name}")
        if is_date(text):
            raise ValueError(
                f"{text!r} is a date, which a spreadsheet may have made of a name; "
                "format the column as text and type it again"
            )
        self._advised += 1  # the search for a near name is slow, and only so many are shown
        hint = f" ({nearest(text, self._names)})" if self._advised <= FAULTS_SHOWN else ""
        raise ValueError(
            f"{text[:200]!r} is not a level of {self._name}{hint}; "
            "correct it, or add it to campaign.toml"
        )

    def matches(self, text: str) -> list[str]:
        """The levels that fit, by the strictest comparison under which any does."""
        if text in self._exact:
            return [text]
        if text in self._factor.renamed:
            return [self._factor.renamed[text]]
        for key, texts in (
            (_folded, self._names),
            (_squeezed, self._names),
            (_as_number, self._names),  # a spreadsheet makes 12 of 0012
            (_as_nothing, self._names),  # and pandas makes an empty cell of None or NA
            (identity, self._names),
            (_as_set, self._names),
            (_structure, self._smiles),
        ):
            if key not in self._indexes:
                self._indexes[key] = defaultdict(list)
                for name, written in zip(self._names, texts, strict=False):
                    self._indexes[key][key(written)].append(name)
                self._indexes[key].pop(None, None)
            if self._indexes[key] and (found := self._indexes[key].get(key(text))):
                return found
        return []

    @cached_property
    def _smiles(self) -> list[str]:
        return [substance.smiles for substance in (self._factor.substances or {}).values()]


def _folded(text: str) -> str | None:
    # In a SMILES, case is the difference between benzene and cyclohexane.
    is_smiles = re.search(r"[Cc]\d.*[Cc]\d|[=#@]", text) and _structure(text) is not None
    if is_smiles and identity(text) is None:
        return None
    return unicodedata.normalize("NFKC", text).casefold()


def _squeezed(text: str) -> str | None:
    folded = _folded(text)
    return folded and re.sub(r"[‐‑–−]", "-", "".join(folded.split())).replace("’", "'")


def _as_number(text: str) -> float | None:
    with suppress(ValueError):
        return parse_number(text, "")
    return None


def _as_set(text: str) -> frozenset | None:
    """Equal for `LiCl + water` and `H2O + licl`."""
    names = text.split(SET_JOINER) if SET_JOINER in text else ()
    return frozenset(identity(name) or _squeezed(name) or name for name in names) or None


def _as_nothing(text: str) -> bool | None:
    return text.casefold() in _NOTHING or None


def _structure(text: str) -> str | None:
    with suppress(ValueError):
        return "" if text.casefold() in _NOTHING else smiles_or_name(text)
    return None
