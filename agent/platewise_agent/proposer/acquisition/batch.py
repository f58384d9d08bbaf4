"""Batch selection: a plate from the pool, by score and diversity."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.annealer import Selection

SHORTLIST = 800
ROUNDS = 5
CONTENDERS = 200  # for one round
REDUNDANCY = 0.5
NOISE = 0.25  # of a result to come, as a share of the candidates' mean variance


@dataclass(frozen=True, eq=False)
class Scores:
    """The acquisition `value` of n conditions, of which `bonus` is owed to their uncertainty.

    `covariance(indices)` says how those uncertainties go together, on any scale.
    """

    value: np.ndarray
    bonus: np.ndarray
    covariance: Callable[[np.ndarray], np.ndarray]

    @property
    def expected(self) -> np.ndarray:
        return self.value - self.bonus

    def less(self, charge: np.ndarray) -> "Scores":
        return replace(self, value=self.value - charge)


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The best candidates of a pool: what each is `expected` to be worth, and its `bonus`.

    The bonus shrinks with the posterior's standard deviation as wells are taken, so it is kept as
    a `covariance`, with the `noise` of a result on the same scale.
    """

    expected: np.ndarray
    covariance: np.ndarray
    noise: float

    @classmethod
    def of(cls, values: np.ndarray, scores: Scores) -> "Shortlist":
        """`values` are the candidates'. `scores` are theirs, and then those of pending wells."""
        count, bonus = len(values), scores.bonus.clip(1e-6)
        covariance = scores.covariance(np.arange(len(bonus)))
        scale = bonus / np.sqrt(covariance.diagonal().clip(1e-12))
        covariance = covariance * np.outer(scale, scale)
        noise = NOISE * float(np.mean(bonus**2))
        left = _given(covariance, np.arange(count, len(covariance)), noise)
        return cls(values - scores.bonus[:count], left[:count, :count], noise)

    @property
    def bonus(self) -> np.ndarray:
        return np.sqrt(self.covariance.diagonal().clip(1e-12))

    def qubo(self, size: int, among: np.ndarray | None = None) -> Selection:
        """Two wells are charged for the bonus that either's result takes from the other."""
        among = np.arange(len(self.expected)) if among is None else among
        bonus = self.bonus[among]
        shared = (self.covariance[np.ix_(among, among)] / np.outer(bonus, bonus)) ** 2
        lost = (bonus[:, None] + bonus) / 2 * (1 - np.sqrt(1 - shared.clip(0, 1)))
        np.fill_diagonal(lost, 0)
        return Selection(self.expected[among] + bonus, REDUNDANCY * lost, min(size, len(among)))

    def plate(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """A QUBO for each round. Charges by pairs alone would count one variance many times."""
        chosen = new = np.empty(0, dtype=int)
        now = self
        for part in np.array_split(np.arange(size), min(size, ROUNDS)):
            if len(chosen):
                now = replace(now, covariance=_given(now.covariance, new, self.noise))
            order = np.argsort(-now.expected - now.bonus, kind="stable")
            among = order[~np.isin(order, chosen)][: max(CONTENDERS, 4 * len(part))]
            new = among[now.qubo(len(part), among).solve(rng)]
            chosen = np.append(chosen, new)
        return chosen


def _given(covariance: np.ndarray, measured: np.ndarray, noise: float) -> np.ndarray:
    """The covariance once some of its rows have results, whatever those turn out to be."""
    between = covariance[measured]
    own = between[:, measured] + noise * np.eye(len(measured))
    return covariance - between.T @ np.linalg.solve(own, between)
