"""What a scope has found so far, as `status` shows it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Answer:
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
