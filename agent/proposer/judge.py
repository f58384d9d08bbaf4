"""What makes a plate good: promise under the surrogates, or balance while there are no results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from agent.annealer import Selection
from agent.proposer.choice import plate_qubo
from agent.proposer.design import balanced, spread_out
from agent.proposer.frontier import Frontier
from agent.proposer.pool import Pool, scored
from agent.space import EMPTY

if TYPE_CHECKING:
    from agent.proposer.situation import Situation

SAMPLED = 1000
RANKED_LEVELS = 200


class Judge(Protocol):
    @property
    def informed(self) -> bool:
        """Whether there are results to go by."""

    def scored(self, rows: np.ndarray) -> Pool:
        """Some different rows, best first."""

    def pool(self, frontier: Frontier) -> Pool:
        """Good rows out of a frontier."""

    def plate(self, frontier: Frontier, size: int) -> np.ndarray:
        """The best `size` rows together, or all that there are."""

    def selection(self, pool: Pool, frontier: Frontier, size: int) -> Selection:
        """The choice among the first rows of a pool, beside the wells that await a result."""


def judge_of(now: "Situation", rationed: Sequence[int]) -> Judge:
    """`rationed` are the factors of which a plate cannot try every level."""
    return ByPromise(now) if now.objective.models else ByBalance(now, rationed)


@dataclass(frozen=True, eq=False)
class ByPromise:
    now: "Situation"
    informed: bool = True

    def scored(self, rows: np.ndarray) -> Pool:
        return scored(rows, self.now.objective)

    def pool(self, frontier: Frontier) -> Pool:
        return self.now.pool(frontier)

    def plate(self, frontier: Frontier, size: int) -> np.ndarray:
        pool = self.pool(frontier)
        if len(pool.rows) <= size:
            return pool.rows
        return pool.rows[self.selection(pool, frontier, size).solve(self.now.rng)]

    def selection(self, pool: Pool, frontier: Frontier, size: int) -> Selection:
        return plate_qubo(self.now.objective, pool, self.now.pending(frontier), size)


@dataclass(frozen=True, eq=False)
class ByBalance:
    now: "Situation"
    rationed: Sequence[int]
    informed: bool = False

    def scored(self, rows: np.ndarray) -> Pool:
        promise = 1e-3 * self.now.rng.random(len(rows))
        for f, merit in self._merits.items():
            slots = rows[:, self.now.space.layout.slots[f]]
            promise += merit[slots].mean(axis=1)
        order = np.argsort(-promise)
        return Pool(rows[order], promise[order])

    def pool(self, frontier: Frontier) -> Pool:
        return self.scored(
            frontier.sample(max(SAMPLED, 3 * self.now.spec.plate.size), self.now.rng)
        )

    def plate(self, frontier: Frontier, size: int) -> np.ndarray:
        return balanced(frontier, size, self.now.rng)

    def selection(self, pool: Pool, frontier: Frontier, size: int) -> Selection:
        return spread_out(frontier, pool.rows[: max(SAMPLED, 2 * size)], size)

    @cached_property
    def _merits(self) -> dict[int, np.ndarray]:
        """Levels that stand for many others first: the middle temperature, unlike ligands."""
        merits = {}
        for f in self.rationed:
            factor, taken = self.now.space.factors[f], self.now.frontier.taken
            tried = np.unique(taken[:, self.now.space.layout.slots[f]])
            order = factor.covering(tried[tried != EMPTY], RANKED_LEVELS, self.now.rng)
            merit = np.full(len(factor.levels) + 1, -1.0)
            merit[order] = -np.arange(len(order)) / max(len(order), 1)
            merit[EMPTY] = -0.5
            merits[f] = merit
        return merits
