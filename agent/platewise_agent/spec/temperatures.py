"""The temperatures that a campaign file states."""

import re
from collections.abc import Iterator

from platewise_agent.core.units import TEMPERATURES, converted, known_unit
from platewise_agent.spec.campaign import Spec

_CELSIUS = re.compile(r"(?<![\d.,])(?<!(?<!\d)[-−–])(\d{1,3}(?:\.\d+)?) ?(?:[°º˚] ?C|℃)")


def temperature_factors(spec: Spec) -> Iterator[tuple[str, str]]:
    """Each factor that is a temperature, and its unit."""
    for name, factor in spec.factors.items():
        unit = known_unit(factor.unit or "°C" * ("temp" in name.casefold()))
        if factor.numeric and unit in TEMPERATURES:
            yield name, unit


def stated_temperatures(spec: Spec) -> Iterator[float]:
    """In °C: the top of each such factor, and those above zero in a label or a step's note."""
    for name, unit in temperature_factors(spec):
        yield converted(max(map(float, spec.factors[name].levels)), unit, "°C")
    texts = [
        name for factor in spec.factors.values() if not factor.numeric for name in factor.names
    ]
    texts += [step.note for step in spec.dosing.steps] if spec.dosing else []
    yield from (float(number) for text in texts for number in _CELSIUS.findall(text))
