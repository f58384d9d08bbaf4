"""The first plate when a prior has something to say: a balanced design that leans its way.

The prior's own best conditions are much alike, so they fail together when it is wrong. Here each
level's share of the wells grows with what the prior expects of it, up to a limit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from platewise_agent.annealer import Selection
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.design import LEVELS_BEFORE_PAIRS, spread_out
from platewise_agent.proposer.pool import Pool, pool_of
from platewise_agent.space import EMPTY, distinct
from platewise_agent.space.feasible import FeasibleSet

if TYPE_CHECKING:
    from platewise_agent.proposer.selector import Selector

LEAN = 7.0  # in a plate of `SMALL`, a level's share is even times 1 + LEAN × its expected effect
SMALL = 12  # a larger plate leans less, and tries more of the levels
USUAL_LEVELS = 6

TWINS = 2.0  # the charge for two wells that would teach the same, in spreads of the results
FAVOURED = 400
CANDIDATES = 1000
MANY_LEVELS = 48
LUCK = 6.0  # breaks near ties, in the units of the charge


@dataclass(frozen=True, eq=False)
class Leaning:
    """`blind` is the selector that the plate would have had without a prior."""

    objective: Objective
    blind: "Selector"
    informed: bool = True

    def scored(self, rows: np.ndarray) -> Pool:
        pool = self.blind.scored(rows)
        return pool_of(pool.rows, pool.score + self._expected(pool.rows))

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        favoured = self.objective.pool(feasible, size).rows[: max(FAVOURED, size or 0)]
        return self.scored(distinct(np.vstack([favoured, self.blind.pool(feasible, size).rows])))

    def plate(self, feasible: FeasibleSet, size: int) -> np.ndarray:
        rows = self.pool(feasible, size).rows
        if len(rows) <= size:
            return rows
        groups, shares = zip(*self._limits(rows, feasible), strict=True)
        room = np.ceil(size * np.concatenate(shares))
        return rows[_within(self._choice(rows, feasible, size), np.hstack(groups), room)]

    def selection(self, pool: Pool, feasible: FeasibleSet, size: int) -> Selection:
        return self._choice(pool.rows[: max(CANDIDATES, 2 * size)], feasible, size)

    def _expected(self, rows: np.ndarray) -> np.ndarray:
        return self.objective.scores(rows).expected if len(rows) else np.zeros(0)

    def _held(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each factor, which of its levels among the rows each has: shape (rows, levels)."""
        parts = (rows[:, slots] for slots in self.objective.now.space.layout.slots)
        return [(part[..., None] == np.setdiff1d(part, EMPTY)).any(axis=1) for part in parts]

    def _limits(
        self, rows: np.ndarray, feasible: FeasibleSet
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Groups of rows, shape (rows, groups), and the most of the plate that each may have.

        A level may have half, or more if its factor has few. Then come each source's favourites.
        """
        for held in self._held(rows):
            if held.size:
                yield held, np.clip(2.5 * held.mean(), 0.5, 0.85) + held.all(axis=0)
        now, prior = self.objective.now, self.objective.fitted.prior
        assert prior is not None
        sign = now.spec.targets[now.spec.leading].sign
        usual = sign * prior.each(feasible.sample(FAVOURED, now.rng))
        bar = usual.mean(axis=0) + 1e-9
        even, boldness = (usual > bar).mean(axis=0), [one.boldness for one in prior.sources]
        yield sign * prior.each(rows) > bar, even + (1 - even) * boldness

    def _choice(self, rows: np.ndarray, feasible: FeasibleSet, size: int) -> Selection:
        # A level among many has fewer wells to lose, so repeating it costs more.
        counts = np.array([held.shape[1] for held in self._held(rows)]).clip(max=MANY_LEVELS)
        choice = spread_out(feasible, rows, size, (counts > 1) * counts / USUAL_LEVELS)
        prior, scores = self.objective.fitted.prior, self.objective.scores(rows)
        skill = prior.skill if prior else 0.0
        lean = LEAN / USUAL_LEVELS * np.sqrt(SMALL * size) * (LEVELS_BEFORE_PAIRS + 1)
        lean /= (1 - skill) ** 2.5  # a tested source needs less of a hedge
        luck = LUCK * self.objective.now.rng.random(len(rows))
        choice = replace(choice, reward=choice.reward + lean * scores.expected + luck)
        if not skill:
            return choice
        twins = _twins(scores.covariance(np.arange(len(rows))))
        return replace(
            choice, charge=choice.charge + lean * TWINS * skill * min(SMALL / size, 1) * twins
        )


def _twins(covariance: np.ndarray) -> np.ndarray:
    """Near 1 for two wells that differ only in what hardly matters, and else near 0."""
    centred = (
        covariance - covariance.mean(axis=0) - covariance.mean(axis=1)[:, None] + covariance.mean()
    )
    sd = np.sqrt(centred.diagonal().clip(1e-12))
    alike = (centred / sd / sd[:, None]).clip(0).astype(np.float32) ** 8
    np.fill_diagonal(alike, 0)
    return alike


def _within(choice: Selection, groups: np.ndarray, room: np.ndarray) -> list[int]:
    """The greedy choice that leaves no group with more wells than its `room`, if that fills it."""
    chosen: list[int] = []
    refused: list[int] = []

    def accept(row: int) -> bool:
        fits = bool(room[groups[row]].all())
        room[groups[row]] -= fits
        (chosen if fits else refused).append(row)
        return fits

    choice.offer(accept, lambda: len(chosen) == choice.size)
    return [*chosen, *refused][: choice.size]
