"""The scale that a target is modelled on."""

from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates.protocol import Prediction

Z_90 = 1.6449
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Scale:
    """Standardized values. Between `bounds`, the arcsine of the square root is taken first.

    That stretches both ends, where results pile up and a point means more than in the middle.
    """

    bounds: tuple[float, float] | None
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, target: TargetSpec, values: np.ndarray) -> "Scale":
        bounds = target.bounds and (target.bounds[0], max(target.bounds[1], float(values.max())))
        warped = cls(bounds).forward(values)
        centre, spread = float(warped.mean()), float(warped.std())
        # Few or equal results say little about the spread, so one made-up result widens it.
        usual = 0.35 if bounds else spread if spread > 1e-9 * abs(centre) else abs(centre) or 1.0
        spread = np.sqrt((len(values) * spread**2 + usual**2) / (len(values) + 1))
        return replace(cls(bounds), centre=centre, spread=float(spread))

    def forward(self, values: np.ndarray) -> np.ndarray:
        if self.bounds:
            low, high = self.bounds
            values = np.arcsin(np.sqrt(((values - low) / (high - low)).clip(0, 1)))
        return (values - self.centre) / self.spread

    def backward(self, scaled: np.ndarray) -> np.ndarray:
        values = scaled * self.spread + self.centre
        if self.bounds:
            low, high = self.bounds
            values = low + (high - low) * np.sin(values.clip(0, np.pi / 2)) ** 2
        return values

    def prediction(self, mean: np.ndarray, sd: np.ndarray) -> Prediction:
        """A normal distribution on this scale, in the target's unit."""
        low, high = self.backward(mean - Z_90 * sd), self.backward(mean + Z_90 * sd)
        expected = self.backward(mean[:, None] + sd[:, None] * _NODES) @ _WEIGHTS / _WEIGHTS.sum()
        return Prediction(expected.clip(low, high), low, high)
