"""Giving each row, column and block its level, in proportion to the plate that ignores them."""

from collections import Counter, defaultdict
from itertools import product
from math import prod

import numpy as np

from platewise_agent.proposer.constraints.candidates import (
    Candidates,
    groups_of,
    levels_in,
    with_levels,
)
from platewise_agent.proposer.constraints.draft import PartialPlate
from platewise_agent.proposer.constraints.grid import FREE
from platewise_agent.proposer.constraints.rules import Rules
from platewise_agent.proposer.selector import Selector
from platewise_agent.space import distinct
from platewise_agent.space.feasible import FeasibleSet

CROSSED = 4000
SHORTLIST = 800
PLENTY = 10**6


def plan_zones(
    draft: PartialPlate,
    feasible: FeasibleSet,
    selector: Selector,
    ideal: np.ndarray,
    rng: np.random.Generator,
) -> Candidates:
    """Bind the draft's zones to levels, and return a shortlist with a choice for every well."""
    rules, layout = draft.rules, feasible.layout
    found = Candidates.of(feasible, selector, rng)
    if not found.complete:
        found = found.plus(np.vstack([ideal, _crossings(draft, feasible, ideal)]), selector)
    keys = _levels(rules, found.rows)
    each = rules.plate.replicates if found.complete and not rules.plate.replicated else 1
    supply = {key: n * each if found.complete else PLENTY for key, n in Counter(keys).items()}
    for index in range(len(rules.zoned)):
        shares = Counter(key[index] for key in _levels(rules, ideal))
        _apportion(draft, index, shares, supply)

    demand: Counter[tuple[int, ...]] = Counter()
    for key, room in zip(draft.levels[draft.grid.zones].tolist(), draft.room.tolist(), strict=True):
        demand[tuple(key)] += room
    depth = max(2, SHORTLIST // draft.free)
    if not found.complete:
        example = dict(zip(keys, found.rows, strict=True))
        first = levels_in(layout, found.rows[0], rules.zoned)
        templates = distinct(with_levels(layout, np.vstack([ideal, found.rows]), first))
        crossed = [found.rows[:0]]
        for key in filter(example.__contains__, demand):
            # The best for all, and others at random, or every row of the plate would be alike.
            count = depth * demand[key]
            others = rng.integers(min(len(templates), 2 * depth * len(ideal)), size=2 * count)
            some = np.vstack([templates[:count], templates[others]])
            crossed.append(with_levels(layout, some, levels_in(layout, example[key], rules.zoned)))
        found = found.plus(feasible.keep(np.vstack(crossed)), selector)
    places = Counter({key: depth * wells for key, wells in demand.items()})
    order = np.arange(len(found.rows)) if selector.informed else rng.permutation(len(found.rows))
    kept, keys = np.zeros(len(found.rows), dtype=bool), _levels(rules, found.rows)
    for n in order.tolist():
        kept[n] = places[keys[n]] > 0
        places[keys[n]] -= 1
    return found.only(kept)


def _levels(rules: Rules, rows: np.ndarray) -> list[tuple[int, ...]]:
    return [needs.levels if needs else () for needs in rules.needs(rows)]


def _crossings(draft: PartialPlate, feasible: FeasibleSet, ideal: np.ndarray) -> np.ndarray:
    """Some open rows for each combination of the levels that the zones are likely to get."""
    layout, options = feasible.layout, []
    for index, f in enumerate(draft.rules.zoned):
        groups = sorted(groups_of(layout, ideal, [f]), key=len, reverse=True)
        zones = len(set(draft.grid.zones[:, index].tolist()))
        rows = [*draft.rows, *(ideal[group[0]] for group in groups[: zones + 2])]
        levels = [vials[f] for vials in draft.rules.vials if f in vials]
        options.append([*dict.fromkeys(levels or (levels_in(layout, row, [f])[f] for row in rows))])
    templates = ideal[: max(2, CROSSED // prod(map(len, options)))]
    crossed = [
        with_levels(layout, templates, dict(zip(draft.rules.zoned, levels, strict=True)))
        for levels, _ in zip(product(*options), range(CROSSED), strict=False)
    ]
    return feasible.keep(np.vstack(crossed))


def _apportion(
    draft: PartialPlate, index: int, shares: Counter[int], supply: dict[tuple[int, ...], int]
) -> None:
    """Sainte-Laguë's method, among the levels that can fill most of a zone.

    The factors before `index` have their levels, so a level must go with theirs. Within its quota,
    a level goes where it has met theirs least, which crosses factors that share rows or columns.
    """
    left: dict[tuple[int, ...], int] = defaultdict(int)
    for key, count in supply.items():
        left[key[: index + 1]] += count
    levels = list(dict.fromkeys([*shares, *(key[index] for key in supply)]))
    zones, given, met = draft.grid.zones, Counter[int](), Counter[tuple[int, int, int]]()
    column = dict.fromkeys(zones[draft.room > 0, index].tolist())

    def claim(level: int, held: Counter[int]) -> float:
        return (shares[level] + 0.01) / (held[level] + 0.5)

    quota = Counter(int(draft.levels[zone]) for zone in column if draft.levels[zone] != FREE)
    while levels and quota.total() < len(column):
        quota[max(levels, key=lambda level: claim(level, quota))] += 1
    for zone in sorted(column, key=lambda zone: bool(draft.levels[zone] == FREE)):
        wells: Counter[tuple[int, ...]] = Counter()
        for cell in np.flatnonzero(zones[:, index] == zone):
            wells[tuple(draft.levels[zones[cell, :index]].tolist())] += int(draft.room[cell])
        beside = {pair for key in +wells for pair in enumerate(key)}
        if draft.levels[zone] == FREE and levels:
            merits = [
                (
                    _filled(wells, level, left),
                    given[level] < quota[level],
                    -sum(met[*pair, level] for pair in beside),
                    claim(level, given),
                )
                for level in levels
            ]
            draft.levels[zone] = levels[merits.index(max(merits))]
        level = int(draft.levels[zone])
        given[level] += 1
        met.update((*pair, level) for pair in beside)
        for key, count in wells.items():
            left[*key, level] = max(0, left[*key, level] - count)


def _filled(wells: Counter[tuple[int, ...]], level: int, left: dict[tuple[int, ...], int]) -> int:
    return sum(min(count, left.get((*key, level), 0)) for key, count in wells.items())
