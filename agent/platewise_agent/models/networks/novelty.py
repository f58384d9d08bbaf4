"""How far a level that training never had may move a result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from platewise_agent.models.protocol import Cases

ROWS = 200
REPEATS = 3


def novelty(predict: Callable[[Cases], np.ndarray], training: Cases) -> list[float]:
    """For each factor, the variance of the predictions as its level alone is drawn afresh.

    It is 0 for numbers, and where levels seldom repeat, since held-out rows then had new ones too.
    """
    order = np.random.default_rng(0).permutation(len(training))[:ROWS]
    cases = training.take(order)
    before, found = predict(cases), []
    for factor, slots in zip(cases.space.factors, cases.space.layout.slots, strict=True):
        if factor.spec.numeric or not 1 < factor.offered < len(training) / REPEATS:
            found.append(0.0)
            continue
        rows = cases.rows.copy()
        rows[:, slots] = np.roll(rows[:, slots], 1, axis=0)
        found.append(float(np.mean((predict(replace(cases, rows=rows)) - before) ** 2) / 2))
    return found


def unseen(cases: Cases) -> np.ndarray:
    """Which rows hold a new level of each factor: shape (rows, factors)."""
    places = zip(cases.space.factors, cases.space.layout.slots, strict=True)
    return np.stack([(cases.rows[:, at] >= one.offered).any(axis=1) for one, at in places], axis=1)
