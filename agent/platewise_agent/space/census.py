"""Counting and sampling the allowed conditions without listing them.

Levels that the rules cannot tell apart form a group. A condition is a path that takes some number
of levels from each group in turn, and all that a path must remember is which rules it may still
complete. Paths are counted forwards and sampled backwards.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

EMPTY = -1
WORK = 400_000  # states over all groups; exact counting is #P-hard, so past this it estimates


class _State(NamedTuple):
    """Rules are bits of an integer."""

    alive: int  # rules that every earlier factor has met
    unmet: int  # those among them that this factor has still to meet
    chosen: int


@dataclass(frozen=True)
class _Step:
    """The ways through one group. Edge `i` is drawn for `target + uniform` below `ladder[i]`."""

    factor: int
    levels: np.ndarray
    ladder: np.ndarray
    source: np.ndarray
    taken: np.ndarray


class Census:
    """`size` allowed conditions, which is an estimate unless `exact`."""

    def __init__(
        self,
        sizes: Sequence[int],
        fewest: Sequence[int],
        most: Sequence[int],
        rules: Sequence[Mapping[int, np.ndarray]],
    ) -> None:
        self.exact = True
        self._steps: list[_Step] = []
        groups = [_groups(factor, size, rules) for factor, size in enumerate(sizes)]
        self._cap = max(256, WORK // sum(map(len, groups)))
        named = [_bits([factor in rule for rule in rules]) for factor in range(len(sizes))] + [0]
        paths = {_State(_bits([True] * len(rules)), named[0], 0): 1}
        for factor, by_rules in enumerate(groups):
            ending = _bits([max(rule) == factor for rule in rules])
            for number, (met, levels) in enumerate(by_rules.items(), start=1):
                edges: dict[_State, list[tuple[int, int, int]]] = defaultdict(list)
                for source, ((alive, unmet, chosen), ways) in enumerate(paths.items()):
                    for taken in range(min(len(levels), most[factor] - chosen) + 1):
                        left, total = unmet & ~met if taken else unmet, chosen + taken
                        if alive & ending & ~left:
                            continue
                        if number == len(by_rules):
                            if total < fewest[factor]:
                                continue
                            state = _State(alive & ~left, alive & ~left & named[factor + 1], 0)
                        elif total == most[factor]:
                            state = _State(alive & ~left, 0, total)
                        else:
                            state = _State(alive, left, total)
                        edges[state].append((source, taken, ways * comb(len(levels), taken)))
                paths = self._record(factor, levels, edges)
        self.size = sum(paths.values())

    def _record(
        self, factor: int, levels: list[int], edges: Mapping[_State, list[tuple[int, int, int]]]
    ) -> dict[_State, int]:
        totals = {state: sum(edge[2] for edge in into) for state, into in edges.items()}
        paths = self._thinned(totals)
        ladder, sources, takes = [], [], []
        for target, state in enumerate(paths):
            running = 0
            for source, taken, ways in edges[state]:
                running += ways
                ladder.append(target + running / totals[state])
                sources.append(source)
                takes.append(taken)
        self._steps.append(_Step(factor, *map(np.array, (levels, ladder, sources, takes))))
        return paths

    def _thinned(self, paths: dict[_State, int]) -> dict[_State, int]:
        """At most `_cap` states, kept in proportion to their paths and standing in for the rest."""
        if len(paths) <= self._cap:
            return paths
        self.exact = False
        share = -(-sum(paths.values()) // self._cap)
        kept, carried = {}, share // 2
        for state, ways in paths.items():
            if ways >= share:
                kept[state] = ways
            elif (carried := carried + ways) >= share:
                kept[state] = share
                carried -= share
        return kept

    def sample(self, count: int, widths: Sequence[int], rng: np.random.Generator) -> np.ndarray:
        """Rows of shape (count, slots), with a set's members in no particular order."""
        parts = [np.full((count, width), EMPTY) for width in widths]
        filled = np.zeros((len(parts), count), dtype=int)
        state = np.zeros(count, dtype=int)
        for step in reversed(self._steps):
            edge = np.searchsorted(step.ladder, state + rng.uniform(1e-9, 1 - 1e-9, count))
            state, taken = step.source[edge], step.taken[edge]
            picks = np.empty((count, taken.max(initial=0)), dtype=int)
            for nth in range(picks.shape[1]):
                rows = np.flatnonzero(taken > nth)
                pick = rng.integers(len(step.levels) - nth, size=len(rows))
                for earlier in np.sort(picks[rows, :nth], axis=1).T:
                    pick += pick >= earlier
                picks[rows, nth] = pick
                parts[step.factor][rows, filled[step.factor, rows]] = step.levels[pick]
                filled[step.factor, rows] += 1
        return np.hstack(parts)


def _bits(flags: Sequence[bool]) -> int:
    return sum(1 << index for index, flag in enumerate(flags) if flag)


def _groups(
    factor: int, size: int, rules: Sequence[Mapping[int, np.ndarray]]
) -> dict[int, list[int]]:
    """A factor's levels, by the rules that they meet."""
    met = [0] * size
    for index, rule in enumerate(rules):
        for level in np.flatnonzero(rule.get(factor, ())).tolist():
            met[level] |= 1 << index
    groups = defaultdict(list)
    for level, rules_met in enumerate(met):
        groups[rules_met].append(level)
    return groups
