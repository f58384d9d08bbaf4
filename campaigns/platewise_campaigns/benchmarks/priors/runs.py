"""Campaigns in plates of 12, with and without a prior."""

from dataclasses import replace

import numpy as np

from platewise_agent.domain.screen import Screen
from platewise_agent.spec.forbid import Clause
from platewise_campaigns.datasets import load
from platewise_campaigns.datasets.couplings import coupling_screen, coupling_screens
from platewise_campaigns.replay import replay
from platewise_campaigns.scores import Yardstick

PLATE = 12


def public(name: str, seed: int, prior: str, plates: int) -> list[list[float]]:
    """After each plate: how many of a screen's top tenth were run, and the regret.

    A replay is never told of the lab whose substrates it has. A well with no product is no hit.
    """
    screen = coupling_screen(name)
    method = screen.spec.method.model_copy(update={"prior": prior})
    screen = replace(screen, spec=screen.spec.model_copy(update={"method": method}))
    run = replay(screen, plates, PLATE, 100 * seed + [*coupling_screens().index].index(name))
    bar = max(np.sort(screen.yields)[-round(len(screen.yields) / 10)], 1e-9)
    found = np.cumsum([(plate.found >= bar).sum() for plate in run.plates])
    best = np.maximum.accumulate([plate.true.max() for plate in run.plates])
    return np.column_stack([found, screen.yields.max() - best]).tolist()


def opinion(table: str, seed: int, stance: str, plates: int) -> list[float]:
    """After each plate, the share of a table's 20 best conditions that have been run."""
    screen = load(table) if stance == "cold" else opinionated(load(table), stance)
    run, yardstick = replay(screen, plates, PLATE, seed), Yardstick.of(screen)
    values = np.concatenate([plate.found for plate in run.plates])
    return [yardstick.score(values[: PLATE * (n + 1)]).hits for n in range(plates)]


def opinionated(screen: Screen, stance: str) -> Screen:
    """The screen, preferring the `best` or `worst` quarter of two factors' levels by mean yield.

    The factors are those with the most levels.
    """
    factors = dict(screen.spec.factors)
    for name in sorted(factors, key=lambda name: -len(factors[name].levels))[:2]:
        levels = np.array([condition[name] for condition in screen.conditions], dtype=object)
        ranked = sorted(set(levels), key=lambda level: screen.yields[levels == level].mean())
        ranked = ranked[::-1] if stance == "best" else ranked
        prefer = Clause(levels=tuple(ranked[: max(round(len(ranked) / 4), 1)]))
        factors[name] = factors[name].model_copy(update={"prefer": prefer})
    return replace(screen, spec=screen.spec.model_copy(update={"factors": factors}))
