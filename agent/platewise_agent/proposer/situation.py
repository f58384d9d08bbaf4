"""What proposing, predicting and advising all start from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before threads can be limited)
from threadpoolctl import ThreadpoolController

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.history import History
from platewise_agent.proposer.constraints.rules import Rules
from platewise_agent.proposer.costs import Costs
from platewise_agent.reactivity import with_clashes
from platewise_agent.space import Space, distinct, row_keys
from platewise_agent.space.feasible import FeasibleSet
from platewise_agent.spec import Spec

RESULTS_FOR_THREADS = 1500  # below this, a second thread only slows the algebra down

_THREADS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Situation:
    """A campaign's state as rows of integers."""

    spec: Spec
    history: History
    space: Space
    rules: Rules
    costs: Costs | None
    feasible: FeasibleSet
    seed: int

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def last_plate(self) -> bool:
        """Whether the budget ends with the next plate."""
        return self.spec.plates == self.history.plates_used + 1

    @cached_property
    def runnable(self) -> FeasibleSet:
        """What may be run, whether or not it has been before."""
        return replace(self.feasible, taken=self.feasible.taken[:0])

    @cached_property
    def _measured(self) -> set[bytes]:
        return set(row_keys(self.space.encode([x.condition for x in self.history.observations])))

    def pending(self, feasible: FeasibleSet) -> np.ndarray:
        """The rows that are taken but have no result."""
        return distinct(feasible.taken, self._measured)


@contextmanager
def situation(
    spec: Spec,
    history: History,
    offered: Sequence[Condition] | None = None,
    asked: Sequence[Condition] = (),
) -> Iterator[Situation]:
    """The situation before the next plate, in a space that can also encode the `asked`."""
    measured = [seen.condition for seen in history.observations]
    asked = [*asked, *history.failures, *(repeat.condition for repeat in history.repeats)]
    asked += [lone.condition for lone in history.lone_bests]
    space = Space.of(spec, [*measured, *history.taken, *(offered or ()), *asked], history.retired)
    space = with_clashes(space, spec)
    seed = int(np.random.SeedSequence([spec.seed, history.next_plate]).generate_state(1)[0] >> 1)
    with _THREADS.limit(limits=1 if len(measured) < RESULTS_FOR_THREADS else None):
        rules = Rules(spec, space, history)
        feasible = rules.within(FeasibleSet.of(space, history, offered))
        costs = Costs(spec, space) if spec.cost else None
        if costs and spec.cost and (most := spec.cost.at_most) is not None:
            feasible = feasible.narrowed({}, lambda rows: costs(rows) <= most * (1 + 1e-9))
        if space.clashes and spec.reactivity and spec.reactivity.action == "forbid":
            feasible = feasible.narrowed({}, space.clashes.free)
        yield Situation(spec, history, space, rules, costs, feasible, seed)
