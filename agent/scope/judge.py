"""How a campaign with substrates chooses its wells, within the rules of any plate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from agent.proposer.choice import SHORTLIST
from agent.proposer.frontier import Frontier
from agent.proposer.judge import ByPromise
from agent.proposer.objective import Objective
from agent.proposer.pool import Pool
from agent.scope.each import Each
from agent.scope.general import General
from agent.scope.split import Split

if TYPE_CHECKING:
    from agent.proposer.situation import Situation


def scoped(plain: Objective, now: "Situation") -> Each | General:
    """The objective for the file's goal. By memory alone, every substrate gets its best bets."""
    assert now.spec.substrates is not None
    goal, parts = now.spec.substrates.goal, (plain.trainings, plain.models, plain, Split(now))
    return General(*parts, goal == "worst") if goal != "each" and plain.models else Each(*parts)


def scope_of(now: "Situation") -> Each | General:
    """The objective of a campaign that has substrates."""
    merit = now.merit
    assert isinstance(merit, Each | General)
    return merit


@dataclass(frozen=True, eq=False)
class ByScope(ByPromise):
    def pool(self, frontier: Frontier, size: int | None = None) -> Pool:
        merit = scope_of(self.now)
        if size is not None and size < self.now.spec.plate.size:
            return self._remember(merit.pool(frontier, size))
        if frontier not in self._pools:
            self._pools[frontier] = self._remember(merit.pool(frontier))
        return self._pools[frontier]

    def plate(self, frontier: Frontier, size: int) -> np.ndarray:
        merit, rows = self.now.merit, self.pool(frontier).rows
        if isinstance(merit, General) and len(rows) > size:
            return merit.plate(rows, self.now.pending(frontier)[-SHORTLIST:], size)
        return super().plate(frontier, size)
