"""What a plate is chosen to maximize: an acquisition rule, applied to the fitted surrogates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platewise_agent.annealer import Qubos, open_annealer
from platewise_agent.core import plugins
from platewise_agent.domain.outlook import Outlook
from platewise_agent.proposer.acquisition.batch import SHORTLIST, Scores, Shortlist
from platewise_agent.proposer.acquisition.rule import Acquisition
from platewise_agent.proposer.fitting import Fit
from platewise_agent.proposer.pool import Pool, find_pool
from platewise_agent.proposer.reasons import BALANCED, reasons
from platewise_agent.proposer.situation import Situation
from platewise_agent.proposer.stopping import for_best_well
from platewise_agent.space.feasible import FeasibleSet
from platewise_agent.surrogates import Belief, Model


@dataclass(frozen=True, eq=False)
class Objective:
    """The objective for a single target. Other objectives override what they do differently."""

    now: Situation
    fitted: Fit

    @cached_property
    def acquisition(self) -> Acquisition:
        return plugins.load("acquisition", self.now.spec.method.acquisition)()

    @property
    def plain(self) -> "Objective":
        """The same without any penalty or scope."""
        return self

    @property
    def _only(self) -> tuple[int, Model]:
        ((name, model),) = self.fitted.models.items()
        return self.fitted.trainings[name].target.sign, model

    def scores(self, rows: np.ndarray) -> Scores:
        """Higher is better."""
        sign, model = self._only
        belief = getattr(model, "ranking", model.belief)(rows)
        return self.acquisition.scores(Belief(sign * belief.mean, belief.sd, belief.covariance))

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        """Thompson samples, as energies: lower is better."""
        sign, model = self._only
        draws = model.draws(count, rng)
        return Qubos(-sign * draws.linear, -sign * draws.quadratic)

    def leaders(self, count: int) -> np.ndarray:
        """Measured rows whose neighbours are worth a look."""
        return np.vstack([self.now.feasible.taken[:0], *self.fitted.leaders(count)])

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        """Candidates for a plate, or for `size` wells."""
        spec = self.now.spec
        annealer = open_annealer(spec.method)
        return find_pool(self, feasible, annealer, size or spec.plate.size, self.now.rng)

    def shortlist(self, pool: Pool, pending: np.ndarray, size: int) -> Shortlist:
        """The first rows of a pool, beside the `pending` wells, which await a result."""
        count = max(SHORTLIST, 2 * size)
        scores = self.scores(np.vstack([pool.rows[:count], pending[-SHORTLIST:]]))
        return Shortlist.of(pool.score[:count], scores)

    def select(self, pool: Pool, pending: np.ndarray, size: int) -> np.ndarray:
        """The `size` rows of a pool that are best together."""
        shortlist = self.shortlist(pool, pending, size)
        return pool.rows[self.acquisition.select(shortlist, size, self.now.rng)]

    def reasons(self, rows: np.ndarray) -> list[str]:
        """Why each row is worth a well."""
        if not self.fitted.models:
            return [BALANCED] * len(rows)
        first = min(self.fitted.models, key=lambda name: name != self.now.spec.leading)
        return reasons(self.fitted.trainings[first], rows, self.fitted.models[first].predict(rows))

    def outlook(self, untried: np.ndarray | None) -> Outlook:
        """Whether to go on, given the best `untried` rows, or None if none is left."""
        return for_best_well(self.now, self.fitted, untried)


@dataclass(frozen=True, eq=False)
class Wrapper(Objective):
    """An objective that passes on to `inner` whatever it does not change."""

    inner: Objective

    @property
    def plain(self) -> Objective:
        return self.inner.plain

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        return self.inner.draws(count, rng)

    def leaders(self, count: int) -> np.ndarray:
        return self.inner.leaders(count)

    def reasons(self, rows: np.ndarray) -> list[str]:
        return self.inner.reasons(rows)

    def outlook(self, untried: np.ndarray | None) -> Outlook:
        return self.inner.outlook(untried)
