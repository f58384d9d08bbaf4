"""Candidates under rules: every open condition where there are few, and else variations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from platewise_agent.proposer.pool import Pool
from platewise_agent.proposer.selector import Selector
from platewise_agent.space import EMPTY, Layout, distinct
from platewise_agent.space.feasible import FeasibleSet

Levels = Mapping[int, tuple[int, ...]]
"""The slots of some factors."""

AT_RANDOM = 1000


@dataclass(frozen=True, eq=False)
class Candidates:
    """Open rows, best first. They are `complete` if the feasible has no others."""

    pool: Pool
    complete: bool

    @classmethod
    def of(
        cls,
        feasible: FeasibleSet,
        selector: Selector,
        rng: np.random.Generator,
        size: int | None = None,
    ) -> "Candidates":
        if (rows := feasible.listing(rng)) is not None:
            return cls(selector.scored(rows), True)
        return cls(selector.pool(feasible, size), False).plus(
            feasible.sample(AT_RANDOM, rng), selector
        )

    @property
    def rows(self) -> np.ndarray:
        return self.pool.rows

    def only(self, kept: np.ndarray) -> "Candidates":
        return Candidates(Pool(self.pool.rows[kept], self.pool.score[kept]), self.complete)

    def plus(self, rows: np.ndarray, selector: Selector) -> "Candidates":
        return Candidates(selector.scored(distinct(np.vstack([self.rows, rows]))), self.complete)


def levels_in(layout: Layout, row: np.ndarray, factors: Sequence[int]) -> Levels:
    return {f: tuple(row[layout.slots[f]].tolist()) for f in factors}


def with_levels(layout: Layout, rows: np.ndarray, levels: Levels) -> np.ndarray:
    """The rows, changed to have these levels."""
    rows = rows.copy()
    for factor, slots in levels.items():
        rows[:, layout.slots[factor]] = slots
    return rows


def have_levels(layout: Layout, rows: np.ndarray, levels: Levels) -> np.ndarray:
    """Which rows have these levels already."""
    return (with_levels(layout, rows, levels) == rows).all(axis=1)


def levels_used(layout: Layout, rows: np.ndarray, factors: Sequence[int]) -> dict[int, np.ndarray]:
    """For each factor, a mask over its levels."""
    return {f: np.isin(np.arange(layout.sizes[f]), rows[:, layout.slots[f]]) for f in factors}


def held_at(feasible: FeasibleSet, levels: Levels) -> FeasibleSet:
    """The part of a feasible that has these levels."""
    layout = feasible.layout
    keep = {f: np.isin(np.arange(layout.sizes[f]), slots) for f, slots in levels.items()}
    if all(layout.fewest[f] == sum(x != EMPTY for x in slots) for f, slots in levels.items()):
        return feasible.narrowed(keep)
    return feasible.narrowed(keep, lambda rows: have_levels(layout, rows, levels))


def groups_of(layout: Layout, rows: np.ndarray, factors: Sequence[int]) -> list[np.ndarray]:
    """The indices of the rows that agree on some factors, in the order of their first rows."""
    columns = [slot for f in factors for slot in range(layout.slots[f].start, layout.slots[f].stop)]
    groups: dict[tuple[int, ...], list[int]] = {}
    for index, key in enumerate(rows[:, columns].tolist()):
        groups.setdefault(tuple(key), []).append(index)
    return [np.array(group) for group in groups.values()]
