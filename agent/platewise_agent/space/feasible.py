"""The feasible set: the conditions that may still be proposed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.history import History
from platewise_agent.space import EMPTY, Layout, Space, distinct, row_keys

FEW = 4000  # so many open conditions are quicker to score than to search
SIFTED = 20_000
WALKED = 10  # steps

Test = Callable[[np.ndarray], Sequence[bool] | np.ndarray]


@dataclass(frozen=True, eq=False)
class FeasibleSet:
    """A layout's rows, less those `taken`, and among the `listed` if the lab can run no others.

    Rows must also pass the `tests`, which stand for limits that a layout cannot express.
    """

    layout: Layout
    taken: np.ndarray
    listed: np.ndarray | None = None
    tests: tuple[Test, ...] = ()

    @classmethod
    def of(
        cls, space: Space, history: History, offered: Sequence[Condition] | None
    ) -> "FeasibleSet":
        listed = None if offered is None else space.encode(offered)
        return cls(space.layout, space.encode(history.taken), listed)

    def narrowed(self, keep: Mapping[int, np.ndarray], *tests: Test) -> "FeasibleSet":
        """The part with only these levels of some factors, given as masks, that passes `tests`."""
        bans = [{factor: ~mask} for factor, mask in keep.items() if not mask.all()]
        layout = self.layout.without(*bans) if bans else self.layout
        return replace(self, layout=layout, tests=(*self.tests, *tests)) if bans or tests else self

    def besides(self, rows: np.ndarray) -> "FeasibleSet":
        """The same with more rows taken."""
        return replace(self, taken=np.vstack([self.taken, rows]))

    def _passing(self, rows: np.ndarray) -> np.ndarray:
        for test in self.tests:
            rows = rows[np.asarray(test(rows), dtype=bool)]
        return rows

    @cached_property
    def _taken_keys(self) -> set[bytes]:
        return set(row_keys(self.taken))

    @cached_property
    def remaining(self) -> np.ndarray | None:
        """The listed rows that are open."""
        if self.listed is None:
            return None
        return self._passing(
            distinct(self.listed[self.layout.allows(self.listed)], self._taken_keys)
        )

    @cached_property
    def _remaining_keys(self) -> set[bytes]:
        return set() if self.remaining is None else set(row_keys(self.remaining))

    def keep(self, rows: np.ndarray) -> np.ndarray:
        """The first of each different row that is open."""
        rows = distinct(rows[self.layout.allows(rows)], self._taken_keys)
        if self.listed is None:
            return self._passing(rows)
        return rows[np.array([key in self._remaining_keys for key in row_keys(rows)], dtype=bool)]

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` different open rows at random, or all of them if there are fewer."""
        if self.remaining is not None:
            return rng.permutation(self.remaining)[:count]
        rows = self._passing(self._untested(count, rng))
        for sifted in (4 * count + 200, SIFTED):
            if self.tests and len(rows) < count < sifted:
                rows = self._passing(self._untested(sifted, rng))
            if len(rows) >= count / 2 and self._left > SIFTED:
                break
        return rows[:count]

    def listing(self, rng: np.random.Generator) -> np.ndarray | None:
        """Every open row, if there are few."""
        if self.remaining is not None:
            return self.remaining if len(self.remaining) <= SIFTED else None
        return self._passing(self._untested(FEW, rng)) if self._left <= FEW else None

    @property
    def sifted(self) -> bool:
        """Whether it is known only by samples, which may miss the few rows that pass its tests."""
        return bool(self.tests) and self.listed is None and self._left > SIFTED

    def around(self, rows: np.ndarray, rng: np.random.Generator) -> "FeasibleSet":
        """The part that is reached a slot at a time from `rows` and from those taken."""
        untaken = replace(self, taken=self.taken[:0])  # a walk may cross what has been run
        found = untaken.keep(np.vstack([rows, self.taken]))
        for _ in range(WALKED):
            before = len(found)
            found = distinct(np.vstack([found, untaken.neighbours(found, SIFTED, rng)]))
            if len(found) == before or len(found) > FEW + len(self.taken):
                break
        return replace(self, listed=found)

    @cached_property
    def _used(self) -> int:
        return len(distinct(self.taken[self.layout.allows(self.taken)]))

    @property
    def _left(self) -> int:
        census = self.layout.census
        return census.size - self._used * census.exact

    def _untested(self, count: int, rng: np.random.Generator) -> np.ndarray:
        wanted, exact = min(count, self._left), self.layout.census.exact
        rows, stalled = self.taken[:0], 0
        # An estimated size may be too high, so only then does the search give up.
        while len(rows) < wanted and (exact or stalled < 20):
            drawn = self.layout.sample(min(count, 4 * wanted) + self._used, rng)
            more = distinct(np.vstack([rows, drawn]), self._taken_keys)
            rows, stalled = more, stalled + (len(more) == len(rows))
        return rows[:count]

    def neighbours(self, rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """The open rows among `count` that each differ from one of `rows` in one slot."""
        layout = self.layout
        moves = np.array(
            [
                (slot, level)
                for f, slots in enumerate(layout.slots)
                for slot in range(slots.start, slots.start + layout.most[f])
                for level in range(EMPTY * (layout.fewest[f] < layout.most[f]), layout.sizes[f])
            ]
        )
        every = len(rows) * len(moves)
        source, move = np.divmod(rng.choice(every, min(count, every), replace=False), len(moves))
        moved = rows[source]
        moved[np.arange(len(moved)), moves[move, 0]] = moves[move, 1]
        return self.keep(layout.tidy(moved))
