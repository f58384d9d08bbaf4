"""From the unbounded scale that the members work on to the target."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from platewise_agent.spec import TargetSpec

MARGINS = (0.03, 0.1)
"""The curve ends this share of the range past each bound, so that the bounds can be reached."""


@dataclass(frozen=True)
class Link:
    """A logistic curve between the `bounds`, or else a line. Values are in the target's unit.

    On the inner scale the training results have a mean of 0 and a spread of about 1.
    `sd` is their spread in the target's unit.
    """

    bounds: tuple[float, float] | None
    sd: float
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, target: TargetSpec, values: np.ndarray) -> "Link":
        bounds = target.bounds
        if bounds:
            bounds = min(bounds[0], float(values.min())), max(bounds[1], float(values.max()))
        sd = _spread(values)
        inner = cls(bounds, sd).inner(torch.tensor(values)).numpy()
        return cls(bounds, sd, float(inner.mean()), _spread(inner))

    @property
    def ends(self) -> tuple[float, float]:
        """Where the curve starts, and how far it rises."""
        low, high = self.bounds or (0, 1)
        return low - MARGINS[0] * (high - low), (1 + sum(MARGINS)) * (high - low)

    def inner(self, values: Tensor) -> Tensor:
        start, rise = self.ends
        free = ((values - start) / rise).logit() if self.bounds else values
        return (free - self.centre) / self.spread

    def outer(self, inner: Tensor) -> Tensor:
        (start, rise), free = self.ends, inner * self.spread + self.centre
        return start + rise * free.sigmoid() if self.bounds else free

    def slope(self, inner: Tensor) -> Tensor:
        """How fast the target rises with the inner scale, in units of `sd`."""
        if not self.bounds:
            return torch.ones_like(inner)
        share = (inner * self.spread + self.centre).sigmoid()
        return self.ends[1] * share * (1 - share) * self.spread / self.sd

    def moments(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and variance of the target, given those of a normal on the inner scale."""
        nodes, weights = map(torch.tensor, np.polynomial.hermite_e.hermegauss(9))
        values = self.outer(mean[..., None] + variance.sqrt()[..., None] * nodes)
        expected = values @ weights / weights.sum()
        return expected, (values - expected[..., None]).square() @ weights / weights.sum()

    def clip(self, values: np.ndarray) -> np.ndarray:
        return values.clip(*self.bounds) if self.bounds else values


def _spread(values: np.ndarray) -> float:
    """The standard deviation, or a small stand-in if the results are all equal."""
    size = float(np.abs(values).max())
    return float(values.std()) if np.ptp(values) > 1e-9 * size else 0.01 * size or 1.0
