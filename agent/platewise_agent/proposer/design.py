"""The plate for when nothing is known: every level, and every pair of levels, equally often."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from platewise_agent.annealer import Selection
from platewise_agent.space import EMPTY, Factor, Layout, distinct
from platewise_agent.space.feasible import FeasibleSet

SPARE_CANDIDATES = 600
LEVELS_BEFORE_PAIRS = 20.0
UNLIKE = 10.0


def balanced(
    feasible: FeasibleSet, size: int, rng: np.random.Generator, factors: Sequence[Factor] = ()
) -> np.ndarray:
    """Up to `size` open rows that are balanced among themselves and with those already taken.

    Where one of the `factors` lists more levels than there are wells, unlike ones are taken.
    """
    design = feasible.keep(_design(feasible.layout, size, rng))
    rows = distinct(np.vstack([design, feasible.sample(size + SPARE_CANDIDATES, rng)]))
    if len(rows) <= size:
        return rows
    choice = spread_out(feasible, rows, size)
    for factor, slots in zip(factors, feasible.layout.slots, strict=False):
        if factor.offered > size and not (factor.spec.range or factor.spec.choose):
            levels = rows[:, slots.start]
            alike = UNLIKE * factor.likeness[np.ix_(levels, levels)] * (1 - np.eye(len(rows)))
            choice = replace(choice, charge=choice.charge + alike)
    reward, charge = choice.reward, choice.charge
    # Rules may have taken rows out of the design. The least alike of the others fill the gaps.
    kept = len(design)
    rest = reward[kept:] - charge[:kept, kept:].sum(axis=0)
    filling = kept + Selection(rest, charge[kept:, kept:], size - kept).greedy()
    return rows[choice.solve(rng, np.append(np.arange(kept), filling))]


def spread_out(
    feasible: FeasibleSet, rows: np.ndarray, size: int, emphasis: np.ndarray | None = None
) -> Selection:
    """The choice of rows that have least in common with each other and with those taken.

    `emphasis` says how much a level in common counts for each factor, by default 1.
    """
    layout = feasible.layout
    taken = feasible.taken[replace(layout, forbidden=()).allows(feasible.taken)]
    shares, earlier = _shares(layout, rows, emphasis), _shares(layout, taken, emphasis)
    charge = _charge(shares @ shares.T)
    np.fill_diagonal(charge, 0)
    return Selection(-_charge(shares @ earlier.T).sum(axis=1), charge, size)


def _charge(shared: np.ndarray) -> np.ndarray:
    """The cost of two wells having `shared` levels in common."""
    return shared * (LEVELS_BEFORE_PAIRS + shared)


def _shares(layout: Layout, rows: np.ndarray, emphasis: np.ndarray | None) -> np.ndarray:
    """Features whose dot product counts the levels that two rows have in common.

    Every set weighs the same whatever its size, or small sets would always look more novel.
    """
    parts = []
    for factor, slots in enumerate(layout.slots):
        held = (rows[:, slots, None] == np.arange(layout.sizes[factor])).any(axis=1)
        count = held.sum(axis=1, keepdims=True)
        root = 1 if emphasis is None else np.sqrt(emphasis[factor])
        parts.append(root * np.where(count > 0, held / count.clip(1), 1 / layout.sizes[factor]))
        if layout.fewest[factor] < layout.most[factor]:
            parts.append(count == np.arange(layout.most[factor] + 1))
    return np.hstack(parts, dtype=np.float32)


def _design(layout: Layout, size: int, rng: np.random.Generator) -> np.ndarray:
    """Rows filled a slot at a time with the levels least often paired, whatever `forbid` says
    of pairs.
    """
    rows = np.full((size, sum(layout.widths)), EMPTY)
    met = np.zeros((size, size), dtype=np.float32)
    for factor in rng.permutation(len(layout.sizes)):
        banned = [rule[factor] for rule in layout.forbidden if rule.keys() == {factor}]
        offered = np.flatnonzero(~np.any([np.zeros(layout.sizes[factor]), *banned], axis=0))
        levels, first = len(offered), layout.slots[factor].start
        counts = rng.permutation(np.arange(size))
        counts = layout.fewest[factor] + counts % (layout.most[factor] - layout.fewest[factor] + 1)
        counts = counts.clip(max=levels)
        uses = counts.sum()
        evenly = ((np.arange(uses) + rng.random()) * levels / max(uses, 1)).astype(int)
        left = np.bincount(evenly, minlength=levels)
        clash = np.zeros((levels, size), dtype=np.float32)
        for row in rng.permutation(size):
            cost = clash[:, row] - left + rng.random(levels) / 2 + 1e6 * (left <= 0)
            chosen = np.argsort(cost)[: counts[row]]
            rows[row, first : first + len(chosen)] = offered[chosen]
            left[chosen] -= 1
            clash[chosen] += 2 * met[row] ** 2
        met += rows[:, first, None] == rows[:, first]
    return layout.tidy(rows)
