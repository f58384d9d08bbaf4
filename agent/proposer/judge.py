"""What makes a plate good: promise under the surrogates, or balance while there are no results."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from agent.annealer import Selection
from agent.proposer.choice import Shortlist
from agent.proposer.design import balanced, spread_out
from agent.proposer.frontier import Frontier
from agent.proposer.pool import Pool, scored
from agent.space import EMPTY, row_keys

if TYPE_CHECKING:
    from agent.proposer.situation import Situation

SAMPLED = 1000
RANKED_LEVELS = 200
CLASH = 1e4  # outweighs any balance: with no results, nothing speaks for a pair that may react


class Judge(Protocol):
    @property
    def informed(self) -> bool:
        """Whether there are results to go by."""

    def scored(self, rows: np.ndarray) -> Pool:
        """Some different rows, best first."""

    def pool(self, frontier: Frontier, size: int | None = None) -> Pool:
        """Good rows out of a frontier, enough for a plate or for `size` wells."""

    def plate(self, frontier: Frontier, size: int) -> np.ndarray:
        """The best `size` rows together, or all that there are."""

    def selection(self, pool: Pool, frontier: Frontier, size: int) -> Selection:
        """The choice among the first rows of a pool, beside the wells that await a result."""


def judge_of(now: "Situation", rationed: Sequence[int]) -> Judge:
    """`rationed` are the factors of which a plate cannot try every level."""
    if not now.objective.models and not now.history.memory:
        return ByBalance(now, rationed)
    if now.spec.substrates is None:
        return ByPromise(now)
    from agent.scope.judge import ByScope

    return ByScope(now)


@dataclass(frozen=True, eq=False)
class ByPromise:
    """Rules come back to the same rows and frontiers, so each is scored once."""

    now: "Situation"
    informed: bool = True
    _promise: dict[bytes, float] = field(default_factory=dict)
    _pools: dict[Frontier, Pool] = field(default_factory=dict)

    def scored(self, rows: np.ndarray) -> Pool:
        keys = row_keys(rows)
        new = [n for n, key in enumerate(keys) if key not in self._promise]
        self._remember(scored(rows[new], self.now.merit))
        return _best_first(rows, np.array([self._promise[key] for key in keys]))

    def pool(self, frontier: Frontier, size: int | None = None) -> Pool:
        if size is not None and size < self.now.spec.plate.size:
            return self._remember(self.now.pool(frontier, size))
        if frontier not in self._pools:
            self._pools[frontier] = self._remember(self.now.pool(frontier))
        return self._pools[frontier]

    def _remember(self, pool: Pool) -> Pool:
        self._promise.update(zip(row_keys(pool.rows), pool.promise.tolist(), strict=True))
        return pool

    def plate(self, frontier: Frontier, size: int) -> np.ndarray:
        pool = self.pool(frontier)
        if len(pool.rows) <= size:
            return pool.rows
        return pool.rows[self._shortlist(pool, frontier, size).plate(size, self.now.rng)]

    def selection(self, pool: Pool, frontier: Frontier, size: int) -> Selection:
        return self._shortlist(pool, frontier, size).qubo(size)

    def _shortlist(self, pool: Pool, frontier: Frontier, size: int) -> Shortlist:
        return Shortlist.of(self.now.merit, pool, self.now.pending(frontier), size)


@dataclass(frozen=True, eq=False)
class ByBalance:
    now: "Situation"
    rationed: Sequence[int]
    informed: bool = False

    def scored(self, rows: np.ndarray) -> Pool:
        promise = 1e-3 * self.now.rng.random(len(rows)) - self._charge(rows)
        for f, merit in self._merits.items():
            slots = rows[:, self.now.space.layout.slots[f]]
            promise += merit[slots].mean(axis=1)
        return _best_first(rows, promise)

    def pool(self, frontier: Frontier, size: int | None = None) -> Pool:
        count = max(SAMPLED, 3 * (size or self.now.spec.plate.size))
        return self.scored(frontier.sample(count, self.now.rng))

    def plate(self, frontier: Frontier, size: int) -> np.ndarray:
        if (clashes := self.now.space.clashes) is None:
            return balanced(frontier, size, self.now.rng)
        rows = balanced(frontier.narrowed({}, clashes.free), size, self.now.rng)
        if len(rows) == size:
            return rows
        return np.vstack([rows, balanced(frontier.besides(rows), size - len(rows), self.now.rng)])

    def selection(self, pool: Pool, frontier: Frontier, size: int) -> Selection:
        rows = pool.rows[: max(SAMPLED, 2 * size)]
        choice = spread_out(frontier, rows, size)
        return replace(choice, reward=choice.reward - self._charge(rows))

    def _charge(self, rows: np.ndarray) -> np.ndarray | float:
        clashes = self.now.space.clashes
        return CLASH * clashes.count(rows) if clashes else 0.0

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


def _best_first(rows: np.ndarray, promise: np.ndarray) -> Pool:
    order = np.argsort(-promise, kind="stable")
    return Pool(rows[order], promise[order])
