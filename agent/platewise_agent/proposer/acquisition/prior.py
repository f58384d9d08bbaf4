"""The objective before any result, when a prior has something to say."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.priors.informed import PriorMean
from platewise_agent.proposer.acquisition.batch import Scores
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.surrogates.process import Process
from platewise_agent.surrogates.scale import Scale

RESIDUAL_SD = 0.5  # how far conditions stray from what the priors expect, in their spreads


@dataclass(frozen=True, eq=False)
class PriorOnly(Objective):
    """It ranks conditions, and predicts no value for them."""

    prior: PriorMean

    @property
    def _sign(self) -> int:
        return self.now.spec.targets[self.now.spec.leading].sign

    @cached_property
    def _residual(self) -> Process:
        family, layout = self.prior.family(), self.now.space.layout
        kernel = replace(family.kernel(family.prior), variance=RESIDUAL_SD**2)
        # Given one result of infinite noise, a process is its prior.
        row = np.zeros((1, sum(layout.widths)), dtype=int)
        return Process(layout, Scale(None), kernel, row, np.zeros(1), doubt=1e12)

    def scores(self, rows: np.ndarray) -> Scores:
        belief = replace(self._residual.belief(rows), mean=self._sign * self.prior(rows))
        return self.acquisition.scores(belief)

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        draws = self.prior.added_to(self._residual.draws(count, rng))
        return Qubos(-self._sign * draws.linear, -self._sign * draws.quadratic)
