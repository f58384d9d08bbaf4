"""An objective that charges for substances that may consume each other."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from agent.annealer import Qubos
from agent.proposer.objective import Objective
from agent.surrogates import Belief

if TYPE_CHECKING:
    from agent.reactivity.clashes import Clashes


@dataclass(frozen=True, eq=False)
class Penalized(Objective):
    """`plain`, less `penalty` for each clash. Its predictions are those of `plain`."""

    plain: Objective
    clashes: "Clashes"
    penalty: float

    def belief(self, rows: np.ndarray) -> Belief:
        belief = self.plain.belief(rows)
        return replace(belief, mean=belief.mean - self.penalty * self.clashes.count(rows))

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        draws, penalty = self.plain.draws(count, rng), np.float32(self.penalty)
        return Qubos(
            draws.linear + penalty * self.clashes.alone[:-1],
            draws.quadratic + penalty * self.clashes.pairs[:-1, :-1],
        )

    def leaders(self, count: int) -> np.ndarray:
        return self.plain.leaders(count)
