"""Faults that no single table of the campaign file shows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from platewise_agent.chemistry.names import split_form
from platewise_agent.core import plugins
from platewise_agent.core.errors import nearest
from platewise_agent.spec.factors import FactorSpec, Substance

MAX_TOTAL_LEVELS = 6000
OWN_COLUMNS = ("plate", "well", "reason")


def name_faults(factors: Sequence[str], targets: Sequence[str]) -> Iterator[str]:
    """Names that would give a table two columns with one heading."""
    estimates = [f"{name}_{part}" for name in targets for part in ("predicted", "low", "high")]
    seen = {name.casefold() for name in (*OWN_COLUMNS, *estimates)}
    for kind, names in (("factors", factors), ("targets", targets)):
        for name in names:
            if name.casefold() in seen:
                yield f"{kind}.{name}: another column of the plate has this name; rename it"
            seen.add(name.casefold())


def factor_faults(factors: Mapping[str, FactorSpec | None]) -> Iterator[str]:
    """Too many levels, bad SMILES, and one structure under two names."""
    valid = {name: factor for name, factor in factors.items() if factor is not None}
    if (total := sum(len(factor.levels) for factor in valid.values())) > MAX_TOTAL_LEVELS:
        yield f"factors: {total:,} levels in all, and the limit is {MAX_TOTAL_LEVELS:,}; drop some"
        return
    for name, factor in valid.items():
        owners: dict[tuple[str, ...], str] = {}
        for level, substance in (factor.substances or {}).items():
            from platewise_agent.chemistry.structures import canonical

            if level == factor.absent:
                continue
            try:
                owner = owners.setdefault(
                    (canonical(substance.smiles), *_form(level, substance)), level
                )
            except ValueError as error:
                yield f"factors.{name}: {level}: {error}; correct it"
            else:
                if owner != level:
                    remedy = "keep one, or name the form, as in 'K3PO4 (aq)'"
                    yield f"factors.{name}: {level} duplicates the structure of {owner}; {remedy}"


def _form(level: str, substance: Substance) -> tuple[str, ...]:
    """What tells two levels of one substance apart: their names, or their reagent list."""
    cells = (x for key, x in substance.columns.items() if key.casefold() in ("form", "solvent"))
    return (split_form(level)[1], *cells) if substance.smiles else ()


def method_faults(lab: Mapping[str, Any], method: Mapping[str, Any]) -> Iterator[str]:
    """A plug-in that is not installed."""
    choices = [
        ("lab.kind", lab.get("kind"), "lab", []),
        ("method.surrogate", method.get("surrogate"), "surrogate", []),
        ("method.prior", method.get("prior"), "prior", ["none"]),
        ("method.acquisition", method.get("acquisition"), "acquisition", []),
        ("method.annealer", method.get("annealer"), "sampler", ["slots"]),
    ]
    for place, name, kind, built_in in choices:
        if isinstance(name, str) and name not in (known := [*built_in, *plugins.names(kind)]):
            yield f"{place}: there is no {kind} called {name!r}; {nearest(name, known)}"
