"""Choosing the levels that the whole plate shares, such as its temperature."""

import numpy as np

from platewise_agent.proposer.constraints.candidates import (
    Candidates,
    Levels,
    groups_of,
    levels_in,
    with_levels,
)
from platewise_agent.proposer.constraints.rules import Rules
from platewise_agent.proposer.selector import Selector
from platewise_agent.space import EMPTY, distinct
from platewise_agent.space.feasible import FeasibleSet

COMPARED = 32
TEMPLATES = 150
NOVELTY = 1.0  # in spreads of the results, shared among the levels tried so far
FIRST_CHANGE = 10.0


def ranked_settings(
    rules: Rules, feasible: FeasibleSet, selector: Selector, explore: bool, rng: np.random.Generator
) -> list[tuple[Levels, int | None]]:
    """Settings that can fill a plate first, and then by score, with their open conditions.

    The count is None if there are too many to tell.
    """
    layout, wide = feasible.layout, rules.wide
    found = Candidates.of(feasible, selector, rng, TEMPLATES)
    bonus = _novelty(rules, feasible.taken) if explore else {}

    def extra(levels: Levels) -> float:
        return sum(float(bonus[f][list(levels[f])].max()) for f in bonus)

    groups = groups_of(layout, found.rows, wide)
    settings = [levels_in(layout, found.rows[group[0]], wide) for group in groups]
    wanted = -(-rules.plate.size // rules.plate.replicates)
    if not found.complete and groups:
        # The pool favours a few settings, so each gets the same good conditions to be judged by.
        order = np.argsort(
            [-found.pool.score[g[0]] - extra(s) for g, s in zip(groups, settings, strict=True)]
        )
        templates = distinct(with_levels(layout, found.rows, settings[0]))[:TEMPLATES]
        crossed = [with_levels(layout, templates, settings[n]) for n in order[:COMPARED]]
        found = found.plus(feasible.keep(np.vstack(crossed)), selector)
        groups = groups_of(layout, found.rows, wide)
        settings = [levels_in(layout, found.rows[group[0]], wide) for group in groups]
        wanted = min(wanted, TEMPLATES // 3)

    def merit(n: int) -> tuple[int, float]:
        best = found.pool.score[groups[n][:wanted]]
        return len(best), float(best.mean()) + extra(settings[n])

    return [
        (settings[n], len(groups[n]) if found.complete else None)
        for n in sorted(range(len(groups)), key=merit, reverse=True)
    ]


def _novelty(rules: Rules, taken: np.ndarray) -> dict[int, np.ndarray]:
    """A bonus for each level, and last for an empty slot, by how unlike those tried it is.

    A surrogate cannot know how much a factor matters until it has seen two levels, and no single
    well can try a second. So the second plate moves, and later ones need less and less reason to
    stay.
    """
    bonus = {}
    for f in rules.wide:
        factor = rules.space.factors[f]
        tried = np.unique(taken[:, rules.space.layout.slots[f]])
        if len(tried):
            unknown = factor.unexplained(tried[tried != EMPTY])
            if len(tried) == 1:
                unknown = unknown + FIRST_CHANGE * ~np.isin(np.arange(len(unknown)), tried)
            bonus[f] = np.append(NOVELTY * unknown / len(tried), 0.0)
    return bonus
