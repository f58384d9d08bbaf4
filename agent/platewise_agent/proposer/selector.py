"""What the constraints ask for wells: by acquisition, or by balance while nothing is known."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from platewise_agent.annealer import Selection
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.design import balanced, spread_out
from platewise_agent.proposer.leaning import Leaning
from platewise_agent.proposer.pool import Pool, pool_of, scored
from platewise_agent.proposer.situation import Situation
from platewise_agent.space import EMPTY, row_keys
from platewise_agent.space.feasible import FeasibleSet

SAMPLED = 1000
RANKED_LEVELS = 200
CLASH = 1e4  # outweighs any balance: with no results, nothing speaks for a pair that may react


class Selector(Protocol):
    @property
    def informed(self) -> bool:
        """Whether there are results to go by."""

    def scored(self, rows: np.ndarray) -> Pool:
        """Some different rows, best first."""

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        """Good rows out of a feasible, enough for a plate or for `size` wells."""

    def plate(self, feasible: FeasibleSet, size: int) -> np.ndarray:
        """The best `size` rows together, or all that there are."""

    def selection(self, pool: Pool, feasible: FeasibleSet, size: int) -> Selection:
        """The choice among the first rows of a pool, beside the wells that await a result."""


def selector_of(objective: Objective, rationed: Sequence[int]) -> Selector:
    """`rationed` are the factors of which a plate cannot try every level."""
    if objective.fitted.models:
        return ByAcquisition(objective)
    blind = ByBalance(objective.now, rationed)
    return Leaning(objective, blind) if objective.fitted.prior else blind


@dataclass(frozen=True, eq=False)
class ByAcquisition:
    """Rules come back to the same rows and feasible sets, so each is scored once."""

    objective: Objective
    informed: bool = True
    _scores: dict[bytes, float] = field(default_factory=dict)
    _pools: dict[FeasibleSet, Pool] = field(default_factory=dict)

    def scored(self, rows: np.ndarray) -> Pool:
        keys = row_keys(rows)
        new = [n for n, key in enumerate(keys) if key not in self._scores]
        self._remember(scored(rows[new], self.objective))
        return pool_of(rows, np.array([self._scores[key] for key in keys]))

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        if size is not None and size < self.objective.now.spec.plate.size:
            return self._remember(self.objective.pool(feasible, size))
        if feasible not in self._pools:
            self._pools[feasible] = self._remember(self.objective.pool(feasible))
        return self._pools[feasible]

    def _remember(self, pool: Pool) -> Pool:
        self._scores.update(zip(row_keys(pool.rows), pool.score.tolist(), strict=True))
        return pool

    def plate(self, feasible: FeasibleSet, size: int) -> np.ndarray:
        pool = self.pool(feasible)
        if len(pool.rows) <= size:
            return pool.rows
        return self.objective.select(pool, self.objective.now.pending(feasible), size)

    def selection(self, pool: Pool, feasible: FeasibleSet, size: int) -> Selection:
        pending = self.objective.now.pending(feasible)
        return self.objective.shortlist(pool, pending, size).qubo(size)


@dataclass(frozen=True, eq=False)
class ByBalance:
    now: Situation
    rationed: Sequence[int]
    informed: bool = False

    def scored(self, rows: np.ndarray) -> Pool:
        score = 1e-3 * self.now.rng.random(len(rows)) - self._charge(rows)
        for f, merit in self._merits.items():
            slots = rows[:, self.now.space.layout.slots[f]]
            score += merit[slots].mean(axis=1)
        return pool_of(rows, score)

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        count = max(SAMPLED, 3 * (size or self.now.spec.plate.size))
        return self.scored(feasible.sample(count, self.now.rng))

    def plate(self, feasible: FeasibleSet, size: int) -> np.ndarray:
        design = partial(balanced, rng=self.now.rng, factors=self.now.space.factors)
        if (clashes := self.now.space.clashes) is None:
            return design(feasible, size)
        rows = design(feasible.narrowed({}, clashes.free), size)
        if len(rows) == size:
            return rows
        return np.vstack([rows, design(feasible.besides(rows), size - len(rows))])

    def selection(self, pool: Pool, feasible: FeasibleSet, size: int) -> Selection:
        rows = pool.rows[: max(SAMPLED, 2 * size)]
        choice = spread_out(feasible, rows, size)
        return replace(choice, reward=choice.reward - self._charge(rows))

    def _charge(self, rows: np.ndarray) -> np.ndarray | float:
        clashes = self.now.space.clashes
        return CLASH * clashes.count(rows) if clashes else 0.0

    @cached_property
    def _merits(self) -> dict[int, np.ndarray]:
        """Levels that stand for many others first: the middle temperature, unlike ligands."""
        merits = {}
        for f in self.rationed:
            factor, taken = self.now.space.factors[f], self.now.feasible.taken
            tried = np.unique(taken[:, self.now.space.layout.slots[f]])
            order = factor.covering(tried[tried != EMPTY], RANKED_LEVELS, self.now.rng)
            merit = np.full(len(factor.levels) + 1, -1.0)
            merit[order] = -np.arange(len(order)) / max(len(order), 1)
            merit[EMPTY] = -0.5
            merits[f] = merit
        return merits
