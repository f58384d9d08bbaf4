"""The forms that one factor's term of the kernel can take, each by a few hyperparameters.

A term is `1 - w + w · K`. Its first weight is the logit of `w`, how much the factor matters.
The others shape `K`, the similarity of its levels, and are what these classes see.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import softmax

from platewise_agent.space import Factor

LENGTH = 0.4  # the usual length scale, as a share of a range
LENGTH_SD = 0.5  # of its logarithm
RANGE_MATTERS = 2.0  # added to the logit: neighbouring settings are alike through `K` already


@dataclass(frozen=True, eq=False)
class Mixed:
    """A mix of fixed similarities, shape (kinds, levels, levels), with a logit for each."""

    stack: np.ndarray

    def prior(self, matters: float) -> list[tuple[float, float]]:
        """The mean and standard deviation of each of the term's weights."""
        return [(matters, 1.0)] + [(0.0, 1.0)] * len(self.stack)

    def among(self, levels: np.ndarray) -> Self:
        return replace(self, stack=np.ascontiguousarray(self.stack[:, levels[:, None], levels]))

    def matrix(self, shapes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The sum of `K` over `shapes`, of shape (samples, weights), each times its share."""
        return np.tensordot(shares @ softmax(shapes, axis=1), self.stack, 1)

    def slopes(self, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`K`, and its derivative by each weight."""
        mix = np.exp(shape - shape.max())
        parts = (mix / mix.sum())[:, None, None] * self.stack
        matrix = parts.sum(axis=0)
        return matrix, parts - (mix / mix.sum())[:, None, None] * matrix


@dataclass(frozen=True, eq=False)
class Smooth:
    """Matérn's 5/2 kernel of the `gaps` between levels, by the logarithm of its length scale."""

    gaps: np.ndarray

    def prior(self, matters: float) -> list[tuple[float, float]]:
        return [(matters + RANGE_MATTERS, 1.0), (np.log(LENGTH), LENGTH_SD)]

    def among(self, levels: np.ndarray) -> Self:
        return replace(self, gaps=self.gaps[levels[:, None], levels])

    def matrix(self, shapes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """By quadrature over a normal fitted to the samples, since a range may be long."""
        nodes, weights = hermegauss(min(len(shapes), 3))
        lengths = np.average(shapes[:, 0], weights=shares) + shapes.std() * nodes
        each = [_matern(self.gaps, length)[0] for length in lengths]
        return np.tensordot(shares.sum() * weights / weights.sum(), each, 1)

    def slopes(self, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matrix, slope = _matern(self.gaps, shape[0])
        return matrix, slope[None]


def _matern(gaps: np.ndarray, log_length: float) -> tuple[np.ndarray, np.ndarray]:
    far = gaps * (5**0.5 / np.exp(log_length))
    fading, square = np.exp(-far), far**2 / 3
    return (1 + far + square) * fading, square * (1 + far) * fading


def form_of(factor: Factor, members: int) -> Mixed | Smooth:
    """That of a factor of which a condition has so many `members` at most."""
    if factor.spec.range is not None:
        return Smooth(factor.gaps)
    return Mixed(np.stack(list(factor.similarities.values())) / members)
