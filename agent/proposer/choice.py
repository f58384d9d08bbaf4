"""Choosing a plate from the pool, by predicted yield, uncertainty and diversity."""

import numpy as np

from agent.annealer import Selection
from agent.proposer.objective import Objective
from agent.proposer.pool import EXPLORATION, Pool

SHORTLIST = 800
REDUNDANCY = 0.25


def plate_qubo(objective: Objective, pool: Pool, pending: np.ndarray, size: int) -> Selection:
    """The choice among the first rows of the pool.

    Two wells are charged for the uncertainty that either one's result would take from the other.
    Wells `pending` on other plates are charged for in the same way.
    """
    count = min(len(pool.rows), max(SHORTLIST, 2 * size))
    belief = objective.belief(np.vstack([pool.rows[:count], pending[-SHORTLIST:]]))
    sd = belief.sd
    squared = (belief.covariance(np.arange(len(sd))) / np.outer(sd, sd)) ** 2
    charge = (
        REDUNDANCY * EXPLORATION * (sd[:, None] + sd) / 2 * (1 - np.sqrt(1 - squared.clip(0, 1)))
    )
    np.fill_diagonal(charge, 0)
    reward = pool.promise[:count] - charge[:count, count:].sum(axis=1)
    return Selection(reward, charge[:count, :count], min(size, count))
