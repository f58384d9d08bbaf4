"""What proposing, predicting and advising all start from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before threads can be limited)
from threadpoolctl import ThreadpoolController

from agent.annealer import open_annealer
from agent.conditions import Condition
from agent.history import History
from agent.proposer.costs import Costs
from agent.proposer.frontier import Frontier
from agent.proposer.objective import Objective
from agent.proposer.penalized import Penalized
from agent.proposer.pool import Pool, find_pool
from agent.proposer.rules.book import Rules
from agent.proposer.tradeoff import Tradeoff
from agent.space import Space, distinct, row_keys
from agent.spec import Spec
from agent.spec.cost import COST

RESULTS_FOR_THREADS = 1500  # below this, a second thread only slows the algebra down

_THREADS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Situation:
    """A campaign's state as rows of integers. Models are fitted when first asked for."""

    spec: Spec
    history: History
    space: Space
    rules: Rules
    costs: Costs | None
    frontier: Frontier
    seed: int

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @cached_property
    def objective(self) -> Objective:
        rng = np.random.default_rng(self.spec.seed)  # the same results give the same model
        fitted = Objective.fit(self.spec, self.space, self.history, rng)
        goals = {name: self.spec.targets[name] for name in fitted.models}
        costs = self.costs if self.spec.cost and self.spec.cost.optimize else None
        if costs is not None:
            goals[COST] = self.spec.goals[COST]
        if len(goals) < 2 or not fitted.models:
            return fitted
        return Tradeoff(fitted.trainings, fitted.models, self.space, goals, costs)

    @cached_property
    def expected(self) -> Objective:
        """The objective, or until there is a result, what memory expects."""
        if self.objective.models or not self.history.memory:
            return self.objective
        from agent.memory.foresight import Foresight

        return Foresight.of(self.history.memory, self.space, self.spec.targets[self.spec.leading])

    @cached_property
    def merit(self) -> Objective:
        """What wells are chosen by: `charged`, or what that is worth to a scope of substrates."""
        if self.spec.substrates is None:
            return self.charged
        from agent.scope.judge import scoped

        return scoped(self.charged, self)

    @cached_property
    def charged(self) -> Objective:
        """What is expected, less any charge for pairs that may react."""
        plain, options = self.expected, self.spec.reactivity
        if self.space.clashes is None or options is None:
            return plain
        return Penalized(plain.trainings, plain.models, plain, self.space.clashes, options.penalty)

    @property
    def last_plate(self) -> bool:
        """Whether the budget ends with the next plate."""
        return self.spec.plates == self.history.plates_used + 1

    def pending(self, frontier: Frontier | None = None) -> np.ndarray:
        """The rows that are taken but have no result."""
        measured = {key for one in self.objective.trainings.values() for key in row_keys(one.rows)}
        return distinct((frontier or self.frontier).taken, measured)

    def pool(self, frontier: Frontier | None = None, size: int | None = None) -> Pool:
        """Candidates for the next plate, within a narrower frontier if one is given."""
        annealer, size = open_annealer(self.spec.method), size or self.spec.plate.size
        return find_pool(self.merit, frontier or self.frontier, annealer, size, self.rng)


@contextmanager
def situation(
    spec: Spec,
    history: History,
    offered: Sequence[Condition] | None = None,
    asked: Sequence[Condition] = (),
) -> Iterator[Situation]:
    """The situation before the next plate, in a space that can also encode the `asked`."""
    measured = [seen.condition for seen in history.observations]
    space = Space.of(spec, [*measured, *history.taken, *(offered or ()), *asked], history.retired)
    seed = int(np.random.SeedSequence([spec.seed, history.next_plate]).generate_state(1)[0] >> 1)
    with _THREADS.limit(limits=1 if len(measured) < RESULTS_FOR_THREADS else None):
        rules = Rules(spec, space, history)
        frontier = rules.within(Frontier.of(space, history, offered))
        costs = Costs(spec, space) if spec.cost else None
        if costs and spec.cost and (most := spec.cost.at_most) is not None:
            frontier = frontier.narrowed({}, lambda rows: costs(rows) <= most * (1 + 1e-9))
        if space.clashes and spec.reactivity and spec.reactivity.action == "forbid":
            frontier = frontier.narrowed({}, space.clashes.free)
        yield Situation(spec, history, space, rules, costs, frontier, seed)
