"""From a table of results to the schema of its model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from agent.chemistry.structures import canonical
from agent.conditions import SET_JOINER
from agent.drafting import DraftFactor, Survey, headings
from agent.drafting.columns import NOTHING, read_column
from agent.drafting.factors import factor_of
from agent.drafting.survey import UNVARIED
from agent.models.levels import members_of, structure_named
from agent.models.reactions import is_reaction, reaction_inputs, read_reactions
from agent.models.schema import UNKNOWN, Input, Schema
from agent.tables import Table

MAX_NUMBERS = 256
MAX_INPUTS = 100


def reaction_column(table: Table, ignore: Sequence[str]) -> int | None:
    """The first column that holds reaction SMILES."""
    ignored = {table.require(name) for name in ignore}
    sample = table.rows[:: 1 + len(table.rows) // 100]
    for column in range(len(table.header)):
        if column not in ignored and 2 * sum(is_reaction(r[column]) for r in sample) > len(sample):
            return column
    return None


def describe(
    table: Table, found: Survey, reaction: int | None, substrates: Sequence[str] = ()
) -> Schema:
    """The schema of the surveyed columns. `substrates` names those that react."""
    inputs = [_input(table, factor) for factor in found.factors]
    # Columns of structures say more than the reaction does: they give each molecule's role.
    if reaction is not None and not any(one.structures and one.substrate for one in inputs):
        inputs = reaction_inputs(read_reactions(table, reaction)) + inputs
    if not inputs:
        raise table.error("has no column that looks like a varied factor; name one with --factor")
    if len(inputs) > MAX_INPUTS:
        raise table.error(
            f"has {len(inputs)} factors, and the limit is {MAX_INPUTS}; give --ignore for some"
        )
    inputs += _unvaried(table, found, inputs)
    if len({one.name for one in inputs}) < len(inputs):
        raise table.error("has two different columns with one heading; rename one")
    if substrates:
        inputs = _with_substrates(table, inputs, substrates)
    return Schema(
        inputs=tuple(inputs),
        reaction=None if reaction is None else table.header[reaction],
        product=_product(table, found) if reaction is None else None,
    )


def _input(table: Table, factor: DraftFactor) -> Input:
    name, head = factor.name, factor.columns[0]
    if factor.kind == "values":
        numbers = factor.table["values"]
        if binned := len(numbers) > MAX_NUMBERS:
            numbers = np.quantile(
                numbers, np.linspace(0, 1, MAX_NUMBERS), method="nearest"
            ).tolist()
        levels = (*numbers, *[UNKNOWN] * (None in factor.levels))
        unit = factor.table.get("unit", "")
        return Input(name=name, kind="values", levels=levels, column=head, unit=unit, binned=binned)
    written = (c for c in factor.columns if read_column(table, table.require(c)).kind == "smiles")
    structures = next(written, None) if factor.kind == "substances" else None
    known: dict[str, str | None] = dict(factor.table.get("substances", {}))
    choose = None
    if not known:
        labels = factor.table["labels"]
        if any(SET_JOINER in label for label in labels):
            sets = [members_of(label) for label in labels]
            labels = sorted({member for members in sets for member in members})
            choose = (min(map(len, sets)), max(map(len, sets)))
        known = {label: structure_named(label) if choose else None for label in labels}
    substances = None not in known.values() and len(set(known.values())) == len(known)
    pairs = sorted((canonical(s or "") if substances else "", label) for label, s in known.items())
    return Input(
        name=name,
        kind="substances" if substances else "labels",
        levels=tuple(label for _, label in pairs),
        smiles=tuple(smiles for smiles, _ in pairs if substances),
        column=None if head == structures else head,
        structures=structures,
        choose=choose,
        substrate=any(map(headings.is_substrate, factor.columns)),
    )


def _unvaried(table: Table, found: Survey, varied: Sequence[Input]) -> Iterator[Input]:
    """The columns with one level. A substance among them is still part of the reaction."""
    names = {one.name for one in varied}
    for index, heading in enumerate(table.header):
        if found.left_out.get(heading) == UNVARIED and table.header.count(heading) == 1:
            column = read_column(table, index)
            if not column.faults and column.values[0] not in (None, "", NOTHING):
                one = _input(table, factor_of([column]))
                if one.name not in names:
                    names.add(one.name)
                    yield one.model_copy(update={"modelled": one.structures is not None})


def _with_substrates(table: Table, inputs: Sequence[Input], names: Sequence[str]) -> list[Input]:
    chosen = {table.header[table.require(name)] for name in names}
    if strays := chosen - {heading for one in inputs for heading in (one.column, one.structures)}:
        raise table.error(f"{min(strays)!r} is no factor, so it is no substrate; add --factor")
    return [
        one if one.side else one.model_copy(update={"substrate": bool(chosen & own)})
        for one in inputs
        for own in [{one.column, one.structures}]
    ]


def _product(table: Table, found: Survey) -> str | None:
    """The heading of the products' SMILES, if every row has one."""
    for index, heading in enumerate(table.header):
        if heading in found.left_out and headings.stem(heading) in ("product", "products", "prod"):
            with suppress(ValueError):
                if all(canonical(text) for text in set(table.column(index))):
                    return heading
    return None
