"""How a campaign's words map to the schema's, in both directions."""

import hashlib
import re

from platewise_agent.core.units import known_unit
from platewise_agent.loop.experiments import Experiment
from platewise_agent.spec import Spec

FACTOR = "platewise factor "
"""Starts a key of a record's metadata that holds a level exactly as the campaign names it."""

SIMULATED = "platewise simulated"

TIMES = {"DAY": "d", "HOUR": "h", "MINUTE": "min", "SECOND": "s"}
TEMPERATURES = {"CELSIUS": "°C", "KELVIN": "K", "FAHRENHEIT": "°F"}
_ROLES = {
    "SOLVENT": r"solvent",
    "CATALYST": r"catalyst|ligand|metal",
    "REACTANT": r"substrate|reactant|halide|amine|nucleophile|electrophile",
    "REAGENT": r"base|additive|reagent|oxidant|reductant",
}


def temperature_factor(spec: Spec) -> tuple[str, str] | None:
    """The factor that is the reaction's temperature, and the schema's name for its unit."""
    return _only(spec, TEMPERATURES, r"(reaction[ _])?(t|temp\w*)")


def time_factor(spec: Spec) -> tuple[str, str] | None:
    return _only(spec, TIMES, r"(reaction[ _])?(t|time\w*|duration|hours)")


def role_of(name: str) -> str:
    """As far as a factor's name shows it."""
    return next((r for r, word in _ROLES.items() if re.search(word, name, re.I)), "UNSPECIFIED")


def reaction_id(campaign_key: str | None, experiment: Experiment) -> str:
    """The same in every export, so that a campaign knows its own records again."""
    return "ord-" + hashlib.sha256(f"{campaign_key} {experiment.place}".encode()).hexdigest()[:32]


def _only(spec: Spec, units: dict[str, str], names: str) -> tuple[str, str] | None:
    found = [
        (name, unit)
        for name, factor in spec.factors.items()
        for unit, ours in units.items()
        if factor.numeric and known_unit(factor.unit) == ours and re.fullmatch(names, name, re.I)
    ]
    return found[0] if len(found) == 1 else None
