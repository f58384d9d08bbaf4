"""An objective that charges for substances that may consume each other."""

from dataclasses import dataclass

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.proposer.acquisition.batch import Scores
from platewise_agent.proposer.acquisition.objective import Wrapper
from platewise_agent.space.clashes import Clashes


@dataclass(frozen=True, eq=False)
class Penalized(Wrapper):
    """`inner`, less `penalty` for each clash."""

    clashes: Clashes
    penalty: float

    def scores(self, rows: np.ndarray) -> Scores:
        return self.inner.scores(rows).less(self.penalty * self.clashes.count(rows))

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        draws, penalty = self.inner.draws(count, rng), np.float32(self.penalty)
        return Qubos(
            draws.linear + penalty * self.clashes.alone[:-1],
            draws.quadratic + penalty * self.clashes.pairs[:-1, :-1],
        )
