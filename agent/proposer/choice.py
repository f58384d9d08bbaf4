"""Choosing a plate from the pool, by predicted yield, uncertainty and diversity."""

from dataclasses import dataclass

import numpy as np

from agent.annealer import Selection
from agent.proposer.objective import Objective
from agent.proposer.pool import EXPLORATION, Pool

SHORTLIST = 800
ROUNDS = 5
CONTENDERS = 200  # for one round
REDUNDANCY = 0.5
NOISE = 0.25  # of a result to come, as a share of the candidates' mean variance


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The first rows of a pool, and how unsure of them the wells taken so far will leave us."""

    mean: np.ndarray
    covariance: np.ndarray
    noise: float

    @classmethod
    def of(cls, objective: Objective, pool: Pool, pending: np.ndarray, size: int) -> "Shortlist":
        """`pending` are the wells that await a result."""
        count = min(len(pool.rows), max(SHORTLIST, 2 * size))
        belief = objective.belief(np.vstack([pool.rows[:count], pending[-SHORTLIST:]]))
        covariance = belief.covariance(np.arange(len(belief.sd)))
        scale = belief.sd / np.sqrt(covariance.diagonal().clip(1e-12))  # a surrogate may widen sd
        covariance = covariance * np.outer(scale, scale)
        mean = pool.promise[:count] - EXPLORATION * belief.sd[:count]
        noise = NOISE * float(np.mean(belief.sd**2))
        left = _given(covariance, np.arange(count, len(covariance)), noise)
        return cls(mean, left[:count, :count], noise)

    def qubo(self, size: int, among: np.ndarray | None = None) -> Selection:
        """Two wells are charged for the uncertainty that either's result takes from the other."""
        among = np.arange(len(self.mean)) if among is None else among
        sd = self._sd[among]
        shared = (self.covariance[np.ix_(among, among)] / np.outer(sd, sd)) ** 2
        lost = (sd[:, None] + sd) / 2 * (1 - np.sqrt(1 - shared.clip(0, 1)))
        np.fill_diagonal(lost, 0)
        reward = self.mean[among] + EXPLORATION * sd
        return Selection(reward, REDUNDANCY * EXPLORATION * lost, min(size, len(among)))

    def plate(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """A QUBO for each round. Charges by pairs alone would count the same doubt many times."""
        chosen, now = np.empty(0, dtype=int), self
        for part in np.array_split(np.arange(size), min(size, ROUNDS)):
            order = np.argsort(-now.mean - EXPLORATION * now._sd, kind="stable")
            among = order[~np.isin(order, chosen)][: max(CONTENDERS, 4 * len(part))]
            new = among[now.qubo(len(part), among).solve(rng)]
            chosen = np.append(chosen, new)
            now = Shortlist(self.mean, _given(now.covariance, new, self.noise), self.noise)
        return chosen

    @property
    def _sd(self) -> np.ndarray:
        return np.sqrt(self.covariance.diagonal().clip(1e-12))


def _given(covariance: np.ndarray, measured: np.ndarray, noise: float) -> np.ndarray:
    """The covariance once some of its rows have results, whatever those turn out to be."""
    between = covariance[measured]
    own = between[:, measured] + noise * np.eye(len(measured))
    return covariance - between.T @ np.linalg.solve(own, between)
