"""What a Gaussian process's results explain of other conditions: its mean, and some variance."""

from functools import cached_property

import numpy as np

from platewise_agent.space import row_keys
from platewise_agent.surrogates.gaussian import Cholesky
from platewise_agent.surrogates.kernel import Kernel

CHUNK = 1024
COLUMNS_KEPT, MOMENTS_KEPT = 1200, 200_000


class Explained:
    """Of results `scaled` at `rows`, each with its `noise`. It works in the kernel's precision."""

    def __init__(
        self, kernel: Kernel, rows: np.ndarray, scaled: np.ndarray, noise: np.ndarray | float
    ) -> None:
        self._kernel, self._rows, self._scaled, self._noise = kernel, rows, scaled, noise
        covariance = kernel.between(rows, rows)
        covariance[np.diag_indices(len(rows))] += noise
        self.root = Cholesky(covariance)
        self._results = self.root.whiten(scaled)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.root.solve(self._scaled)

    def mean(self, rows: np.ndarray) -> np.ndarray:
        chunks = np.array_split(rows, len(rows) // CHUNK + 1)
        means = [self._kernel.between(chunk, self._rows) @ self._weights for chunk in chunks]
        return np.concatenate(means, dtype=float)

    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """By how much each result exceeds what the others predict, and that prediction's sd."""
        inverse = self.root.whitener()
        precision = np.einsum("ij,ij->j", inverse, inverse, dtype=float)
        return self._results @ inverse / precision, precision**-0.5

    def moments(self, rows: np.ndarray) -> np.ndarray:
        """The mean and the explained variance, shape (2, rows)."""
        found = np.empty((2, len(rows)))
        for start in range(0, len(rows), CHUNK):
            part, columns = slice(start, start + CHUNK), self._whitened(rows[start : start + CHUNK])
            found[0, part] = columns @ self._results
            found[1, part] = np.einsum("ij,ij->i", columns, columns, dtype=float)
        return found

    def covariance(self, rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """What is explained of the covariance of `rows[indices]`."""
        columns = self._whitened(rows[indices])
        return columns @ columns.T

    def _whitened(self, rows: np.ndarray) -> np.ndarray:
        """Each row's covariances with the results, shape (rows, results)."""
        return self.root.whiten(self._kernel.between(rows, self._rows).T).T


class Remembered(Explained):
    """With thousands of results, whitening is most of any question's time, so it is done once."""

    def __init__(
        self, kernel: Kernel, rows: np.ndarray, scaled: np.ndarray, noise: np.ndarray | float
    ) -> None:
        super().__init__(kernel, rows, scaled, noise)
        self._moments: dict[bytes, list[float]] = {}
        self._columns: dict[bytes, np.ndarray] = {}

    def moments(self, rows: np.ndarray) -> np.ndarray:
        if len(self._moments) > MOMENTS_KEPT:
            self._moments = {}
        known, keys = self._moments, row_keys(rows)
        if len(unknown := {*keys} - known.keys()) > len(self._rows) / 3:
            own = row_keys(self._rows)
            if len(unknown.intersection(own)) > len(own) / 3:
                known.update(zip(own, self._at_results().T.tolist(), strict=True))
        new = {key: at for at, key in enumerate(keys) if key not in known}
        known.update(zip(new, super().moments(rows[[*new.values()]]).T.tolist(), strict=True))
        return np.reshape([known[key] for key in keys], (-1, 2)).T

    def _at_results(self) -> np.ndarray:
        """The moments of all measured rows, for the work of whitening a third of them."""
        misses, sd = self.left_out()
        share = self._noise / sd**2
        left = self._noise * (1 - share)
        return np.array([self._scaled - share * misses, self._kernel.diagonal(self._rows) - left])

    def covariance(self, rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """A report asks about the same rows many times, and they whiten quickest together."""
        if len(rows) > COLUMNS_KEPT:
            return super().covariance(rows, indices)
        known, keys = dict(self._columns), row_keys(rows)
        if new := {key: at for at, key in enumerate(keys) if key not in known}:
            known.update(zip(new, self._whitened(rows[[*new.values()]]), strict=True))
        self._columns = {key: known[key] for key in keys}
        columns = np.reshape([known[keys[at]] for at in indices], (-1, len(self._rows)))
        return columns @ columns.T

    def _whitened(self, rows: np.ndarray) -> np.ndarray:
        columns = super()._whitened(rows)
        latest = [*self._columns.items(), *zip(row_keys(rows), columns, strict=True)]
        self._columns = dict(latest[-COLUMNS_KEPT:])
        return columns
