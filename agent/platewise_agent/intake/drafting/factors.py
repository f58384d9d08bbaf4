"""From the columns that were varied to factors. A name, an id and a SMILES describe one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from platewise_agent.chemistry.reagents import smiles_of
from platewise_agent.intake.drafting import headings
from platewise_agent.intake.drafting.columns import NOTHING, Column
from platewise_agent.tables import split_unit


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

    @property
    def kind(self) -> str:
        """`substances`, `labels` or `values`."""
        return next(iter(self.table))


def group(columns: Sequence[Column]) -> list[list[Column]]:
    """The columns that describe each factor, in the table's order."""
    groups: list[list[Column]] = []
    # The finest description of a factor comes first, and the rest follow from it.
    for column in sorted(columns, key=lambda c: (c.kind == "numbers", -c.distinct)):
        owners = [members for members in groups if _describes(column, members)]
        alike = [members for members in owners if _same_subject(column, members[0])]
        if owners:
            (alike or owners)[0].append(column)
        else:
            groups.append([column])
    return sorted(groups, key=lambda members: min(column.index for column in members))


def _same_subject(column: Column, other: Column) -> bool:
    ours, theirs = headings.stem(column.heading), headings.stem(other.heading)
    return f"{ours} ".startswith(f"{theirs} ")


def _describes(column: Column, members: list[Column]) -> bool:
    head = members[0]
    if head.kind == "numbers" or not column.follows(head):
        return False
    if column.kind == "smiles" and any(column.values == member.values for member in members):
        return True
    if any(_same_subject(column, member) for member in members):
        # `base_2` is not about `base`, though a small table may make it look so.
        return (
            not headings.stem(column.heading)[len(headings.stem(head.heading)) :].strip().isdigit()
        )
    # Under unrelated headings, only a column of structures is taken to mirror one of names.
    kinds = sorted(other.kind for other in (column, *members))
    roles = headings.is_reagent(column.heading) and headings.is_reagent(head.heading)
    bare = not headings.stem(column.heading)
    return column.distinct == head.distinct and (
        bare or (kinds == ["labels", "smiles"] and not roles)
    )


def factor_of(members: list[Column]) -> DraftFactor:
    """The factor that a group of columns describes."""
    finest = [column for column in members if column.distinct == members[0].distinct]
    head = min(finest, key=lambda c: (_NAMERS.index(c.kind), headings.is_code(c.heading), c.index))
    structures = [column for column in members if column.kind == "smiles"]
    name = split_unit(head.heading)[0] if head.unit else head.heading
    table: dict[str, Any]
    if head.kind == "numbers":
        levels = head.values
        table = {"values": sorted(set(levels) - {None})}
        table |= {"unit": head.unit} if head.unit else {}
    elif head.kind == "smiles":
        table, levels = _substances([cell or NOTHING for cell in head.cells], head.values)
    else:
        table, levels = _named(head, structures[0] if structures else None)
    others = (column.heading for column in members if column is not head)
    return DraftFactor(" ".join(name.split()), (head.heading, *others), table, levels, head.remark)


_NAMERS = ("labels", "smiles", "numbers")


def _substances(names: Sequence[Any], smiles: Sequence[Any]) -> tuple[dict[str, Any], tuple]:
    """A level per structure, under the first name that it was given."""
    first = dict(zip(reversed(smiles), reversed(names), strict=True))
    substances = {first[structure]: structure for structure in smiles}
    return {"substances": substances}, tuple(first[structure] for structure in smiles)


def _named(names: Column, structures: Column | None) -> tuple[dict[str, Any], tuple]:
    """Substances if each name has a structure of its own, from the table or built in."""
    labels = list(dict.fromkeys(names.values))
    if structures is not None:
        known = dict(zip(names.values, structures.values, strict=True))
        # Two names for one SMILES may differ in ways it does not show, such as the supplier.
        if len(set(known.values())) == len(known):
            return {"substances": known}, names.values
    else:
        try:
            built_in = {label: smiles_of(str(label)) for label in labels}
        except ValueError:
            pass
        else:
            return _substances(names.values, [built_in[label] for label in names.values])
    return {"labels": labels}, names.values
