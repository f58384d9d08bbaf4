"""A table's rows as cases, by a model's schema. Training and predicting both read this way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from platewise_agent.chemistry.names import smiles_or_name
from platewise_agent.core.errors import nearest
from platewise_agent.core.units import same_unit
from platewise_agent.intake.drafting.columns import is_absent, read_number
from platewise_agent.models.levels import Levels
from platewise_agent.models.protocol import Cases
from platewise_agent.models.reactions import Reaction, Sorter, read_reactions
from platewise_agent.models.schema import Schema
from platewise_agent.space import EMPTY
from platewise_agent.tables import Table, split_unit

Held = Sequence[tuple[int, ...]]
"""For each row, the levels that it holds of one factor, in falling order."""

OPEN = (EMPTY,)

Meaning = TypeVar("Meaning")


@dataclass(frozen=True, eq=False)
class ReadCases:
    """`unseen` names, for each row, the levels that training did not have.

    `free`, of shape (rows, factors), marks the factors that a row leaves open.
    """

    cases: Cases
    unseen: list[str]
    free: np.ndarray


def read_cases(schema: Schema, table: Table, partial: bool = False) -> ReadCases:
    """Refused with every fault at once. A `partial` table may leave factors open."""
    levels = [Levels(one) for one in schema.inputs]
    faults: list[str] = []
    held = {
        one.known.name: _from_columns(one, table, faults, partial)
        for one in levels
        if not one.known.side
    }
    products = reactions = None
    if schema.product and (column := table.find(schema.product)) is not None:
        products = tuple(_cells(table, column, _structure, faults))
    if faults:
        raise table.error(faults)
    sided = [one for one in levels if one.known.side]
    if schema.reaction and ((sided and not partial) or table.find(schema.reaction[0]) is not None):
        for heading in filter(None, schema.reaction[1:2] if sided and not partial else ()):
            table.require(heading)  # or the reagents would be taken to be absent
        reactions, parsed = read_reactions(table, schema.reaction)
        products = tuple(one.product for one in parsed)
        held |= _from_reactions(sided, parsed, partial)
    elif sided:
        raise table.error(f"does not state the {schema.reaction[0]}; give the substrates there")
    ordered = [held[one.known.name] for one in levels]
    return _assembled(schema, levels, ordered, products, reactions)


def _assembled(
    schema: Schema,
    levels: Sequence[Levels],
    held: Sequence[Held],
    products: tuple[str, ...] | None,
    reactions: tuple[str, ...] | None,
) -> ReadCases:
    """The cases, given what each row holds of each of the schema's inputs."""
    parts, flags, free = [], [], []
    for one, rows in zip(levels, held, strict=True):
        codes = {members: code for code, members in enumerate(set(rows))}
        fewest, most = one.known.choose or (1, 1)
        said = {members: list(filter(None, map(one.flag, members))) for members in codes}
        for members in codes:
            if members != OPEN and not said[members] and not fewest <= len(members) <= most:
                said[members] = [f"{one.known.name}: a set of {len(members)}"]
        if any(said.values()):
            flags.append([said[members] for members in rows])
        if one.known.modelled:
            width = max(most, *map(len, codes))
            padded = np.array([members + (EMPTY,) * (width - len(members)) for members in codes])
            free.append([members == OPEN for members in rows])
            parts.append(padded[[codes[members] for members in rows]])
    new = [one.new for one in levels if one.known.modelled]
    space = schema.space(new, [part.shape[1] for part in parts])
    cases = Cases(space, np.hstack(parts), schema.substrates, products, reactions)
    unseen = ["; ".join(text for said in row for text in said) for row in zip(*flags, strict=True)]
    return ReadCases(cases, unseen or [""] * len(cases), np.array(free).T)


def _from_reactions(
    levels: Sequence[Levels], reactions: Sequence[Reaction], partial: bool
) -> dict[str, Held]:
    """By name, what the reactions hold of the factors that come out of reaction SMILES."""
    if not levels:
        return {}
    sorter = Sorter([one.known for one in levels])
    rows = {
        reaction: [
            _of_molecules(one, held) if held or not partial else OPEN
            for one, held in zip(levels, sorter(reaction), strict=True)
        ]
        for reaction in dict.fromkeys(reactions)
    }
    columns = zip(*(rows[reaction] for reaction in reactions), strict=True)
    return {one.known.name: column for one, column in zip(levels, columns, strict=True)}


def _of_molecules(levels: Levels, molecules: list[str]) -> tuple[int, ...]:
    filled = molecules or [""] * (not levels.known.choose)
    return tuple(sorted(map(levels.of_smiles, filled), reverse=True))


def _from_columns(levels: Levels, table: Table, faults: list[str], partial: bool) -> Held:
    known = levels.known
    if known.structures and (column := table.find(known.structures)) is not None:
        return _from_structures(levels, table, column, faults)
    if (column := table.find(*filter(None, [known.column, known.name]))) is None:
        if len(known.levels) > 1 or known.choose:
            if partial:
                return [OPEN] * len(table.rows)
            heading = known.column or str(known.structures)
            remedy = nearest(heading, filter(None, table.header))
            faults.append(f"has no column {heading!r}, which the model needs; {remedy}")
        return [(0,)] * len(table.rows)
    if known.kind != "values":
        return _cells(table, column, levels.of_names, faults)
    mark, unit = table.column_mark(column), split_unit(table.header[column])[1]
    return _cells(table, column, lambda text: _numbered(levels, text, mark, unit), faults)


def _from_structures(levels: Levels, table: Table, column: int, faults: list[str]) -> Held:
    """The level of each SMILES, or where a row has none, that of its name."""
    if not levels.known.column or (names := table.find(levels.known.column)) is None:
        return _cells(table, column, lambda text: _written(levels, text), faults)
    bare = np.array([is_absent(text) for text in table.column(column)], dtype=bool)
    with_names, with_smiles = (table.only(np.flatnonzero(x).tolist()) for x in (bare, ~bare))
    named = iter(_cells(with_names, names, levels.of_names, faults))
    written = iter(_cells(with_smiles, column, lambda text: _written(levels, text), faults))
    return [] if faults else [next(named if by_name else written) for by_name in bare]


def _written(levels: Levels, text: str) -> tuple[int, ...]:
    """The level of a SMILES, or else of a built-in reagent."""
    return (levels.of_smiles(_structure(text)),)


def _numbered(levels: Levels, text: str, mark: str, unit: str) -> tuple[int, ...]:
    """The level of a number, whose column may state a `unit`."""
    number, own_unit = read_number(text, mark)
    if not same_unit(levels.known.unit, own_unit or unit):
        remedy = f"convert it, or if the two are the same, write {levels.known.unit}"
        raise ValueError(
            f"is in {own_unit or unit}; the model needs it in {levels.known.unit}, so {remedy}"
        )
    return (levels.of_number(number),)


def _structure(text: str) -> str:
    try:
        return "" if is_absent(text) else smiles_or_name(text)
    except ValueError as error:
        raise ValueError(f"{error}; correct it") from None


def _cells(
    table: Table, column: int, read: Callable[[str], Meaning], faults: list[str]
) -> list[Meaning]:
    """What `read` makes of each cell. A cell that it refuses adds a fault."""
    cells, meaning, wrong = table.column(column), {}, {}
    for text in dict.fromkeys(cells):
        try:
            meaning[text] = read(text)
        except ValueError as error:
            wrong[text] = error
    faults += (f"{table.place(r, column)}: {wrong[t]}" for r, t in enumerate(cells) if t in wrong)
    return [] if wrong else [meaning[text] for text in cells]
