"""What a source of earlier experiments predicts, and how far a campaign trusts a prior."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from platewise_agent.core.conditions import Level

if TYPE_CHECKING:
    import numpy as np

SURE = 0.8
MEMORY, PUBLIC, OPINION = "memory", "public knowledge", "the chemist's opinion"


@dataclass(frozen=True)
class Standing:
    """`trust` is the chance that the source points the right way, from 0.5 before any result.

    `weight` is how much of its prediction the model adds, where 1 is what it starts with.
    `kind` says what the source rests on, such as memory or the chemist's opinion.
    """

    source: str
    wells: int
    trust: float
    weight: float
    kind: str = MEMORY

    @property
    def text(self) -> str:
        verdict = "the results do not tell yet"
        if self.trust >= SURE:
            verdict = "the results bear it out"
        elif self.trust <= 1 - SURE:
            verdict = (
                "the results contradict it"
                if self.weight < -0.2 or self.kind == OPINION
                else "it does not help"
            )
        wells = f" ({self.wells:,} wells)" * bool(self.wells)
        return f"{self.source}{wells}: trust {self.trust:.0%}; {verdict}"


@dataclass(frozen=True, eq=False)
class Part:
    """One factor's term: `constant + towards[level, kinds[well]]`, for the campaign's `levels`.

    `hyperparameters` are the term's own: how much the factor matters, and which levels are alike.
    """

    factor: str
    levels: tuple[Level, ...]
    constant: float
    towards: np.ndarray
    kinds: np.ndarray
    hyperparameters: Sequence[float]


@dataclass(frozen=True, eq=False)
class Summary:
    """The sum, over some of the source's wells, of `weights` times the product of the `parts`.

    It is in spreads of the source's results. `spread` is that spread on the arcsine scale, if the
    results have bounds. `results` and `precedents` have each well's, in spreads and in words.
    On substrates that were left out of its fit, results rose by `slope` times its prediction, and
    correlated with it by `skill`. `likeness` is that of its substrates to the campaign's.
    """

    name: str
    wells: int
    parts: Sequence[Part]
    weights: np.ndarray
    spread: float | None
    results: np.ndarray
    precedents: Sequence[str]
    slope: float
    skill: float
    likeness: float
