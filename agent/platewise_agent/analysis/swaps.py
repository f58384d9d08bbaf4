"""What a model expects when some levels are swapped into conditions that were measured.

This is partial dependence (Friedman 2001, section 8.2). It uses `predict` and `belief` alone, so
it holds for any surrogate.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from platewise_agent.core.conditions import Level
from platewise_agent.domain.plates import Estimate
from platewise_agent.space import Space, distinct
from platewise_agent.surrogates import Model, Training
from platewise_agent.surrogates.scale import Z_90

WIDER = 1.3
"""A surrogate's errors agree more between wells than it thinks. On replayed screens, this is what
makes nine in ten intervals of an average hold the table's own."""

Swap = Mapping[int, Level]
"""A level for each of some factors, which are given by their numbers."""


def background(training: Training, count: int) -> np.ndarray:
    """Up to `count` rows that are still allowed, spread from the worst result to the best."""
    layout = training.space.layout
    rows = distinct(training.rows[np.argsort(training.values, kind="stable")])
    rows = rows[layout.allows(rows)]
    if not len(rows):
        return layout.sample(count, np.random.default_rng(0))
    count = min(count, len(rows))
    return rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]


def swapped(space: Space, rows: np.ndarray, swaps: Sequence[Swap]) -> np.ndarray:
    """`rows` after each swap, shape (swaps, rows, slots)."""
    layout = space.layout
    grid = np.repeat(rows[None], len(swaps), axis=0)
    for block, swap in zip(grid, swaps, strict=True):
        for f, level in swap.items():
            block[:, layout.slots[f]] = space.factors[f].encode(level, layout.widths[f])
    return grid


class Swaps:
    """`means` has the expected target after each swap, averaged over the rows, shape (swaps,).

    A row that a rule forbids after a swap is left out of it, and the swap is then judged by its
    change to the other rows. It is NaN if no row is left. `usual` is the mean before any swap.
    """

    def __init__(self, model: Model, space: Space, rows: np.ndarray, swaps: Sequence[Swap]) -> None:
        grid = swapped(space, rows, [{}, *swaps])
        flat = grid.reshape(-1, grid.shape[-1])
        allowed = space.layout.allows(flat).reshape(grid.shape[:2])[1:]
        self._shares = allowed / allowed.sum(axis=1, keepdims=True).clip(1)
        self._prediction, self._belief = model.predict(flat), model.belief(flat)
        self._expected = self._prediction.predicted.reshape(grid.shape[:2])
        self._slopes = self._link_slopes()
        self.usual = float(self._expected[0].mean())
        change = (self._shares * (self._expected[1:] - self._expected[0])).sum(axis=1)
        self.means = np.where(allowed.any(axis=1), self.usual + change, np.nan)

    def combine(self, weights: np.ndarray) -> Estimate:
        """A weighted sum of `means`, with its 90% interval. The assay's noise is not in that."""
        swaps = weights[:, None] * self._shares
        before = weights.sum() / swaps.shape[1] - swaps.sum(axis=0)
        each = np.vstack([before, swaps]).ravel()
        used = np.flatnonzero(np.abs(each) > 1e-12)
        value, pull = float(each @ self._expected.ravel()), (each * self._slopes)[used]
        variance = pull @ self._belief.covariance(used) @ pull if len(used) else 0.0
        margin = WIDER * Z_90 * float(np.sqrt(max(variance, 0)))
        return Estimate(value, value - margin, value + margin)

    def _link_slopes(self) -> np.ndarray:
        """How much of the target's unit one unit of the belief's scale is, at each row.

        The protocol does not give the link, so it is read off the two sets of means.
        """
        mean, sd, prediction = self._belief.mean, self._belief.sd, self._prediction
        at, link = np.sort(mean), np.sort(prediction.predicted)
        low, high = ((mean + side * sd).clip(at[0], at[-1]) for side in (-1, 1))
        rise, run = np.interp(high, at, link) - np.interp(low, at, link), high - low
        # Exact if there were no noise, and too wide otherwise. It serves where all means are equal.
        most = (prediction.high - prediction.low) / (2 * Z_90 * sd.clip(1e-9))
        return np.where(run > 1e-6, rise / run.clip(1e-6), most)
