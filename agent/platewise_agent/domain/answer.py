"""The best conditions so far, as `status` shows it."""

from dataclasses import dataclass
from typing import Any

from platewise_agent.core.conditions import Condition
from platewise_agent.spec import Spec


@dataclass(frozen=True)
class BestCondition:
    """`conditions` for a `substrate`, or for all if that is empty, with an estimate and its 90%
    interval in the target's unit.

    `wells` counts the results on the substrate, or else at the conditions. `chance` is that of
    being the best general conditions. `text` says it all in words.
    """

    substrate: dict[str, Any]
    conditions: dict[str, Any]
    estimate: float
    low: float
    high: float
    wells: int
    chance: float | None
    text: str


def condition_text(condition: Condition, spec: Spec) -> str:
    """`ligand XPhos, temperature 80 °C`, for a condition or a part of one."""
    return ", ".join(
        f"{name} {factor.text(condition[name])}"
        for name, factor in spec.factors.items()
        if name in condition
    )
