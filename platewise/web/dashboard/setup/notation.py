"""How a value of the campaign file is written in a field, and read back."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from platewise_agent.chemistry.names import smiles_of
from platewise_agent.core.conditions import level_text
from platewise_agent.spec.reagent_list import NAME_HEADINGS
from platewise_agent.tables import read_bytes, read_table, table_bytes
from platewise_agent.tables.numbers import parse_number

_PAIR = re.compile(r"\t+| = ")  # a SMILES may hold "=", but no space
_LIMIT = re.compile(r"(above|below) (\S+)")


class Notation(NamedTuple):
    """`read` raises a ValueError with the remedy. One of `lines` needs a box of several."""

    show: Callable[[Any], str]
    read: Callable[[str], Any]
    lines: bool = False


class Pasted(NamedTuple):
    """A table that is to become a file of the campaign. So no form ever gives a path."""

    stem: str
    data: bytes


def _scalar(value: Any) -> str:
    if isinstance(value, list | dict):
        raise TypeError(value)
    return value if isinstance(value, str) else level_text(value)


def _number(text: str) -> float:
    value = parse_number(text, "" if "," in text else ".")
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def _level(text: str) -> float | str:
    """A number, if it is written as one plainly. `0012` is a name."""
    return _number(text) if re.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?", text) else text


def _numbers(text: str) -> list[float]:
    parts = [part for part in re.split(r",\s|[;\s]", text.strip(", ")) if part]
    if len(parts) == 1 and "," in text:
        raise ValueError("put a space between the numbers, as in 60, 80, 100")
    return list(map(_number, parts))


def _range(text: str) -> list[float]:
    if len(ends := _numbers(re.sub(r"\bto\b|–|(?<=\d)-", " ", text))) != 2:
        raise ValueError("give the lowest and the highest, as in 1 to 3")
    return ends


def _names(text: str) -> list[str]:
    """A comma without a space is part of a name, as in 1,4-dioxane."""
    return [name.strip() for name in re.split(r",\s", text.strip(", ")) if name.strip()]


def _joined(joint: str) -> Callable[[Any], str]:
    return lambda value: joint.join(map(_scalar, value if isinstance(value, list) else [value]))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in re.split(r"[\n\t]", text) if line.strip()]


def _rows(text: str) -> Iterator[list[str]]:
    lines = (line.strip() for line in text.split("\n"))
    return ([cell.strip() for cell in _PAIR.split(line)] for line in lines if line)


def _pairs(text: str) -> dict[str, str]:
    rows = list(_rows(text))
    if wrong := [row[0] for row in rows if len(row) != 2]:
        raise ValueError(f"{wrong[0]!r}: write each line as two parts, with ' = ' between them")
    if len(dict(rows)) < len(rows):
        raise ValueError("two lines start with the same name; change one")
    return dict(rows)


def _show_pairs(pairs: dict) -> str:
    return "\n".join(f"{name} = {_scalar(value)}" for name, value in pairs.items())


def _table(stem: str, text: str) -> Pasted:
    table = read_bytes(text.encode(errors="replace"), "the pasted table")
    return Pasted(stem, table_bytes(pd.DataFrame(list(table.rows), columns=list(table.header))))


def _show_table(file: Path) -> str:
    table = read_table(file, expect=("name", "smiles", "well"))
    return "\n".join("\t".join(row) for row in (table.header, *table.rows))


def _reagents(text: str) -> list[str | dict[str, str]] | Pasted:
    """Names, each perhaps with a SMILES. With a row of headings it is a reagent list."""
    rows = list(_rows(text))
    if any(cell.casefold() in NAME_HEADINGS for cell in rows[0]):
        return _table("reagents", text)
    if any(len(row) > 2 for row in rows):
        raise ValueError("has more than a name and a SMILES; paste the row of headings too")
    for name in (row[0] for row in rows if len(row) == 1):
        try:
            smiles_of(name)
        except ValueError as error:
            raise ValueError(f"{error}, as in: {name} = CCO") from None
    return [row[0] if len(row) == 1 else {row[0]: row[1]} for row in rows]


def _show_reagents(value: Any) -> str:
    if isinstance(value, Path):
        return _show_table(value)
    items = value if isinstance(value, list) else [value]
    return "\n".join(_show_pairs(x) if isinstance(x, dict) else _scalar(x) for x in items)


def _clause(text: str) -> dict[str, float] | list[float | str]:
    """Some levels, or `above 60, below 80`."""
    limits = {side: _number(number.rstrip(",")) for side, number in _LIMIT.findall(text)}
    return limits or list(map(_level, _names(text)))


def _show_clause(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{side} {_scalar(number)}" for side, number in value.items())
    return _joined(", ")(value)


def _rule(text: str) -> dict[str, Any]:
    rule: dict[str, Any] = {}
    for clause in filter(str.strip, text.split(";")):
        name, colon, levels = (part.strip() for part in clause.partition(":"))
        if not colon or name in rule:
            raise ValueError("name each factor once, as in solvent: THF; temperature: above 66")
        rule[name] = _clause(levels)
    return rule


def _show_rule(rule: dict) -> str:
    return "; ".join(f"{name}: {_show_clause(value)}" for name, value in rule.items())


TEXT = Notation(_scalar, str)
NUMBER = Notation(_scalar, _number)
LEVEL = Notation(_scalar, _level)
NUMBERS = Notation(_joined(", "), _numbers)
RANGE = Notation(_joined(" to "), _range)
NAMES = Notation(_joined(", "), _names)
CLAUSE = Notation(_show_clause, _clause)
LINES = Notation(_joined("\n"), _lines, lines=True)
PAIRS = Notation(_show_pairs, _pairs, lines=True)
REAGENTS = Notation(_show_reagents, _reagents, lines=True)
KIT = Notation(_show_table, lambda text: _table("kit", text), lines=True)
MAP = Notation(_show_table, lambda text: _table("map", text), lines=True)
RULE = Notation(_show_rule, _rule)
