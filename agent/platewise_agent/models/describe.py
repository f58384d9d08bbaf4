"""From a table of results to the schema of its model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

import numpy as np

from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.chemistry.structures import canonical
from platewise_agent.core.conditions import SET_JOINER
from platewise_agent.core.errors import InputError
from platewise_agent.intake.drafting import DraftFactor, Survey, vocabulary
from platewise_agent.intake.drafting.columns import NOTHING, is_absent, read_column
from platewise_agent.intake.drafting.factors import factor_of
from platewise_agent.intake.drafting.survey import UNVARIED
from platewise_agent.models.levels import members_of, structure_named
from platewise_agent.models.reactions import is_reaction, reaction_inputs, read_reactions
from platewise_agent.models.schema import UNKNOWN, Input, Schema
from platewise_agent.tables import Table
from platewise_agent.tables.headings import stem

MAX_NUMBERS = 256
MAX_INPUTS = 100

_PARTS = (
    ("reactants mapped", "mapped reactants", "reactants"),
    ("reagents", "agents"),
    ("products mapped", "mapped products", "products", "product"),
)


def reaction_columns(table: Table, ignore: Sequence[str]) -> tuple[str, ...]:
    """The heading of reaction SMILES, or those of columns `reactants`, `reagents`, `products`."""
    ignored = {table.require(name) for name in ignore}
    sample = table.rows[:: 1 + len(table.rows) // 100]
    columns = {heading: i for i, heading in enumerate(table.header) if heading and i not in ignored}
    for heading, column in columns.items():
        if 2 * sum(is_reaction(row[column]) for row in sample) > len(sample):
            return (heading,)
    stems = {stem(heading): heading for heading in columns}
    parts = tuple(next((stems[name] for name in names if name in stems), "") for names in _PARTS)
    for tried in (parts, (parts[0], "", parts[2])) if parts[0] else ():
        with suppress(InputError):  # names, not SMILES
            read_reactions(table, tried)
            return tried
    return ()


def repeats_of(table: Table, reaction: tuple[str, ...]) -> list[str]:
    """The headings of the reaction's columns, and of its reactants again without atom maps."""
    again = [h for h in table.header if len(reaction) > 1 and stem(h) in _PARTS[0]]
    return [*filter(None, reaction), *again]


def describe(
    table: Table, found: Survey, reaction: tuple[str, ...], substrates: Sequence[str] = ()
) -> Schema:
    """The schema of the surveyed columns. `substrates` names those that react."""
    if gaps := list(_gaps(table, found)):
        raise table.error(gaps)
    inputs = [_input(table, factor) for factor in found.factors]
    if reaction:
        reactions = read_reactions(table, reaction)[1]
        named = [factor.levels for factor in found.factors if factor.kind != "values"]
        # Columns that give the whole reaction say more than it does: each molecule's role.
        whole = len({*zip(*named, strict=True)}) == len({*zip(*named, reactions, strict=True)})
        if not (whole and any(one.structures and one.substrate for one in inputs)):
            inputs = reaction_inputs(reactions) + inputs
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
        reaction=reaction,
        product=None if reaction else _product(table, found),
    )


def _gaps(table: Table, found: Survey) -> Iterator[str]:
    """Empty SMILES beside a name that has one elsewhere, which would read as nothing added."""
    used = [heading for factor in found.factors for heading in factor.columns]
    for heading, other in permutations(used, 2):
        if vocabulary.is_structure(heading) and stem(heading) == stem(other):
            column = table.require(heading)
            rows = [*zip(table.column(table.require(other)), table.column(column), strict=True)]
            stated = {
                name for name, smiles in rows if not is_absent(smiles) and not is_absent(name)
            }
            for row, (name, smiles) in enumerate(rows):
                if not smiles and name in stated:
                    place = table.place(row, column)
                    yield f"{place}: is empty, but {name} has a SMILES in another row; fill it in"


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
    structures, choose = None, None
    known: dict[str, Any]
    if factor.kind == "substances":
        # A name without a SMILES is a substance of unknown structure, unless it means nothing.
        known = {
            name: canonical(smiles) or ("" if is_absent(name) else None)
            for name, smiles in factor.table["substances"].items()
        }
        structures = next(written, None)
    else:
        labels = factor.table["labels"]
        if any(SET_JOINER in label for label in labels):
            sets = [members_of(label) for label in labels]
            labels = list(dict.fromkeys(member for members in sets for member in members))
            choose = (min(map(len, sets)), max(map(len, sets)))
        known = _known_structures(labels)
        if 2 * sum(map(bool, known.values())) <= len(known):
            known = dict.fromkeys(labels)
    substances = any(smiles is not None for smiles in known.values())
    names = sorted(known, key=lambda label: (known[label] or "", label))
    return Input(
        name=name,
        kind="substances" if substances else "labels",
        levels=tuple(names),
        smiles=tuple(known[label] for label in names if substances),
        column=None if head == structures else head,
        structures=structures,
        choose=choose,
        substrate=any(map(vocabulary.is_substrate, factor.columns)),
    )


def _known_structures(labels: Sequence[str]) -> dict[str, Any]:
    """Each label's SMILES, or None. Two names for a structure stay apart; two spellings do not."""
    known, owners = {}, dict[str | None, str]()
    for label in sorted(labels, key=lambda label: (_is_smiles(label), label)):
        smiles = structure_named(label)
        if owners.setdefault(smiles, label) == label:
            known[label] = smiles
        elif not _is_smiles(label):
            known[label] = None
    return known


def _is_smiles(label: str) -> bool:
    return find_reagent(label) is None and bool(structure_named(label))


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
        if heading in found.left_out and stem(heading) in ("product", "products", "prod"):
            with suppress(ValueError):
                if all(canonical(text) for text in set(table.column(index))):
                    return heading
    return None
