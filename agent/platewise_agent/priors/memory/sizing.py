"""Keeping a large memory quick: the substances nearest the campaign's, and few sources."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from platewise_agent.core.conditions import snap
from platewise_agent.priors.memory.matching import likeness_to
from platewise_agent.priors.memory.source import APART, Source, Varied
from platewise_agent.spec import Spec

MOST_LEVELS = 300
APART_SOURCES = 5
POOLS = 3


def trimmed(source: Source, spec: Spec) -> Source:
    """The source with at most `MOST_LEVELS` levels of a factor, besides the campaign's."""
    for name in source.factors:
        varied = source.factors[name]
        if len(members := varied.members) <= MOST_LEVELS:
            continue
        if varied.numeric:
            grid = np.sort(np.array(members))[
                np.linspace(0, len(members) - 1, MOST_LEVELS, dtype=int)
            ]
            nearest = grid[((grid[1:] + grid[:-1]) / 2).searchsorted(np.array(varied.levels))]
            coarse = replace(varied, levels=[snap(number) for number in nearest.tolist()])
            source = replace(source, factors={**source.factors, name: coarse})
            continue
        factor, uses = spec.factors.get(name), Counter(varied.levels)
        likeness = likeness_to(varied, factor)
        ranked = sorted(members, key=lambda x: (-likeness[str(x)], -uses[x], str(x)))
        kept = {*ranked[:MOST_LEVELS], *(factor.levels if factor else ())}
        fits = {x: kept.issuperset(x if isinstance(x, tuple) else (x,)) for x in uses}
        why = f"only the {MOST_LEVELS} closest levels of {name.removeprefix(APART)} are learnt from"
        source = source.only(np.array([fits[level] for level in varied.levels]), why)
    return source


def pooled(sources: Sequence[Source], spec: Spec) -> dict[Source, Source | None]:
    """What each source is fitted as: the closest by itself, and the rest in a pool or in none."""
    if len(sources) <= APART_SOURCES + POOLS:
        return {source: source for source in sources}
    ranked = sorted(sources, key=lambda source: -_closeness(source, spec))
    groups = defaultdict(list)
    for source in ranked[APART_SOURCES:]:
        shared = tuple(name for name in source.factors if name in spec.factors)
        groups[shared, source.measure, source.target.bounds, source.opposed].append(source)
    fitted: dict[Source, Source | None] = {source: source for source in ranked[:APART_SOURCES]}
    largest = sorted(groups.values(), key=lambda group: -sum(len(one.values) for one in group))
    for number, group in enumerate(largest):
        fitted |= dict.fromkeys(group, _pool(group, spec) if number < POOLS else None)
    return fitted


def _pool(group: Sequence[Source], spec: Spec) -> Source:
    first = group[0]
    if len(group) == 1:
        return first
    factors = {
        name: Varied(
            [level for one in group for level in one.factors[name].levels],
            {level: x for one in group for level, x in one.factors[name].structures.items()},
        )
        for name in first.factors
        if name in spec.factors
    }
    factors[APART + "source"] = Varied([one.name for one in group for _ in one.values])
    values = np.concatenate([one.values for one in group])
    name = f"{first.name} and {len(group) - 1} more"
    return trimmed(
        Source(name, factors, values, first.target, first.measure, opposed=first.opposed), spec
    )


def _closeness(source: Source, spec: Spec) -> float:
    """The factors in common, each by how like the campaign's its levels are."""
    total = 0.0
    for name, varied in source.factors.items():
        if name in spec.factors:
            likeness = likeness_to(varied, spec.factors[name]).values()
            total += 1.0 if varied.numeric else sum(likeness) / max(len(likeness), 1)
    return total
