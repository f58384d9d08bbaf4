"""Naming general conditions on the tables of Wang et al., against allocations that use no model."""

from dataclasses import replace
from functools import cache

import numpy as np

from platewise_agent.core.conditions import condition_key
from platewise_agent.proposer import outlook
from platewise_agent.spec.substrates import SubstratesSpec
from platewise_campaigns.datasets import load
from platewise_campaigns.replay import replay

SUBSTRATES = {
    "ch-arylation": ("electrophile", "nucleophile"),
    "amide-coupling": ("nucleophile",),
    "deoxyfluorination": ("substrate",),
}
PLATE = 48
TOP = 3
SURE = 0.9
TRIALS = 2000


@cache
def grid(table: str) -> tuple[list[tuple], np.ndarray]:
    """The keys of the table's conditions, and their yields, shape (conditions, substrates)."""
    screen, yields = load(table), dict[tuple, list[float]]()
    for condition, value in zip(screen.conditions, screen.yields.tolist(), strict=True):
        levels = {name: x for name, x in condition.items() if name not in SUBSTRATES[table]}
        yields.setdefault(condition_key(levels), []).append(value)
    return list(yields), np.array(list(yields.values()))


def is_top(table: str, named: np.ndarray | int) -> np.ndarray:
    """Whether conditions, by their index, are among the best on average."""
    means = grid(table)[1].mean(axis=1)
    return means[named] >= np.sort(means)[-TOP]


def _shuffled(table: str, trials: int) -> np.ndarray:
    """Each condition's yields in an order of its own, shape (trials, conditions, substrates)."""
    yields = grid(table)[1]
    return np.random.default_rng(0).permuted(np.tile(yields, (trials, 1, 1)), axis=2)


def even_allocation(table: str) -> dict[int, float]:
    """By wells, how often the best mean is a top one, if all conditions get as many substrates."""
    totals = _shuffled(table, TRIALS).cumsum(axis=2)
    right = is_top(table, totals.argmax(axis=1)).mean(axis=0).tolist()
    return {totals.shape[1] * (n + 1): share for n, share in enumerate(right)}


def bandit(table: str) -> dict[int, float]:
    """The same for UCB1-Tuned (Auer et al., Machine Learning 2002), a well at a time.

    Each condition is an arm, and a pull runs it on a substrate that it has not met.
    """
    yields = _shuffled(table, TRIALS // 4) / 100
    trials, (count, total, squares) = np.arange(len(yields)), np.zeros((3, *yields.shape[:2]))
    right = {}
    for well in range(1, yields[0].size + 1):
        n = count.clip(1)
        mean, doubt = total / n, np.log(well) / n
        variance = (squares / n - mean**2 + np.sqrt(2 * doubt)).clip(0, 0.25)
        hope = np.where(count, mean + np.sqrt(doubt * variance), np.inf)
        arm = np.where(count < yields.shape[2], hope, -np.inf).argmax(axis=1)
        value = yields[trials, arm, count[trials, arm].astype(int)]
        for tally, more in ((count, 1), (total, value), (squares, value**2)):
            tally[trials, arm] += more
        right[well] = float(is_top(table, (total / count.clip(1)).argmax(axis=1)).mean())
    return right


def needed(right: dict[int, float]) -> int:
    """The fewest wells with which a top condition is named nine times in ten."""
    return min(wells for wells, share in right.items() if share >= SURE)


def named_right(table: str, seed: int, wells: int) -> bool:
    """Whether `status` would put a top condition first after so many wells, in whole plates."""
    screen = load(table)
    scope = SubstratesSpec(factors=SUBSTRATES[table], goal="average")
    screen = replace(screen, spec=screen.spec.model_copy(update={"substrates": scope}))
    campaign = replay(screen, wells // PLATE, PLATE, seed).campaign
    first = outlook(campaign.spec, campaign.history(), screen.conditions).scope[0]
    return bool(is_top(table, grid(table)[0].index(condition_key(first.conditions))))
