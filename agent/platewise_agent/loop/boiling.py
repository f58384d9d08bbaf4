"""Solvents that a campaign may heat past their boiling point."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from platewise_agent.chemistry.names import reagent_named
from platewise_agent.chemistry.reagents import reagents
from platewise_agent.core.conditions import level_text
from platewise_agent.core.units import converted
from platewise_agent.spec import FactorSpec, Spec
from platewise_agent.spec.temperatures import temperature_factors
from platewise_agent.tables import heading_key, parse_number, split_unit

_MIXTURE = re.compile(r"\s*[/+:]\s*|\s+\(?\d+:\d+\)?$")


def boiling_warnings(spec: Spec) -> list[str]:
    """A line for each solvent that no `forbid` rule keeps below its boiling point."""
    warnings = []
    for heat, unit in temperature_factors(spec):
        for factor, solvent, boils in _solvents(spec):
            limit = converted(boils, "°C", unit)
            too_hot = [
                value
                for value in map(float, spec.factors[heat].levels)
                if value > limit and not spec.rules_against({factor: solvent, heat: value})
            ]
            if too_hot:
                warnings.append(
                    f"{solvent} has a boiling point of {boils:g} °C, and {heat} goes up to "
                    f"{level_text(max(too_hot))}; use sealed vials, or add a [[forbid]] with "
                    f'{factor} = ["{solvent}"] and {heat} = {{ above = {limit:g} }}'
                )
    return warnings


def _solvents(spec: Spec) -> Iterator[tuple[str, str, float]]:
    for name, factor in spec.factors.items():
        if factor.numeric:
            continue
        points = {level: _boiling_point(level, factor) for level in factor.names}
        if "solv" in name.casefold() or None not in points.values():
            yield from ((name, level, b) for level, b in points.items() if b is not None)


def _boiling_point(level: str, factor: FactorSpec) -> float | None:
    """From the reagent list's own column, else by structure, else by name."""
    if substance := (factor.substances or {}).get(level):
        from platewise_agent.chemistry.structures import canonical

        for heading, cell in substance.columns.items():
            if heading_key(split_unit(heading)[0]) in ("bp", "boilingpoint"):
                with suppress(ValueError):
                    return parse_number(cell)
        points = [_by_structure().get(part) for part in canonical(substance.smiles).split(".")]
    else:
        found = map(reagent_named, _MIXTURE.split(level))
        points = [reagent.boiling_point for reagent in found if reagent]
    return min((point for point in points if point is not None), default=None)


@cache
def _by_structure() -> dict[str, float | None]:
    from platewise_agent.chemistry.structures import canonical

    return {canonical(r.smiles): r.boiling_point for r in reagents() if r.role == "solvent"}
