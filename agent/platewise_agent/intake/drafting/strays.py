"""Columns of earlier experiments that were varied, and that the campaign does not have."""

from collections.abc import Collection

from platewise_agent.chemistry.names import structure_of
from platewise_agent.core.questions import Answer, Question
from platewise_agent.core.wording import first_few
from platewise_agent.intake.columns import FactorColumns
from platewise_agent.intake.drafting.columns import read_column
from platewise_agent.intake.drafting.survey import sort_columns
from platewise_agent.intake.drafting.vocabulary import is_setting, is_substrate
from platewise_agent.spec import Spec
from platewise_agent.tables import Table, heading_key


def stray_columns(
    table: Table, spec: Spec, factors: FactorColumns, used: Collection[int]
) -> list[Question]:
    """A question for each. Without it, rows that differ only there would count as replicates."""
    kept = {column for columns in factors.values() for column in columns}
    known = {heading_key(name) for name in spec.dropped}
    of_targets = tuple(f"{name}_" for name in spec.targets)  # an export's own remarks
    others = {
        column
        for column, heading in enumerate(table.header)
        if column not in kept and column not in used
        if heading_key(heading) not in known and not heading.startswith(of_targets)
        if len(set(table.column(column))) > 1
    }
    unclaimed = set(range(len(table.header))) - kept - set(used)
    if (other := _other_substrates(table, spec, unclaimed - others)) or not others or not used:
        return other
    rest = set(range(len(table.header))) - kept - others
    found = sort_columns(table, max(used, key=lambda c: c not in table.ignored), kept, rest)
    own = {table.header[column] for column in kept}
    strays = [factor.columns for factor in found.factors if own.isdisjoint(factor.columns)]
    strays += [(question.answers[0].value,) for question in found.questions]
    strays = [columns for columns in strays if not _describes(table, columns[0], kept)]
    return [
        Question(
            f"column {heading!r} varies ({_some(table, heading)}), but the campaign lacks it,"
            " so different experiments would count as one. Add it as a factor, unless it makes no"
            " difference",
            [Answer("It makes no difference", "ignore", heading)],
        )
        for heading, *_ in strays
    ]


def _other_substrates(table: Table, spec: Spec, unvaried: Collection[int]) -> list[Question]:
    """A question if every row is of another substrate than `[reaction]` has."""
    ours = set(spec.reaction.substrates.values())
    columns = [c for c in sorted(unvaried) if is_substrate(table.header[c])] if ours else []
    columns = [c for c in columns if len(set(table.column(c))) == 1]
    theirs = {x: table.header[c] for c in columns if (x := structure_of(table.rows[0][c]))}
    return [
        Question(
            f"column {heading!r} holds {smiles}, which is no substrate of [reaction], so these are"
            " other experiments. List the table in [memory], unless that makes no difference",
            [Answer("It makes no difference", "ignore", heading)],
        )
        for smiles, heading in theirs.items()
        if smiles not in ours and ours - theirs.keys()
    ]


def _describes(table: Table, heading: str, factors: Collection[int]) -> bool:
    """Whether it may be a number that goes with a level, such as a ligand's cone angle."""
    column = read_column(table, table.header.index(heading))
    if column.kind != "numbers" or is_setting(heading.casefold()):
        return False
    owners = (read_column(table, factor) for factor in factors)
    return any(owner.kind != "numbers" and column.follows(owner) for owner in owners)


def _some(table: Table, heading: str) -> str:
    cells = table.column(table.header.index(heading))
    return first_few([text[:30] or "empty" for text in dict.fromkeys(cells)], 3)
