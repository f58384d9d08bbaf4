"""A recommendation's and a robustness study's figures in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from platewise_agent.spec import Spec
from platewise_agent.spec.cost import COST

if TYPE_CHECKING:
    from platewise_agent.loop.development.choices import Choice
    from platewise_agent.loop.development.study import Study


def economy_words(spec: Spec, choice: Choice) -> Iterator[str]:
    """Sentences on its solvents, its cost and what it uses."""
    for name, solvent in choice.solvents.items():
        yield f"{name}: {solvent.text}."
    economy = choice.economy
    if choice.cost is not None:
        text = spec.goals[COST].text
        each = economy.cost_per_gram
        per_gram = "" if each is None else f", or {text(each)} for each gram of product"
        yield f"Cost: {text(choice.cost)} for a well{per_gram}."
    if economy.mass_intensity is not None:
        grams = f"{float(f'{economy.mass_intensity:.3g}'):g}"
        yield f"Mass intensity: {grams} g for each gram of product, without work-up."
    elif economy.lacking:
        yield f"No mass intensity, as {economy.lacking}."


def window_words(spec: Spec, study: Study) -> str:
    spans = [
        f"{name} {low:g} to {high:g} {spec.factors[name].unit}".strip()
        for name, (low, high) in study.window.items()
    ]
    return ", ".join(spans) or "none was found within these spans"
