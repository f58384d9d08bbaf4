"""The virtual lab's reaction: a palladium-catalysed amination of a base-sensitive aryl chloride.

The yield comes from a catalytic cycle whose slowest step limits it, a catalyst that dies, and
three side reactions. No surrogate has this form.
"""

import math
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from itertools import combinations
from typing import Any

from platewise_adapters.labs.simulated import stream
from platewise_agent.chemistry.reagents import find_reagent, means_nothing
from platewise_agent.core.conditions import Condition, Level

USUAL_SETTINGS = {"temperature": 90.0, "loading": 2.0, "concentration": 0.2, "time": 16.0}
"""In °C, mol%, M and hours, for a campaign that does not vary them."""

_ROLES = ("ligand", "palladium", "base", "solvent", "additive")


def true_yield(condition: Condition, variant: str = "") -> float:
    """The yield in percent, without noise. Each `variant` has other quirks, for another target.

    Any campaign can be run: a factor or level that the model lacks gets made-up properties.
    """
    levels = {name.casefold(): level for name, level in condition.items()}
    settings = dict(USUAL_SETTINGS)
    for name in USUAL_SETTINGS:
        if isinstance(value := levels.get(name), int | float):
            settings[name] = min(max(value, -80 if name == "temperature" else 1e-6), 300)
            del levels[name]
    temperature, loading, concentration, hours = settings.values()
    donor, bulk, grip = _properties("ligand", levels)
    ready, needs_base = _properties("palladium", levels)
    strength, solubility, nucleophilicity = _properties("base", levels)
    polarity, coordination, protic = _properties("solvent", levels)
    phase_transfer, water, halide = _properties("additive", levels)

    def arrhenius(kilojoules: float) -> float:
        return math.exp(kilojoules / 8.314e-3 * (1 / 363.15 - 1 / (temperature + 273.15)))

    dissolved = min(1.0, solubility + 0.5 * polarity**2 + 0.25 * phase_transfer)
    basicity = strength + 0.15 * polarity - (protic + water) * max(0.0, strength - 0.6)
    active = ready + (1 - ready) * needs_base * min(1.0, basicity * dissolved * arrhenius(30))

    # Turnovers an hour, for each step of the cycle.
    addition = 40 * math.exp(7 * (donor - 0.8) + 2 * (bulk - 0.7)) * arrhenius(65)
    binding = 50 * dissolved * math.exp(9 * (basicity - 0.7) - 9 * max(0.0, bulk - 0.72))
    binding *= arrhenius(45) * math.sqrt(concentration / 0.2) / (1 + 6 * halide * (1 - polarity))
    elimination = 45 * math.exp(8 * (bulk - 0.7) - 2 * (donor - 0.8)) * arrhenius(80)
    cycle = _quirks(levels, variant) / (1 / addition + 1 / binding + 1 / elimination)
    cycle /= 1 + 8 * coordination**2 * (1.2 - grip)

    death = 0.3 * math.exp(4 * (0.65 - grip) + 1.5 * water * (1 - grip)) * arrhenius(95)
    lifetime = -math.expm1(-death * hours) / death
    capacity = loading / 100 * active * cycle * lifetime
    # A catalyst with life left in it arylates the product a second time, unless it is bulky.
    again = 0.03 * math.exp(4 * (0.75 - bulk))
    conversion = -math.expm1(-capacity) * math.exp(-again * capacity)

    attack = nucleophilicity**2 * dissolved * (0.3 + polarity + water) * concentration / 0.2
    survives = 1 / (1 + 2.2 * attack * arrhenius(55) * hours / 16)
    reduction = (0.03 + 0.9 * protic**2 * basicity) * math.exp(4 * (0.65 - bulk)) * arrhenius(20)
    return 100 * conversion * survives / (1 + max(reduction, 0.0))


@cache
def _reagents() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("amination.toml").read_text("utf-8"))


def _properties(role: str, levels: dict[str, Level]) -> tuple[float, ...]:
    return _level_properties(role, levels.get(role, _reagents()[role]["usual"]))


@lru_cache(maxsize=20_000)
def _level_properties(role: str, level: Level) -> tuple[float, ...]:
    table = _reagents()[role]
    if isinstance(level, tuple):
        members = [_level_properties(role, member) for member in level or ("None",)]
        return tuple(map(max, zip(*members, strict=True)))
    name = _usual_name(level)
    if name in table["levels"]:
        return tuple(table["levels"][name])
    if name == "None":
        return (0.01,) * len(table["properties"])
    # Somewhere between two reagents that the model knows.
    random = stream(role, name)
    one, other = random.choice(list(table["levels"].values()), size=2, replace=False)
    return tuple((one + random.random() * (other - one)).tolist())


def _usual_name(level: Level) -> str:
    if isinstance(level, str) and means_nothing(level):
        return "None"
    return reagent.name if (reagent := find_reagent(str(level))) else str(level)


def _quirks(levels: dict[str, Level], variant: str) -> float:
    """What no property explains: a factor on the rate for some levels, pairs and triples."""
    items = sorted(levels.items())
    total = sum(_quirk(variant, item) for item in items if variant or item[0] not in _ROLES)
    for size, spread in ((2, 1.4), (3, 0.8)):
        groups = list(combinations(items[:8], size))
        total += (
            spread * sum(_quirk(variant, *group) for group in groups) / (len(groups) or 1) ** 0.5
        )
    return math.exp(min(max(total, -20), 20))


@lru_cache(maxsize=200_000)
def _quirk(variant: str, *items: tuple[str, Level]) -> float:
    """Heavy-tailed, with a standard deviation of about 0.7."""
    return 0.5 * float(stream(variant, items).laplace())
