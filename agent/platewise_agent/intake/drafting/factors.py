"""From the columns that were varied to factors. A name, an id and a SMILES describe one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

from platewise_agent.chemistry.names import identity, smiles_of
from platewise_agent.intake.drafting import vocabulary
from platewise_agent.intake.drafting.columns import NOTHING, Column, is_absent
from platewise_agent.tables import split_unit
from platewise_agent.tables.headings import stem, words


@dataclass(frozen=True)
class DraftFactor:
    """`table` is its table in a campaign file. `levels` has one per row, None if it is missing.

    `columns` are the headings that describe it. The first gives the levels, and the name.
    """

    name: str
    columns: tuple[str, ...]
    table: dict[str, Any]
    levels: tuple[str | float | None, ...]
    remark: str = ""
    only_with: dict[str, list] | None = None
    """For the amount of a reagent that some rows do without: the levels that have an amount."""

    @property
    def kind(self) -> str:
        """`substances`, `labels` or `values`."""
        return next(iter(self.table))


def completed(columns: list[Column]) -> list[Column]:
    """The columns with the gaps filled that another column of the same subject explains.

    A CAS number or a SMILES is as in the other rows of its name. An amount of nothing is 0.
    """
    columns = list(columns)
    named = [i for i, column in enumerate(columns) if column.kind != "numbers"]
    for i, j in permutations(named, 2):
        if stem(columns[i].heading) == stem(columns[j].heading):
            columns[i] = columns[i].completed_from(columns[j])
    for i, column in enumerate(columns):
        owners = (columns[j] for j in named if same_subject(column, columns[j]))
        if column.kind == "numbers" and None in column.values and (owner := next(owners, None)):
            if not vocabulary.is_setting(column.heading):
                columns[i] = column.completed_from(owner)
                continue
            rows = enumerate(zip(column.cells, column.values, strict=True))
            cells = tuple(
                "0" if x is None and owner.is_absent(n) else text for n, (text, x) in rows
            )
            columns[i] = replace(column, cells=cells, meaning={**column.meaning, "0": 0.0})
    return columns


def group(columns: Sequence[Column]) -> list[list[Column]]:
    """The columns that describe each factor, in the table's order."""
    groups: list[list[Column]] = []
    # The finest description of a factor comes first, and the rest follow from it.
    for column in sorted(columns, key=lambda c: (c.kind == "numbers", _is_cas(c), -c.distinct)):
        owners = [members for members in groups if _describes(column, members)]
        alike = [members for members in owners if same_subject(column, members[0])]
        if owners:
            (alike or owners)[0].append(column)
        else:
            groups.append([column])
    return sorted(groups, key=lambda members: min(column.index for column in members))


def same_subject(column: Column, other: Column) -> bool:
    ours, theirs = stem(column.heading), stem(other.heading)
    return f"{ours} ".startswith(f"{theirs} ")


def _is_cas(column: Column) -> bool:
    return "cas" in words(column.heading)


def _describes(column: Column, members: list[Column]) -> bool:
    head = members[0]
    if _is_cas(column) and head.kind != "numbers" and stem(column.heading) == stem(head.heading):
        return True  # one substance has several, and some rows have none
    if head.kind == "numbers" or not column.follows(head):
        return False
    if column.kind == "smiles" and any(column.values == member.values for member in members):
        return True
    if any(same_subject(column, member) for member in members):
        # `base_2` is not about `base`, though a small table may make it look so.
        return not stem(column.heading)[len(stem(head.heading)) :].strip().isdigit()
    # Under unrelated headings, only a column of structures is taken to mirror one of names.
    kinds = sorted(other.kind for other in (column, *members))
    roles = vocabulary.is_reagent(column.heading) and vocabulary.is_reagent(head.heading)
    bare = not stem(column.heading)
    return column.distinct == head.distinct and (
        bare or (kinds == ["labels", "smiles"] and not roles)
    )


def factors_of(groups: list[list[Column]], for_model: bool) -> tuple[DraftFactor, ...]:
    """A factor for each group. Two that differ only in their units keep those in their names."""
    factors = [factor_of(members, for_model) for members in groups]
    names = [factor.name for factor in factors]
    factors = [
        replace(factor, name=factor.columns[0]) if names.count(factor.name) > 1 else factor
        for factor in factors
    ]
    pairs = list(zip(factors, groups, strict=True))
    return tuple(replace(one, only_with=_only_with(one, own[0], pairs)) for one, own in pairs)


def _only_with(
    amount: DraftFactor, column: Column, others: list[tuple[DraftFactor, list[Column]]]
) -> dict[str, list] | None:
    for reagent, (head, *_) in others if 0.0 in amount.levels else ():
        if head.kind != "numbers" and same_subject(column, head):
            rows = [(row, x) for row, x in enumerate(amount.levels) if x is not None]
            if all((x == 0) == head.is_absent(row) for row, x in rows):
                used = (
                    reagent.levels[row] for row in range(len(head.cells)) if not head.is_absent(row)
                )
                return {reagent.name: list(dict.fromkeys(used))}
    return None


def factor_of(members: list[Column], for_model: bool = True) -> DraftFactor:
    """The factor that a group of columns describes."""
    finest = [c for c in members if c.distinct == members[0].distinct and c.follows(members[0])]
    head = min(
        finest,
        key=lambda c: (_is_cas(c), _NAMERS.index(c.kind), vocabulary.is_code(c.heading), c.index),
    )
    structures = [column for column in members if column.kind == "smiles"]
    name = split_unit(head.heading)[0] if head.unit else head.heading
    if head.heading.startswith(f"{name}_"):  # `time_h` is how programs spell it, and stays
        name = head.heading
    table: dict[str, Any]
    if head.kind == "numbers":
        levels = head.values
        table = {"values": sorted(set(levels) - {None})}
        table |= {"unit": head.unit} if head.unit else {}
    elif head.kind == "smiles":
        table, levels = _substances([cell or NOTHING for cell in head.cells], head.values)
    else:
        table, levels = _named(head, structures[0] if structures else None, for_model)
    others = (column.heading for column in members if column is not head)
    return DraftFactor(" ".join(name.split()), (head.heading, *others), table, levels, head.remark)


_NAMERS = ("labels", "smiles", "numbers")


def _substances(names: Sequence[Any], smiles: Sequence[Any]) -> tuple[dict[str, Any], tuple]:
    """A level per structure, under the first name that it was given."""
    first = dict(zip(reversed(smiles), reversed(names), strict=True))
    substances = {first[structure]: structure for structure in smiles}
    return {"substances": substances}, tuple(first[structure] for structure in smiles)


def _named(
    names: Column, structures: Column | None, for_model: bool
) -> tuple[dict[str, Any], tuple]:
    """Substances if each name has a structure of its own, from the table or built in.

    To a model, a name with an empty SMILES is a substance of unknown structure.
    """
    labels = list(dict.fromkeys(map(str, names.values)))
    stated = dict(zip(names.values, structures.values, strict=True)) if structures else {}
    known = {}
    for label in labels:
        if stated.get(label) or (label in stated and (for_model or is_absent(label))):
            known[label] = stated[label]
        else:
            with suppress(ValueError):
                known[label] = smiles_of(label)
    if len(known) < len(labels):
        return {"labels": labels}, names.values
    forms = {label: (smiles, (identity(label) or ("", ""))[1]) for label, smiles in known.items()}
    if len(set(forms.values())) == len(labels):
        return {"substances": known}, names.values
    if structures is None and len(set(forms.values())) == len(set(known.values())):
        return _substances(names.values, [known[str(label)] for label in names.values])
    # Two names for one SMILES may differ in ways it does not show, such as the supplier.
    return {"labels": labels}, names.values
