"""The scale that a target is modelled on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.domain.gauge import Gauge, Shape
from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates.protocol import Prediction
from platewise_agent.surrogates.state import State

Z_90 = 1.6449
USUAL_SPREAD = {Shape.SHARE: 0.35, Shape.TRACE: 1.0, Shape.EXCESS: 1.0}
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Scale:
    """Standardized values, after a stretch that suits the target's `shape`. None leaves `bounds`.

    A share takes the arcsine of its square root, which stretches both ends, where results pile up.
    A trace takes its logarithm, and an excess that of its isomers' ratio, each past a `margin`.
    """

    bounds: tuple[float, float] | None
    centre: float = 0.0
    spread: float = 1.0
    shape: Shape = Shape.SHARE
    margin: float = 0.0

    @classmethod
    def of(cls, target: TargetSpec, values: np.ndarray) -> "Scale":
        gauge = Gauge.of(target, values.tolist())
        if gauge.shape is Shape.SHARE or gauge.low == -math.inf:
            return cls.by_bounds(target, values)
        return cls((gauge.low, gauge.high), shape=gauge.shape, margin=gauge.margin)._fitted(values)

    @classmethod
    def by_bounds(cls, target: TargetSpec, values: np.ndarray) -> "Scale":
        """A share between bounds, and else the plain values, whatever the goal and the unit."""
        if target.bounds is None:
            return cls(None, shape=Shape.PLAIN)._fitted(values)
        return cls((target.bounds[0], max(target.bounds[1], float(values.max()))))._fitted(values)

    @property
    def notes(self) -> dict[str, str]:
        """For a model's state, from which `scale_of` makes the same scale again."""
        return (
            {"scale": self.shape.name.lower()}
            if self.bounds and self.shape is not Shape.SHARE
            else {}
        )

    def _fitted(self, values: np.ndarray) -> "Scale":
        stretched = self.forward(values)
        centre, spread = float(stretched.mean()), float(stretched.std())
        # Few or equal results say little about the spread, so one made-up result widens it.
        plain = spread if spread > 1e-9 * abs(centre) else abs(centre) or 1.0
        usual = USUAL_SPREAD.get(self.shape, plain)
        spread = np.sqrt((len(values) * spread**2 + usual**2) / (len(values) + 1))
        return replace(self, centre=centre, spread=float(spread))

    def forward(self, values: np.ndarray) -> np.ndarray:
        if self.bounds and self.shape is not Shape.PLAIN:
            low, high = self.bounds
            values = values.clip(low, high)
            if self.shape is Shape.SHARE:
                values = np.arcsin(np.sqrt((values - low) / (high - low)))
            elif self.shape is Shape.TRACE:
                values = np.log(values + self.margin)
            else:
                values = 2 * np.arctanh(values / (high + self.margin))
        return (values - self.centre) / self.spread

    def backward(self, scaled: np.ndarray) -> np.ndarray:
        values = scaled * self.spread + self.centre
        if self.bounds is None:
            return values
        low, high = self.bounds
        if self.shape is Shape.SHARE:
            return low + (high - low) * np.sin(values.clip(0, np.pi / 2)) ** 2
        if self.shape is Shape.TRACE:
            values = np.exp(values.clip(None, 300)) - self.margin
        elif self.shape is Shape.EXCESS:
            values = (high + self.margin) * np.tanh(values / 2)
        return values.clip(low, high)

    def prediction(self, mean: np.ndarray, sd: np.ndarray) -> Prediction:
        """A normal distribution on this scale, in the target's unit."""
        low, high = self.backward(mean - Z_90 * sd), self.backward(mean + Z_90 * sd)
        expected = self.backward(mean[:, None] + sd[:, None] * _NODES) @ _WEIGHTS / _WEIGHTS.sum()
        return Prediction(expected.clip(low, high), low, high)


def scale_of(target: TargetSpec, values: np.ndarray, state: State | None) -> Scale:
    """The scale that a saved model was fitted on, or the usual one for a new model."""
    gauged = state is None or "scale" in state.notes
    return (Scale.of if gauged else Scale.by_bounds)(target, values)
