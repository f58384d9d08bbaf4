"""The pool: a few thousand promising conditions out of a space too large to list."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from platewise_agent.annealer import Annealer
from platewise_agent.space import distinct, row_keys
from platewise_agent.space.feasible import FeasibleSet

if TYPE_CHECKING:
    from platewise_agent.proposer.acquisition.objective import Objective

DRAWS = 32
REPLICAS = 16
COEFFICIENTS = 40_000_000  # in all draws together, which bounds their memory
LEADERS = 10
CLIMBS = 3
NEIGHBOURS = 1200
AT_RANDOM = 300


@dataclass(frozen=True, eq=False)
class Pool:
    """Different open rows, best first, with the acquisition score of each."""

    rows: np.ndarray
    score: np.ndarray


def find_pool(
    objective: "Objective",
    feasible: FeasibleSet,
    annealer: Annealer,
    size: int,
    rng: np.random.Generator,
) -> Pool:
    """Candidates for a plate of `size`: the minima of QUBO draws, and conditions near the best."""
    spare = feasible.sample(max(AT_RANDOM, 2 * size), rng)
    pool = Pool(spare[:0], np.empty(0))
    if not len(spare):
        return pool
    layout = feasible.layout
    qubos = objective.draws(int(np.clip(COEFFICIENTS // sum(layout.sizes) ** 2, 2, DRAWS)), rng)
    replicas = max(REPLICAS, 4 * size // len(qubos))
    minima = distinct(np.vstack(list(annealer(layout, qubos, replicas, rng))))
    if feasible.remaining is not None and 2 * len(feasible.remaining) < layout.census.size:
        # Most minima are not in a sparse list, so take the list's own.
        lowest = np.argsort(qubos.energies(layout, feasible.remaining), axis=1)[:, : 4 * replicas]
        minima = np.vstack([minima, feasible.remaining[np.unique(lowest)]])
    count = max(NEIGHBOURS, 4 * size)
    near = feasible.neighbours(np.vstack([minima, objective.leaders(LEADERS)]), count, rng)
    pool = _with(pool, np.vstack([feasible.keep(minima), near, spare]), objective)
    # The draws lack the higher interactions, so climb from the best under the full model.
    for _ in range(CLIMBS):
        pool = _with(pool, feasible.neighbours(pool.rows[:size], count, rng), objective)
    return pool


def _with(pool: Pool, rows: np.ndarray, objective: "Objective") -> Pool:
    rows = distinct(rows, set(row_keys(pool.rows)))
    if not len(rows):
        return pool
    score = np.append(pool.score, objective.scores(rows).value)
    return pool_of(np.vstack([pool.rows, rows]), score)


def pool_of(rows: np.ndarray, score: np.ndarray) -> Pool:
    order = np.argsort(-score, kind="stable")
    return Pool(rows[order], score[order])


def scored(rows: np.ndarray, objective: "Objective") -> Pool:
    """The pool of just these rows."""
    return _with(Pool(rows[:0], np.empty(0)), rows, objective)
