"""The first plate when a prior has something to say: a balanced design that leans its way.

The prior's own best conditions are much alike, so they fail together when it is wrong. Here each
level's share of the wells grows with what the prior expects of it, up to a limit.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from platewise_agent.annealer import Selection
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.design import LEVELS_BEFORE_PAIRS, spread_out
from platewise_agent.proposer.pool import Pool, best_first
from platewise_agent.space import EMPTY, distinct
from platewise_agent.space.feasible import FeasibleSet

if TYPE_CHECKING:
    from platewise_agent.proposer.selector import Selector

LEAN = 10.0  # in a plate of `SMALL`, a level's share is even times 1 + LEAN × its expected effect
SMALL = 12  # a larger plate leans less, and tries more of the levels
USUAL_LEVELS = 6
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
        return best_first(pool.rows, pool.score + self._expected(pool.rows))

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        favoured = self.objective.pool(feasible, size).rows[: max(FAVOURED, size or 0)]
        return self.scored(distinct(np.vstack([favoured, self.blind.pool(feasible, size).rows])))

    def plate(self, feasible: FeasibleSet, size: int) -> np.ndarray:
        rows = self.pool(feasible, size).rows
        if len(rows) <= size:
            return rows
        chosen = _within_limits(self._choice(rows, feasible, size), self._held(rows))
        return rows[chosen]

    def selection(self, pool: Pool, feasible: FeasibleSet, size: int) -> Selection:
        return self._choice(pool.rows[: max(CANDIDATES, 2 * size)], feasible, size)

    def _expected(self, rows: np.ndarray) -> np.ndarray:
        return self.objective.scores(rows).expected if len(rows) else np.zeros(0)

    def _held(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each factor, which of its levels among the rows each has: shape (rows, levels)."""
        parts = (rows[:, slots] for slots in self.objective.now.space.layout.slots)
        return [(part[..., None] == np.setdiff1d(part, EMPTY)).any(axis=1) for part in parts]

    def _choice(self, rows: np.ndarray, feasible: FeasibleSet, size: int) -> Selection:
        # A level among many has fewer wells to lose, so repeating it costs more.
        counts = np.array([held.shape[1] for held in self._held(rows)]).clip(max=MANY_LEVELS)
        choice = spread_out(feasible, rows, size, (counts > 1) * counts / USUAL_LEVELS)
        lean = LEAN / USUAL_LEVELS * np.sqrt(SMALL * size) * (LEVELS_BEFORE_PAIRS + 1)
        luck = LUCK * self.objective.now.rng.random(len(rows))
        return replace(choice, reward=choice.reward + lean * self._expected(rows) + luck)


def _within_limits(choice: Selection, held: list[np.ndarray]) -> list[int]:
    """The greedy choice in which no level has more than half the wells, or a few levels' share."""
    limits = [
        np.clip(2.5 * part.mean(), 0.5, 0.85) + part.all(axis=0) for part in held if part.size
    ]
    levels, room = np.hstack(held), np.ceil(choice.size * np.concatenate(limits))
    chosen: list[int] = []
    refused: list[int] = []

    def accept(row: int) -> bool:
        fits = bool(room[levels[row]].all())
        room[levels[row]] -= fits
        (chosen if fits else refused).append(row)
        return fits

    choice.offer(accept, lambda: len(chosen) == choice.size)
    return [*chosen, *refused][: choice.size]
