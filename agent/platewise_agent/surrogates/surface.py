"""A quadratic response surface around one condition, for settings scaled to run from -1 to 1.

It is Bayesian regression. The noise, and the usual sizes of slopes and of curvature, are summed
over on a grid, so that a few results give honest doubt.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtr, softmax

from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates.scale import Scale

DRAWS = 300
NOISES = np.geomspace(0.02, 2, 16)  # in spreads of the results, as the two below
SLOPES = np.geomspace(0.03, 2, 6)
CURVES = np.geomspace(0.02, 1, 5)


@dataclass(frozen=True, eq=False)
class Surface:
    """Posterior draws: `coefficients` of shape (draws, terms), and the `noise` sd of each."""

    target: TargetSpec
    scale: Scale
    coefficients: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, target: TargetSpec, points: np.ndarray, values: np.ndarray) -> "Surface":
        scale, terms, count = Scale.of(target, values), _terms(points), points.shape[1]
        scaled, rng = scale.forward(values), np.random.default_rng(0)
        noise, slope, curve = np.array([*product(NOISES, SLOPES, CURVES)]).T
        sizes = [3 + 0 * noise, *[slope] * count, *[curve] * (terms.shape[1] - count - 1)]
        sd, variance = np.column_stack(sizes), noise[:, None] ** 2
        precision = terms.T @ terms / variance[..., None] + np.eye(sd.shape[1]) / sd[:, None] ** 2
        root, pull = np.linalg.cholesky(precision), terms.T @ scaled / variance
        half = np.linalg.solve(root, pull[..., None])[..., 0]
        misfit = (scaled @ scaled / variance[:, 0] - (half**2).sum(axis=1)) / 2
        spread = np.log(sd * root.diagonal(0, 1, 2)).sum(axis=1) + len(scaled) * np.log(noise)
        drawn = rng.choice(len(noise), DRAWS, p=softmax(-misfit - spread))
        white = half[drawn] + rng.standard_normal((DRAWS, sd.shape[1]))
        coefficients = np.linalg.solve(root[drawn].mT, white[..., None])[..., 0]
        return cls(target, scale, coefficients, noise[drawn])

    def scaled(self, points: np.ndarray) -> np.ndarray:
        """The target without noise, on the model's scale: shape (draws, points)."""
        return self.coefficients @ _terms(points).T

    def expected(self, points: np.ndarray) -> np.ndarray:
        return self.scale.backward(self.scaled(points)).mean(axis=0)

    def runs(self, points: np.ndarray) -> np.ndarray:
        """Results that might be measured, in the target's unit: shape (draws, points)."""
        noise = np.random.default_rng(0).standard_normal((DRAWS, len(points)))
        return self.scale.backward(self.scaled(points) + self.noise[:, None] * noise)

    def chance(self, points: np.ndarray) -> np.ndarray:
        """That a measurement meets the target's thresholds: shape (draws, points)."""
        (least, most), ends = self.scale.bounds or (-np.inf, np.inf), self.target.limits
        low = self.scale.forward(np.array(ends[0])) if ends[0] > least else -np.inf
        high = self.scale.forward(np.array(ends[1])) if ends[1] < most else np.inf
        mean, sd = self.scaled(points), self.noise[:, None]
        return ndtr((high - mean) / sd) - ndtr((low - mean) / sd)


def _terms(points: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(points.shape[1])
    return np.column_stack([np.ones(len(points)), points, points[:, first] * points[:, second]])
