"""An objective that charges for the chance that a well fails."""

from dataclasses import dataclass

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.proposer.acquisition.batch import Scores
from platewise_agent.proposer.acquisition.objective import Wrapper
from platewise_agent.surrogates.failure import FailureModel

CHARGE = 3.0  # in spreads of the results, for each factor of e by which success is less likely
SURE = 0.98


@dataclass(frozen=True, eq=False)
class Cautious(Wrapper):
    """`inner`, less a charge that grows without limit as failure becomes certain.

    A region that always fails never gives a result, so its uncertainty would draw wells for ever.
    """

    failure: FailureModel

    def scores(self, rows: np.ndarray) -> Scores:
        return self.inner.scores(rows).less(-CHARGE * np.log1p(-SURE * self.failure.chance(rows)))

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        draws, chance, charge = self.inner.draws(count, rng), self.failure.qubo(), 2 * CHARGE
        return Qubos(
            draws.linear + charge * chance.linear, draws.quadratic + charge * chance.quadratic
        )
