"""Which column holds a target or a factor, and whether its heading agrees with the campaign."""

import re

from platewise_agent.core.units import known_unit, same_unit
from platewise_agent.intake.pyparse import SCALED_TO_BEST
from platewise_agent.intake.remarks import stated_measures
from platewise_agent.spec import ResultsSpec, Spec, TargetSpec
from platewise_agent.spec.measures import measure_named
from platewise_agent.tables import Table, heading_key, split_unit
from platewise_agent.tables.headings import Match, closest, match, same_quantity, unqualified

_A_RATIO = re.compile(r"\w{1,5} ?/ ?\w{1,5}")  # of two units, such as mg/L
_NOT_MEASURED = re.compile(r"(?<![a-z])(predict\w*|pred|expected|theoretical)(?![a-z])", re.I)


def target_column(table: Table, name: str, spec: Spec, options: ResultsSpec) -> int | None:
    """The column of a target's results. One that holds another measure or unit is refused."""
    target, told = spec.targets[name], options.columns.get(name)
    column = table.find(told) if told else None
    if column is None:
        told, column = None, _own_column(table, name, spec)
    if column is None:
        return None
    stated = [(f"{name} ({text})", text) for text in sorted(stated_measures(table, column, name))]
    for heading, said in ((table.header[column], told), *stated):
        if fault := heading_fault(heading, name, target, said):
            raise table.error(f"column {table.header[column]!r} {fault}")
    return column


def _own_column(table: Table, name: str, spec: Spec) -> int | None:
    target = spec.targets[name]
    others = [other for other in (*spec.targets, *spec.factors) if other != name]
    free = [
        heading
        for heading in table.header
        if heading == name or (heading and not is_prediction(heading))
        if heading == name or not closest(heading, others, Match.SPELLING)
        if heading == name or not closest(unqualified(heading), others, Match.SPELLING)
    ]
    alike = [heading for heading in free if same_quantity(name, heading)]
    measures = [other.measure for other in spec.targets.values()]
    by_measure = [
        heading
        for heading in free
        if target.measure and measure_named(heading) == target.measure
        if heading in alike or (measures.count(target.measure) == 1 and _only_a_measure(heading))
    ]
    exact = [heading for heading in alike if match(name, heading) >= Match.SPELLING]
    plain = [heading for heading in alike if match(name, heading) >= Match.BUT_UNIT]
    sound = [h for h in plain if not heading_fault(h, name, target)]
    # `yield` and `Yield (%)` side by side are rivals, and an empty one is none.
    found = list(dict.fromkeys(by_measure or [*exact, *sound] or alike))
    columns = [i for i, heading in enumerate(table.header) if heading in found]
    if len(columns) > 1:
        filled = {cells: i for i in reversed(columns) if any(cells := table.column(i))}
        columns = sorted(filled.values()) or columns[:1]
    if len(columns) > 1:
        which = " and ".join(f"{i + 1} ({table.header[i]!r})" for i in columns)
        raise table.error(
            f"columns {which} could each be {name}; rename one, or give --column {name}=HEADING"
        )
    return columns[0] if columns else None


def _only_a_measure(heading: str) -> bool:
    """True of `Product area %`, and not of `SM area %`."""
    words = set(re.findall(r"[a-z]+", unqualified(heading).casefold()))
    return words <= {"yield", "ay", "p", "is", "istd", "std", "standard", "ratio", "to", "prod"}


def is_prediction(heading: str) -> bool:
    return _NOT_MEASURED.search(heading) is not None


def heading_fault(heading: str, name: str, target: TargetSpec, told: str | None = None) -> str:
    """Why what is under a heading is not this target, or the empty text."""
    if heading == name:
        return ""
    if is_prediction(heading) or heading in (f"{name}_low", f"{name}_high"):
        return "holds predictions, which are never results; give the measured column"
    if SCALED_TO_BEST.fullmatch(heading):
        return "is scaled to the best well, so it is no measurement; use the peak areas"
    measure = measure_named(heading)
    is_yield = target.percent and "yield" in name.casefold()
    allowed = [target.measure] if target.measure else ["assay yield", "isolated yield"]
    if measure and measure not in allowed and (target.measure or is_yield):
        return (
            f"holds {measure}, which is never pooled with {target.measure or 'a yield'}; "
            f'give it a target with measure = "{measure}"'
        )
    title = re.sub(r"\d ?°\s?C$", "", heading)  # `Screen at 60 °C` states no unit
    if fault := unit_fault(title, name, target.unit):
        return fault
    unit = split_unit(heading)[1]
    strange = unqualified(unit) and "%" not in unit and unit not in name
    unsure = target.percent or (target.unit and not same_unit(unit, target.unit))
    if strange and unsure and not told and not measure:
        return f"may not be {name} in {target.unit}; if it is, give --column '{name}={heading}'"
    return ""


def unit_fault(heading: str, name: str, unit: str) -> str:
    """The fault if a heading states a unit that is not the campaign's."""
    stated = split_unit(heading)[1]
    if heading == name or same_unit(stated, unit):
        return ""
    theirs, ours = known_unit(stated), known_unit(unit)
    if {theirs, ours} == {"%", "mol%"} or not (theirs or _A_RATIO.fullmatch(stated)):
        return ""
    return f"is in {theirs or stated}, but {name} is in {unit}; convert the column"


FactorColumns = dict[str, tuple[int, ...]]
"""For each factor that has any, the column of what was logged and then that of the plan."""


def factor_columns(table: Table, spec: Spec, options: ResultsSpec) -> FactorColumns:
    columns = {}
    taken = {heading_key(name) for name in (*spec.factors, *spec.targets)}
    for name, factor in spec.factors.items():
        logged = [
            form.format(name, word)
            for word in ("actual", "logged", "measured")
            for form in ("{1} {0}", "{0} {1}", "{0} ({1})")
        ]
        # EDBO writes `base_SMILES_index` over SMILES, and `temperature_index` over values.
        others = [f"{name} {suffix}" for suffix in ("name", "smiles", "smiles index", "index")]
        logged, others = ([n for n in ns if heading_key(n) not in taken] for ns in (logged, others))
        told = [options.columns[name]] if name in options.columns else []
        found = [
            c for c in (table.find(*logged), table.find(*told, name, *others)) if c is not None
        ]
        for column in found:
            if fault := unit_fault(table.header[column], name, factor.unit):
                raise table.error(f"column {table.header[column]!r} {fault}")
        if found:
            columns[name] = tuple(dict.fromkeys(found))
    return columns
