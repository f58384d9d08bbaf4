"""Finding the wells of a source that are already known: the campaign's own, or another source's."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from platewise_agent.core.conditions import Level
from platewise_agent.priors.memory.source import APART, Source

ROUNDING = 0.5  # for percentages, which a copy may hold as whole numbers
CONVINCING = 3  # different results in common: a few zeros agree by chance
AGREEING = 0.8


def copied(source: Source, known: Source) -> np.ndarray:
    """Which of the source's wells are `known`, shape (wells,). Both are in the campaign's terms.

    They are if nearly every condition that the two share has the same result in both.
    """
    none = np.zeros(len(source.values), dtype=bool)
    shared = [name for name in source.factors if name in known.factors]
    if all(name.startswith(APART) for name in shared):
        return none
    if any(source.factors[n].different.isdisjoint(known.factors[n].different) for n in shared):
        return none
    theirs, ours = _wells_by_condition(source, shared), _wells_by_condition(known, shared)
    common = [condition for condition in ours if condition in theirs]
    same, agreeing = none.copy(), 0
    for condition in common:
        wells, results = theirs[condition], np.sort(known.values[ours[condition]])
        values = source.values[wells]
        above = results.searchsorted(values).clip(max=len(results) - 1)
        gap = np.minimum(abs(results[above] - values), abs(results[(above - 1).clip(0)] - values))
        # Rounded results agree by chance if a condition has many wells, as with many substrates.
        rounded = source.target.percent and len(wells) * len(results) <= 4
        same[wells] = gap <= (ROUNDING if rounded else 1e-6 * abs(values))
        agreeing += same[wells].sum() >= AGREEING * min(len(wells), len(results))
    telling = len(set(source.values[same].round(0 if source.target.percent else 9))) >= CONVINCING
    return same if same.all() or (telling and agreeing >= AGREEING * len(common)) else none


def _wells_by_condition(source: Source, names: Sequence[str]) -> dict[tuple[Level, ...], list[int]]:
    wells = defaultdict(list)
    for well, levels in enumerate(zip(*(source.factors[n].levels for n in names), strict=True)):
        wells[levels].append(well)
    return wells
