"""The examples in a table of results, and how to say how it was understood."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from platewise_agent.domain.history import training_value
from platewise_agent.intake.drafting import Hints, Survey, survey
from platewise_agent.intake.drafting.measured import as_numbers
from platewise_agent.intake.drafting.target import locate, read_target
from platewise_agent.models.describe import describe, reaction_columns, repeats_of
from platewise_agent.models.protocol import Cases, Examples
from platewise_agent.models.reading import read_cases
from platewise_agent.models.schema import Schema
from platewise_agent.spec import TargetSpec
from platewise_agent.spec.goals import goal_named
from platewise_agent.surrogates import State
from platewise_agent.tables import Table, TableSource
from platewise_agent.tables.headings import words

MIN_ROWS = 2

_GENERIC = {"output", "outcome", "result", "response", "y"}


@dataclass(frozen=True, eq=False)
class Understood:
    """With `fraction`, the table's results are the examples' values divided by 100."""

    table: Table
    schema: Schema
    examples: Examples
    target_name: str
    fraction: bool
    notes: Sequence[str]


def understand(source: TableSource, hints: Hints, substrates: Sequence[str] = ()) -> Understood:
    """Only the rows with a result count, so a level in no other row is still unseen."""
    table, notes = locate(source, hints), []
    target = read_target(table, hints)
    kept = np.flatnonzero(np.isfinite(as_numbers(target.values)))
    if len(kept) < MIN_ROWS:
        raise table.error(f"has fewer than {MIN_ROWS} rows with a {target.name}; add results")
    if skipped := len(table.rows) - len(kept):
        notes.append(f"Rows left out for having no result: {skipped:,}.")
    results = [value for value in target.values if value and value.value is not None]
    table = table.only(kept.tolist())
    values = np.array([training_value(v.outcome, v.value or 0.0, target.spec) for v in results])
    spec, fraction = target.spec, target.options.unit == "fraction" and target.spec.percent
    generic = " ".join(words(target.name)) in _GENERIC and not spec.unit
    # Predictions go back into the column's own unit, so a wrong guess here misstates nothing.
    if (generic or (spec.percent and table.from_frame and not hints.unit)) and _spans(100 * values):
        values, fraction = 100 * values, True
    if generic and _spans(values):
        spec = TargetSpec(goal=spec.goal, unit="%")
    reaction = reaction_columns(table, hints.ignore)
    repeats = repeats_of(table, reaction)
    ignore = [*hints.ignore, *repeats]
    found = survey(table, hints.target, hints.factors, ignore, for_model=True)
    schema = describe(table, found, reaction, substrates)
    examples = Examples(read_cases(schema, table).cases, spec, values)
    notes += _notes(schema, found, repeats)
    if not hints.goal and goal_named(target.name) != "max":
        ends = ("highest", "min", "lowest") if spec.sign > 0 else ("lowest", "max", "highest")
        notes.append(
            "A search looks for the {1} {0}. Give --goal {2} for the {3}.".format(
                target.name, *ends
            )
        )
    name = hints.target if hints.target in table.header else None  # such as `Yield (%)`
    return Understood(table, schema, examples, name or target.name, fraction, notes)


def _spans(values: np.ndarray) -> bool:
    """Whether values run from about 0 to about 100, as the yields of a screen do."""
    return bool(0 <= values.min() < 20 and 50 < values.max() <= 110)


def _notes(schema: Schema, found: Survey, repeats: Sequence[str]) -> Iterator[str]:
    for one in schema.factors:
        count = f"{len(one.levels):,} {one.kind[: -1 if len(one.levels) == 1 else None]}"
        sets = ", in sets of {} to {}".format(*one.choose) if one.choose else ""
        origin = ", from the reaction SMILES" * bool(one.side)
        if bare := one.smiles.count(None):
            origin += f", {bare:,} of them with no structure"
        yield f"{'Substrate' if one.substrate else 'Factor'} {one.name}: {count}{sets}{origin}."
    yield from (factor.remark for factor in found.factors if factor.remark)
    if schema.product:
        yield f"Products: {schema.product}."
    used = {*repeats, schema.product, *(one.structures for one in schema.factors)}
    for reason in dict.fromkeys(found.left_out.values()):
        if names := [h for h, why in found.left_out.items() if why == reason and h not in used]:
            yield f"No factor ({reason}): {', '.join(names)}."


def examples_state(examples: Examples) -> State:
    """The training rows, which a saved model keeps."""
    cases = examples.cases
    arrays = {"rows": cases.rows.astype(np.int32), "values": examples.values}
    notes = {}
    for name, texts in (("products", cases.products), ("reactions", cases.reactions)):
        if texts:
            codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
            arrays[name], notes[name] = np.array([codes[t] for t in texts], np.int32), list(codes)
    return State(arrays, notes)


def examples_from(state: State, schema: Schema, target: TargetSpec) -> Examples:
    texts = {
        name: tuple(known[code] for code in state.arrays[name].tolist())
        for name, known in state.notes.items()
    }
    cases = Cases(schema.space(), state.arrays["rows"].astype(int), schema.substrates, **texts)
    return Examples(cases, target, state.arrays["values"])
