"""A laid-out plate's energy: a Potts model, and so a QUBO, over each well's entry in a menu.

Wells are rewarded for their scores, and pairs of wells charged for the levels that they share.
Two neighbours along a pipette's line cost a stroke if their liquids differ.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from platewise_agent.proposer.bench.menu import Menu, Work


class Energy(NamedTuple):
    """`faults` counts the wells that are closed, repeated or beyond a limited amount."""

    value: float
    actions: float
    faults: float

    def total(self, price: float, penalty: float) -> float:
        return price * self.actions + penalty * self.faults - self.value


@dataclass(frozen=True, eq=False)
class LayoutProblem:
    """A state gives each well its entry in the menu, and ends with that of no well.

    `lines` hold the wells down the columns and along the rows, shape (lines, length) each.
    A well has the entry of its `leader`: itself, unless it is a replicate. Only the `free` factors
    of `movable` wells change. The count of each of the `features` is charged its `weight` times
    the square of its distance from its `target`.
    """

    menu: Menu
    work: Work
    channels: int
    lines: tuple[np.ndarray, np.ndarray]
    leader: np.ndarray
    movable: np.ndarray
    free: list[int]
    reward: np.ndarray
    features: np.ndarray
    target: np.ndarray
    weight: np.ndarray

    @cached_property
    def chosen(self) -> np.ndarray:
        """The wells that must each have an open entry of their own."""
        return np.flatnonzero(self.movable & (self.leader == np.arange(len(self.leader))))

    def gap(self, entries: np.ndarray) -> np.ndarray:
        """How far the count of each feature among some entries is above its target."""
        return np.bincount(self.features[entries].ravel(), minlength=len(self.target)) - self.target

    @cached_property
    def neighbours(self) -> np.ndarray:
        """The well before and after each in either direction, shape (2, 2, wells + 1)."""
        found = np.full((2, 2, len(self.leader)), len(self.leader) - 1)
        for direction, lines in enumerate(self.lines if self.channels > 1 else ()):
            found[direction, 0, lines[:, 1:]] = lines[:, :-1]
            found[direction, 1, lines[:, :-1]] = lines[:, 1:]
        found[..., -1] = len(self.leader) - 1
        return found


class Pipetting:
    """The energy when each addition is pipetted in its direction: 0 down columns, 1 along rows."""

    def __init__(self, problem: LayoutProblem, directions: np.ndarray) -> None:
        self.problem, self.directions = problem, directions
        offsets = len(problem.leader) * np.arange(len(directions))
        self._before = problem.neighbours[directions, 0] + offsets[:, None]
        # A run that is longer than the pipette takes a second stroke, and covers the line's middle.
        rows, reach = problem.lines[1], problem.channels
        starts = np.arange(1, rows.shape[1] - reach + 1 if reach > 1 else 0)
        windows = rows[:, starts[:, None] + np.arange(reach)]
        self._windows = windows + offsets[directions == 1, None, None, None]
        self._middles = rows[:, rows.shape[1] // 2] + offsets[directions == 1, None]

    @classmethod
    def best_for(cls, problem: LayoutProblem, state: np.ndarray) -> "Pipetting":
        additions = len(problem.work.liquids)
        down, along = (cls(problem, np.full(additions, way)).strokes(state) for way in (0, 1))
        return cls(problem, (along < down).astype(int))

    def strokes(self, state: np.ndarray) -> np.ndarray:
        """For each addition."""
        work = self.problem.work
        liquids, strokes = work.liquids[:, state], work.strokes[:, state]
        same = liquids == liquids.take(self._before)
        total = (strokes * ~same).sum(axis=1)
        if self._windows.size:
            long = same.take(self._windows).all(axis=3).any(axis=2)
            total[self.directions == 1] += (long * strokes.take(self._middles)).sum(axis=1)
        return total

    def energy(self, state: np.ndarray) -> Energy:
        problem, work = self.problem, self.problem.work
        used = np.bincount(work.stocks[state].ravel(), minlength=len(work.preparations)) > 0
        actions = self.strokes(state).sum() + work.weighings[state].sum() + used @ work.preparations
        own = np.sort(state[problem.chosen])
        twice = own[1:][own[1:] == own[:-1]]
        faults = np.count_nonzero(~problem.menu.open[own]) + len(twice)
        if work.available.size:
            faults += (work.takes[state].sum(axis=0) - work.available - 1e-9).clip(0).sum()
        gap = problem.gap(own)
        reward = problem.reward[own].sum() - problem.reward[twice].clip(0).sum()
        return Energy(reward - gap * gap @ problem.weight, actions, float(faults))
