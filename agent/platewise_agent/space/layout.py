"""A space without its names: conditions as rows of small integers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest

import numpy as np

from platewise_agent.space.census import EMPTY, Census

Forbidden = Mapping[int, np.ndarray]
"""One rule: for each factor it names, a mask over that factor's levels."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Factor `f` has `sizes[f]` levels, of which a condition takes `fewest[f]` to `most[f]`.

    A row has `most[f]` slots for the factor, each a level's index or EMPTY, in falling order.
    It has `spare[f]` more, for results that hold a larger set than may be proposed today.
    A QUBO has one bit for each level, factor after factor.
    """

    sizes: tuple[int, ...]
    fewest: tuple[int, ...]
    most: tuple[int, ...]
    forbidden: tuple[Forbidden, ...] = ()
    spare: tuple[int, ...] = ()

    @cached_property
    def widths(self) -> tuple[int, ...]:
        """Each factor's number of slots."""
        return tuple(map(sum, zip_longest(self.most, self.spare, fillvalue=0)))

    @cached_property
    def slots(self) -> list[slice]:
        """Each factor's columns in a row."""
        return [slice(*ends) for ends in pairwise(accumulate(self.widths, initial=0))]

    @cached_property
    def bits(self) -> list[slice]:
        """Each factor's bits in a QUBO."""
        return [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]

    @cached_property
    def census(self) -> Census:
        return Census(self.sizes, self.fewest, self.most, self.forbidden)

    def without(self, *rules: Forbidden) -> "Layout":
        """The same layout with more conditions forbidden."""
        return replace(self, forbidden=(*self.forbidden, *rules))

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Allowed rows, drawn evenly and independently, shape (count, slots)."""
        return self.tidy(self.census.sample(count, self.widths, rng))

    def tidy(self, rows: np.ndarray) -> np.ndarray:
        """Rows with each set's members in order, so that equal conditions are equal rows."""
        rows = rows.copy()
        for slots, width in zip(self.slots, self.widths, strict=True):
            if width > 1:
                rows[..., slots] = -np.sort(-rows[..., slots], axis=-1)
        return rows

    def bits_of(self, rows: np.ndarray) -> np.ndarray:
        """The bit that each slot sets. An empty slot points one past the last bit."""
        first = np.repeat([bits.start for bits in self.bits], self.widths)
        return np.where(rows == EMPTY, sum(self.sizes), rows + first)

    def meets(self, rows: np.ndarray, factor: int, mask: np.ndarray) -> np.ndarray:
        """Which rows hold a level of `factor` that is in `mask`."""
        return np.append(mask, False)[rows[:, self.slots[factor]]].any(axis=1)

    def allows(self, rows: np.ndarray) -> np.ndarray:
        """Which tidy rows are in the space, shape (rows,)."""
        allowed = np.ones(len(rows), dtype=bool)
        for factor, slots in enumerate(self.slots):
            part = rows[:, slots]
            chosen = (part != EMPTY).sum(axis=1)
            twice = (part[:, 1:] == part[:, :-1]) & (part[:, 1:] != EMPTY)
            allowed &= (chosen >= self.fewest[factor]) & (chosen <= self.most[factor])
            allowed &= (part[:, 0] < self.sizes[factor]) & ~twice.any(axis=1)
        for rule in self.forbidden:
            matching = np.flatnonzero(allowed)
            for factor, mask in rule.items():
                matching = matching[self.meets(rows[matching], factor, mask)]
            allowed[matching] = False
        return allowed


def row_keys(rows: np.ndarray) -> list[bytes]:
    """A hashable key for each row."""
    packed = np.ascontiguousarray(rows, dtype=np.int32)
    return packed.view(f"V{4 * rows.shape[1]}").ravel().tolist()


def distinct(rows: np.ndarray, skip: set[bytes] | frozenset[bytes] = frozenset()) -> np.ndarray:
    """The first of each different row, leaving out those whose key is in `skip`."""
    first: dict[bytes, int] = {}
    for index, key in enumerate(row_keys(rows)):
        if key not in skip:
            first.setdefault(key, index)
    return rows[np.fromiter(first.values(), dtype=int, count=len(first))]
