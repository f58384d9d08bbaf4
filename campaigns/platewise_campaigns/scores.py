"""How well a replayed campaign did, against the whole table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from platewise_agent.domain.screen import Screen

TOP = 20


@dataclass(frozen=True)
class Score:
    """`hits` is the share of the table's best conditions found; `regret` is in the target's unit.

    Regret is the distance from the best value found to the table's best.
    """

    best: float
    hits: float
    regret: float


@dataclass(frozen=True)
class Yardstick:
    """A table's `best` value, and the `threshold` that its `top` best conditions reach."""

    best: float
    threshold: float
    top: int
    sign: int

    @classmethod
    def of(cls, screen: Screen) -> "Yardstick":
        """For a screen with one row per condition."""
        sign = screen.spec.targets[screen.target].sign
        ranked = sign * np.sort(sign * screen.yields)[::-1]
        top = min(TOP, len(ranked))
        return cls(float(ranked[0]), float(ranked[top - 1]), top, sign)

    def score(self, values: ArrayLike) -> Score:
        """The score of different conditions with these true values; NaN is a failed well.

        A tie with the last of the best is a hit.
        """
        gains = self.sign * np.asarray(values, dtype=float)
        gains = gains[np.isfinite(gains)]
        if not len(gains):
            return Score(np.nan, 0.0, np.nan)
        found = int((gains >= self.sign * self.threshold).sum())
        regret = max(self.sign * self.best - float(gains.max()), 0.0)
        return Score(self.sign * float(gains.max()), min(found / self.top, 1.0), regret)
