"""A Gaussian process for the parameters of one role: N and sN, or E."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platewise_agent.reactivity.descriptions import Descriptions
from platewise_agent.reactivity.kernel import Compared, covariance
from platewise_agent.surrogates.gaussian import Cholesky

SENSITIVITY_NOISE = 0.02  # sN shares the kernel of N, which explains less of it
CHUNK = 1024


@dataclass(frozen=True, eq=False)
class ParameterProcess:
    """`values` has shape (molecules, parameters). The weights were fitted to its first column."""

    molecules: Descriptions
    solvents: np.ndarray
    values: np.ndarray
    weights: Mapping[str, np.ndarray]

    def predict(self, asked: Descriptions, solvents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means and standard deviations of new measurements, each (asked, parameters)."""
        mean, variance = np.empty((2, len(asked), self.values.shape[1]))
        for rows in np.array_split(np.arange(len(asked)), -(-len(asked) // CHUNK)):
            pair = Compared.of(asked[rows], self.molecules, (solvents[rows], self.solvents))
            between, own = covariance(pair, self.weights), covariance(pair.own(), self.weights)
            for column, (root, noise) in enumerate(zip(self._roots, self._noises, strict=True)):
                explained = root.whiten(between.T)
                mean[rows, column] = root.whiten(self._scaled[:, column]) @ explained
                variance[rows, column] = own.ravel() + noise - (explained**2).sum(axis=0)
        return self._unscaled(mean, variance)

    def held_out(self, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `predict`, for each training molecule from the folds that it is not in."""
        mean, variance = np.empty((2, *self.values.shape))
        for column, root in enumerate(self._roots):
            half = root.whitener()
            inverse, scaled = half.T @ half, self._scaled[:, column]
            for fold in np.unique(folds):
                rows = np.flatnonzero(folds == fold)
                spread = np.linalg.inv(inverse[np.ix_(rows, rows)])
                mean[rows, column] = scaled[rows] - spread @ (inverse[rows] @ scaled)
                variance[rows, column] = np.diag(spread)
        return self._unscaled(mean, variance)

    @property
    def _noises(self) -> list[float]:
        return [np.exp(self.weights["noise"]).item(), SENSITIVITY_NOISE][: self.values.shape[1]]

    @cached_property
    def _roots(self) -> list[Cholesky]:
        pair = Compared.of(self.molecules, self.molecules, (self.solvents, self.solvents))
        matrix = covariance(pair, self.weights)
        return [Cholesky(matrix + n * np.eye(len(matrix))) for n in self._noises]

    @cached_property
    def _scaled(self) -> np.ndarray:
        return standardized(self.values)

    def _unscaled(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = self.values.std(axis=0)
        return self.values.mean(axis=0) + spread * mean, spread * np.sqrt(variance)


def standardized(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-6)
