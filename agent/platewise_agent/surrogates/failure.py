"""The chance that a condition fails, by clogging or the like, and so gives no result."""

from dataclasses import dataclass

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.domain.gauge import SIGNED
from platewise_agent.space import Space
from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates import process
from platewise_agent.surrogates.process import Process
from platewise_agent.surrogates.protocol import Training

FEWEST, MOST_WELLS = 3, 500
EVIDENCE = 2.0  # the log of a likelihood ratio, against failures that fall at random


@dataclass(frozen=True, eq=False)
class FailureModel:
    """A Gaussian process on 1 for a failed well and 0 for any other (least-squares classification,
    Rasmussen and Williams, 2006, section 6.5).
    """

    process: Process

    @classmethod
    def of(
        cls, space: Space, failed: np.ndarray, worked: np.ndarray, rng: np.random.Generator
    ) -> "FailureModel | None":
        """From the rows of both kinds of well. None unless failures follow the conditions."""
        if len(failed) < FEWEST or not len(worked):
            return None
        rows, labels = (
            np.vstack([failed, worked]),
            np.repeat([1.0, 0.0], [len(failed), len(worked)]),
        )
        order = np.lexsort((labels, *rows.T))  # not the order of arrival
        kept = order[process.subset(labels[order], MOST_WELLS, rng)]
        fitted = process.fit(
            Training(space, TargetSpec(unit=SIGNED), rows[kept], labels[kept]), rng
        )
        labels, rate = labels[kept], labels[kept].mean()
        left_out = fitted.scale.backward(fitted.scaled - fitted.left_out()[0])
        chances = left_out.clip(rate / 10, 1 - (1 - rate) / 10)
        ratios = np.where(labels, chances / rate, (1 - chances) / (1 - rate))
        return cls(fitted) if np.log(ratios).sum() > EVIDENCE else None

    def chance(self, rows: np.ndarray) -> np.ndarray:
        return self.process.scale.backward(self.process.mean(rows)).clip(0, 1)

    def qubo(self) -> Qubos:
        """The chance to second order, up to a constant."""
        mean, spread = self.process.draws(2, np.random.default_rng(0)), self.process.scale.spread
        return Qubos(np.float32(spread) * mean.linear[1:], np.float32(spread) * mean.quadratic[1:])
