"""Finding a table's target, and reading its results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from platewise_agent.core.errors import InputError
from platewise_agent.core.questions import Answer, Question
from platewise_agent.intake import Value, read_values, surf
from platewise_agent.intake.drafting.survey import find_target
from platewise_agent.intake.remarks import set_aside_rows, stated_measures
from platewise_agent.intake.values import Unit, column_unit, unit_in
from platewise_agent.spec import ResultsSpec, TargetSpec
from platewise_agent.spec.goals import goal_named
from platewise_agent.spec.measures import measure_named
from platewise_agent.spec.targets import with_usual_unit
from platewise_agent.tables import Table, TableSource, heading_key, read_table, split_unit
from platewise_agent.tables.read import which_sheet


@dataclass(frozen=True)
class Hints:
    """What the user says about a table. `factors` and `ignore` name columns.

    With `may_assume`, yields that all lie between 0 and 1 are fractions. That suits only a model,
    whose predictions go back into the column's own unit.
    """

    target: str | None = None
    goal: Literal["max", "min"] | None = None
    factors: Sequence[str] = ()
    ignore: Sequence[str] = ()
    unit: Unit = None
    nd: Literal["zero", "failed"] | None = None
    sheet: str | None = None
    may_assume: bool = False

    def answered(self, answer: Answer) -> "Hints":
        """These hints, with the answer to a question."""
        if answer.option in ("factor", "ignore"):
            factors, ignore = (
                [x for x in old if x != answer.value] for old in (self.factors, self.ignore)
            )
            (factors if answer.option == "factor" else ignore).append(answer.value)
            return replace(self, factors=factors, ignore=ignore)
        said: dict[str, Any] = {answer.option: answer.value}
        return replace(self, **said)


class Target(NamedTuple):
    """`table` is its table in a campaign file, and `options` say how its `values` were read."""

    name: str
    table: dict[str, Any]
    spec: TargetSpec
    options: ResultsSpec
    values: list[Value | None]


def read_target(table: Table, hints: Hints) -> Target:
    column = find_target(table, hints.target)
    name, target = _target(table.header[column], hints)
    if hints.target is None and column == surf.results_column(table):
        name = "yield"
    table = table.without(set(hints.ignore) - {table.header[column]})
    measures = sorted(filter(None, set(map(measure_named, stated_measures(table, column, name)))))
    if len(measures) > 1:
        raise table.error(f"holds {' and '.join(measures)}, which are never pooled; split it")
    if measures:
        target["measure"] = measures[0]
    spec = TargetSpec.model_validate(with_usual_unit(name, target))
    unit = hints.unit or column_unit(table, column) or unit_in(table.header[column])
    options = ResultsSpec(unit=unit, nd=hints.nd)
    try:
        values = read_values(table, column, name, spec, options)
    except InputError as error:
        if unit or not hints.may_assume:
            raise
        options = ResultsSpec(unit="fraction", nd=hints.nd)
        try:
            values = read_values(table, column, name, spec, options)
        except InputError:
            raise error from None
    for row in set_aside_rows(table):
        values[row] = None
    return Target(name, target, spec, options, values)


def goal_question(heading: str, hints: Hints) -> list[Question]:
    if hints.goal or goal_named(heading):
        return []
    answers = (Answer("More is better", "goal", "max"), Answer("Less is better", "goal", "min"))
    return [Question(f"nothing says whether more or less {heading!r} is better", answers)]


def locate(source: TableSource, hints: Hints) -> Table:
    """The sheet and header that have the target's column."""
    whole, target = read_table(source, sheet=hints.sheet), hints.target or "yield"
    sheets = [read_table(sheet, expect=[target]) for sheet in whole.each_sheet()]
    fitting = [sheet for sheet in sheets if sheet.find(target) is not None]
    if len(fitting) > 1:
        raise whole.error(which_sheet([table.sheet.name for table in fitting]))
    return read_table(whole, expect=[target])


def _target(heading: str, hints: Hints) -> tuple[str, dict[str, Any]]:
    """The target's name, as the user spelt it, and its table."""
    name, unit = split_unit(" ".join(heading.split()))
    if hints.target and heading_key(hints.target) == heading_key(name):
        name = hints.target
    elif name.casefold() in ("yield", "yld"):
        name = "yield"
    if hints.target == heading and "(" not in heading and "[" not in heading:
        name = heading
    table: dict[str, Any] = {"goal": hints.goal or goal_named(heading) or "max"}
    if measure := measure_named(heading):
        table["measure"] = measure
    elif hints.unit or unit_in(heading) or heading_key(name) == "yld":
        table["unit"] = "%"
    elif unit:
        table["unit"] = unit
    return name, table
