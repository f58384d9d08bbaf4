"""Tables of old experiments as sources, read as `init --from-table` reads them."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from platewise_agent.core.errors import InputError
from platewise_agent.core.questions import Answer, Question
from platewise_agent.domain.history import training_value
from platewise_agent.intake import surf
from platewise_agent.intake.drafting import Hints, survey
from platewise_agent.intake.drafting.target import locate, read_target
from platewise_agent.intake.remarks import set_aside_rows, simulated_rows, stated_measures
from platewise_agent.priors.memory.source import SIMULATED, Source, Varied, measures_product
from platewise_agent.spec import Spec
from platewise_agent.spec.measures import measure_named
from platewise_agent.spec.memory import OldTable
from platewise_agent.tables import Table, read_table

_AMOUNT = re.compile(r"yield|conv|product", re.I)
_OF_PRODUCT = re.compile(
    r"yields?|conversion|conv|product|prod|pdt|p|desired|area|lcap|gcap|parea|a|assay|ay|isolated"
    r"|ratio|to|vs|is|istd|std|int|internal|standard|pct|percent|uv|nm|lc|hplc|uplc|lcms|gc|nmr"
    r"|crude|mean|average|of|"
)


def table_source(path: Path, title: str, old: OldTable, spec: Spec, simulated: bool) -> Source:
    """The rows that have a result. An export keeps its word on which of them count."""
    try:
        return _source(path, title, old, spec, simulated)
    except InputError as error:
        faults = [x.worded(_as_keys) if isinstance(x, Question) else x for x in error.faults]
        raise InputError(error.source, faults) from None


def _as_keys(answers: Sequence[Answer]) -> str:
    keys = (f'`{option} = "{value}"`' for _, option, value in answers)
    return f"give {' or '.join(keys)} in [[memory.tables]]"


def _source(path: Path, title: str, old: OldTable, spec: Spec, simulated: bool) -> Source:
    table = read_table(path, sheet=old.sheet, expect=[old.target or spec.leading, *spec.factors])
    target = old.target or _results_heading(table, spec)
    hints = Hints(target, "max", unit=old.unit, nd=old.nd, sheet=old.sheet)
    table = locate(table, hints)
    # A substrate that never varies still says how close the table is to the campaign.
    unstated = [
        (name, x.was or name) for name, x in spec.factors.items() if name not in old.columns
    ]
    columns = [table.find(*names) for names in unstated]
    named = [table.header[c] for c in columns if c is not None and any(table.column(c))]
    found = survey(table, target, [*old.columns.values(), *named], old.ignore, for_model=True)
    name, _, measured, _, results = read_target(table, hints)
    values = np.array(
        [
            np.nan if x is None or x.value is None else training_value(x.outcome, x.value, measured)
            for x in results
        ]
    )
    opposed = _opposed(table, table.header[found.target_column], old, spec)
    factors, owners = {}, dict[str, str]()
    for factor in found.factors:
        structures, unit = factor.table.get("substances", {}), factor.table.get("unit", "")
        levels = [np.nan if level is None else level for level in factor.levels]
        factors[factor.name] = Varied(levels, structures, unit)
        owners |= dict.fromkeys(factor.columns, factor.name)
    headings = {factor: table.header[table.require(h)] for factor, h in old.columns.items()}
    if strays := set(headings.values()) - owners.keys():
        raise table.error(f"{min(strays)!r} is the target or is ignored; take it out of `columns`")
    stated = {factor: owners[heading] for factor, heading in headings.items()}
    beside = ", ".join(sorted(stated_measures(table, found.target_column, name) - {"%"}))
    measure = f"{name} ({beside})" if beside else measured.label(name)
    source = Source(title, factors, values, measured, measure, stated, opposed=opposed)
    rows, left = np.arange(len(values)), np.ones(len(values), dtype=bool)
    for kept, why in (
        (simulated | ~np.isin(rows, [*simulated_rows(table)]), SIMULATED),
        (~np.isin(rows, [*set_aside_rows(table)]), "their plate was set aside"),
        (np.isfinite(values), "they have no result"),
    ):
        source, left = source.only(kept[left], why), left & kept
    return source


def _opposed(table: Table, heading: str, old: OldTable, spec: Spec) -> bool:
    """Whether more in the column means less of the leading target. It is never guessed."""
    target = spec.targets[spec.leading]
    if old.goal:
        return (old.goal == "max") != (target.sign > 0)
    own = {table.find(name) for name in filter(None, (spec.leading, target.was))}
    if table.find(heading) in own or (
        measures_product(spec, spec.leading) and _is_product(heading)
    ):
        return False
    raise table.error(
        f"its {heading} is not this campaign's {spec.leading}, and could point the wrong way; give"
        f' `goal = "max"` in [[memory.tables]] if a high {heading} marks good conditions, or'
        ' `goal = "min"` if a low one does'
    )


def _is_product(heading: str) -> bool:
    """Whether a heading speaks of the amount of product, and of no other compound."""
    plain = all(map(_OF_PRODUCT.fullmatch, re.split(r"[\W_\d]+", heading.casefold())))
    return plain and bool(measure_named(heading) or _AMOUNT.search(heading))


def _results_heading(table: Table, spec: Spec) -> str:
    """The leading target's own heading, or for a yield the one measure of product there is."""
    for name in filter(None, (spec.leading, spec.targets[spec.leading].was)):
        if table.find(name) is not None:
            return name
    if measures_product(spec, spec.leading) and (column := surf.results_column(table)) is not None:
        return table.header[column]
    others = table.header if measures_product(spec, spec.leading) else ()
    found = [h for h in others if (measure_named(h) or "yield" in h.casefold()) and _is_product(h)]
    if len(found) != 1:
        choices = ", ".join(filter(None, found or table.header[:30]))
        raise table.error(f"has no one column of {spec.leading}; give its `target`, from {choices}")
    return found[0]
