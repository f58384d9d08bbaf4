"""The plate as a QUBO: choose exactly `size` candidates, moving by swaps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

SWEEPS = 6


@dataclass(frozen=True, eq=False)
class Selection:
    """Maximize the chosen candidates' `reward`, less the `charge` for each chosen pair.

    `reward` has shape (candidates,). `charge` is symmetric, with a zero diagonal.
    """

    reward: np.ndarray
    charge: np.ndarray
    size: int

    def energy(self, chosen: np.ndarray) -> float:
        pairs = self.charge[np.ix_(chosen, chosen)].sum(dtype=float) / 2
        return float(pairs - self.reward[chosen].sum())

    def greedy(self) -> np.ndarray:
        """The best next candidate, `size` times."""
        cost, chosen = -self.reward.astype(float), []
        for _ in range(self.size):
            chosen.append(int(cost.argmin()))
            cost += self.charge[chosen[-1]]
            cost[chosen[-1]] = np.inf
        return np.array(chosen, dtype=int)

    def offer(self, accept: Callable[[int], bool], done: Callable[[], bool]) -> None:
        """Greedy selection under constraints: add the best candidate allowed, until `done`."""
        cost = -self.reward.astype(float)
        for _ in range(len(cost)):
            if done():
                return
            if accept(best := int(cost.argmin())):
                cost += self.charge[best]
            cost[best] = np.inf

    def solve(self, rng: np.random.Generator, *starts: np.ndarray) -> np.ndarray:
        """Anneal from the best of the greedy choice and `starts`, which is then a floor."""
        best = min([*starts, self.greedy()], key=self.energy)
        chosen = best.copy()
        cost = self.charge[chosen].sum(axis=0, dtype=float) - self.reward
        barred = np.zeros(len(cost))
        barred[chosen] = np.inf
        hot = 0.5 * float(self.charge[np.ix_(chosen, chosen)].std())
        noise = np.log(rng.standard_exponential(2 * len(cost)) + 1e-30)
        for heat in [*np.linspace(hot, 0, SWEEPS), 0.0]:
            for place, shift in enumerate(rng.integers(len(cost), size=self.size)):
                cost -= self.charge[chosen[place]]
                barred[chosen[place]] = 0
                chosen[place] = (cost + barred + heat * noise[shift:][: len(cost)]).argmin()
                cost += self.charge[chosen[place]]
                barred[chosen[place]] = np.inf
        return min([best, chosen], key=self.energy)
