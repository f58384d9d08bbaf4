"""A factor that has been run at one level gets a ladder: a good condition at several others.

Until then a surrogate knows nothing of the factor, and a cost would send every well to its
cheapest level.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from platewise_agent.proposer.situation import Situation
from platewise_agent.space import distinct

RUNGS = 4
SETTLED = 4  # so many different conditions at one level are a choice, and not a first try


@dataclass(frozen=True, eq=False)
class Ladders:
    now: Situation

    @cached_property
    def unvaried(self) -> dict[int, int]:
        """The one level in every result, of each number and each factor that was added later."""
        now = self.now
        rows = now.space.encode([seen.condition for seen in now.history.observations])
        rows, found = distinct(now.space.as_planned(rows)), {}
        for f, (factor, slots) in enumerate(
            zip(now.space.factors, now.space.layout.slots, strict=True)
        ):
            spec, levels = factor.spec, np.unique(rows[:, slots])
            opened = spec.earlier is not None or (spec.numeric and len(rows) >= SETTLED)
            if opened and len(levels) == 1 < factor.offered and not (spec.choose or spec.only_with):
                found[f] = int(levels[0])
        return {
            f: x for f, x in found.items() if now.rules.names[f] not in now.spec.substrate_factors
        }

    @cached_property
    def due(self) -> dict[int, list[int]]:
        """The rungs of each such factor that no waiting plate varies, the most telling first."""
        space, taken = self.now.space, self.now.space.as_planned(self.now.feasible.taken)
        return {
            f: self._rungs(f, level)
            for f, level in self.unvaried.items()
            if (taken[:, space.layout.slots[f].start] == level).all()
        }

    @property
    def settings(self) -> dict[int, tuple[int, ...]]:
        """A new factor of the whole plate takes its first rung, and never leaps to an end."""
        wide, factors = self.now.rules.wide, self.now.space.factors
        new = [f for f in self.due if f in wide and factors[f].spec.earlier is not None]
        return {f: (self.due[f][0],) for f in new}

    def wells(self, leaders: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
        """Rows and their reasons: each leader in turn, with one factor at a time on a rung."""
        space, wide = self.now.space, self.now.rules.wide
        ladders = [[(f, x) for x in rungs] for f, rungs in self.due.items() if f not in wide]
        for leader in leaders if ladders else ():
            for f, rung in (step for steps in zip_longest(*ladders) for step in steps if step):
                row, factor = leader.copy(), space.factors[f]
                row[space.layout.slots[f].start] = rung
                was = factor.spec.text(factor.levels[self.unvaried[f]])
                yield row, f"Ladder: a good condition at another {factor.name}, so far only {was}."

    @property
    def size(self) -> int:
        """The wells of one ladder for each factor."""
        return sum(len(rungs) for f, rungs in self.due.items() if f not in self.now.rules.wide)

    def held(self, rows: np.ndarray) -> np.ndarray:
        """The rows with each unvaried factor at its measured level."""
        rows = rows.copy()
        for f, level in self.unvaried.items():
            rows[:, self.now.space.layout.slots[f].start] = level
        return rows

    def _rungs(self, f: int, level: int) -> list[int]:
        factor = self.now.space.factors[f]
        if not factor.spec.numeric:
            return factor.covering(np.array([level]), RUNGS, np.random.default_rng(0))
        gaps = factor.gaps[: factor.offered]
        even = np.linspace(0, gaps[:, 0].max(), RUNGS + 1)
        rungs = np.unique(np.abs(gaps[:, [0]] - even).argmin(axis=0))
        if len(rungs) > RUNGS or level in rungs:  # the measured level stands for the nearest
            rungs = np.delete(rungs, gaps[rungs, level].argmin())
        return rungs[np.argsort(np.abs(gaps[rungs, level] - 0.4), kind="stable")].tolist()
