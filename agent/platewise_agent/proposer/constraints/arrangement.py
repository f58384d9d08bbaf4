"""Laying a plate out so that wells with a reagent in common share a row or a column."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from platewise_agent.core.formats import well_position
from platewise_agent.domain.plates import Role
from platewise_agent.proposer.constraints.draft import ChosenWell
from platewise_agent.proposer.constraints.rules import Rules

PASSES = 3
_LAST = (Role.CONTROL, Role.REFERENCE)


def arranged(rules: Rules, entries: Sequence[ChosenWell]) -> dict[str, ChosenWell]:
    """The entries by well, row by row.

    They are sorted into the rows, so that a row has few levels of the leading reagent. Then the
    wells of each of its levels are matched to the columns that hold most of their other levels.
    A plate with a factor per column and none per row is laid out the other way round.
    """
    grid = rules.grid
    levels = _levels(rules, entries)
    named = {entry.well: n for n, entry in enumerate(entries) if entry.well}
    axes = {w: well_position(w)[:: -1 if grid.by_column else 1] for w in grid.wells}
    lines = len({axes[well][0] for well in grid.wells[: len(entries)]})
    leading = _leading_first(rules, levels, lines)

    wells, members = defaultdict(list), defaultdict(list)
    for well in grid.wells:
        if well not in named:
            wells[grid.cell_of[well]].append(well)
    last = [entry.role in _LAST for entry in entries]
    for n in np.lexsort((*levels.T[leading[::-1]], last)).tolist():
        if not entries[n].well:
            members[entries[n].cell].append(n)
    at = dict(named)
    movable = defaultdict(list)
    for cell, indices in members.items():
        for well, n in zip(
            sorted(wells[cell][: len(indices)], key=axes.__getitem__), indices, strict=True
        ):
            at[well] = n
            if not last[n]:
                movable[cell, levels[n, leading[0]]].append(well)

    _align(at, list(movable.values()), {well: axes[well][1] for well in at}, levels[:, leading[1:]])
    return {well: entries[at[well]] for well in sorted(at, key=well_position)}


def _align(
    at: dict[str, int], groups: list[list[str]], columns: Mapping[str, int], levels: np.ndarray
) -> None:
    """Shuffle the entries `at` each group of wells, so that columns hold few levels.

    Each factor of `levels` counts a quarter as much as the one before.
    """
    if not levels.size:
        return
    weights, width = 0.25 ** np.arange(levels.shape[1]), 1 + max(columns.values())
    levels = levels + np.cumsum([0, *(levels.max(axis=0) + 1)[:-1]])
    # The first factor's levels start with their share of the columns, side by side.
    counts = np.zeros((width, levels.max() + 1))
    shares = np.arange(len(levels)) * width // len(levels)
    np.add.at(counts, (shares, np.sort(levels[:, 0])), 1)
    for sweep in range(PASSES):
        for group in groups:
            held, across = np.array([at[w] for w in group]), np.array([columns[w] for w in group])
            np.subtract.at(counts, (across[:, None], levels[held]), sweep > 0)
            gain = (np.sqrt(counts[:, levels[held]]) @ weights)[across]
            held = held[linear_sum_assignment(gain, maximize=True)[1]]
            np.add.at(counts, (across[:, None], levels[held]), 1)
            at.update(zip(group, held.tolist(), strict=True))


def _levels(rules: Rules, entries: Sequence[ChosenWell]) -> np.ndarray:
    """Each factor's levels on this plate numbered from 0, shape (entries, factors)."""
    rows = np.array([entry.row for entry in entries])
    numbered = []
    for slots in rules.space.layout.slots:
        keys = [tuple(key) for key in rows[:, slots].tolist()]
        numbers = {key: n for n, key in enumerate(sorted(set(keys)))}
        numbered.append([numbers[key] for key in keys])
    return np.array(numbered).T


def _leading_first(rules: Rules, levels: np.ndarray, lines: int) -> list[int]:
    """The factors: first the one that best suits the rows, then reagents before amounts."""
    counts = (levels.max(axis=0) + 1).tolist()
    along = "column" if rules.grid.by_column else "row"

    def rank(f: int) -> tuple[bool, bool, bool, int]:
        heated = rules.space.factors[f].spec.heats_or_times
        return counts[f] == 1, not heated, rules.space.factors[f].spec.numeric, -counts[f]

    def suits_rows(f: int) -> tuple[object, ...]:
        per = rules.spec.scope(rules.names[f])
        return per != along, per != "well", *rank(f)[:3], counts[f] > lines, abs(counts[f] - lines)

    first = min(range(len(counts)), key=suits_rows)
    return [first, *sorted((f for f in range(len(counts)) if f != first), key=rank)]
