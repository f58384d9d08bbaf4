"""The conditions that may still be proposed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agent.conditions import Condition
from agent.history import History
from agent.space import EMPTY, Layout, Space, distinct, row_keys


@dataclass(frozen=True, eq=False)
class Frontier:
    """A layout's rows, less those `taken`, and among the `listed` if the lab can run no others."""

    layout: Layout
    taken: np.ndarray
    listed: np.ndarray | None = None

    @classmethod
    def of(cls, space: Space, history: History, offered: Sequence[Condition] | None) -> "Frontier":
        listed = None if offered is None else space.encode(offered)
        return cls(space.layout, space.encode(history.taken), listed)

    @cached_property
    def _taken_keys(self) -> set[bytes]:
        return set(row_keys(self.taken))

    @cached_property
    def remaining(self) -> np.ndarray | None:
        """The listed rows that are open."""
        if self.listed is None:
            return None
        return distinct(self.listed[self.layout.allows(self.listed)], self._taken_keys)

    @cached_property
    def _remaining_keys(self) -> set[bytes]:
        return set() if self.remaining is None else set(row_keys(self.remaining))

    def keep(self, rows: np.ndarray) -> np.ndarray:
        """The first of each different row that is open."""
        rows = distinct(rows[self.layout.allows(rows)], self._taken_keys)
        if self.listed is None:
            return rows
        return rows[np.array([key in self._remaining_keys for key in row_keys(rows)], dtype=bool)]

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` different open rows at random, or all of them if there are fewer."""
        if self.remaining is not None:
            return rng.permutation(self.remaining)[:count]
        census = self.layout.census
        used = len(distinct(self.taken[self.layout.allows(self.taken)]))
        wanted = min(count, census.size - used) if census.exact else min(count, census.size)
        rows, stalled = self.taken[:0], 0
        # An estimated size may be too high, so only then does the search give up.
        while len(rows) < wanted and (census.exact or stalled < 20):
            more = self.keep(np.vstack([rows, self.layout.sample(count + used, rng)]))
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
