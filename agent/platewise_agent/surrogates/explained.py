"""What a Gaussian process's results explain of other conditions: its mean, and some variance."""

import numpy as np
from scipy.linalg import solve_triangular

from platewise_agent.space import row_keys
from platewise_agent.surrogates.gaussian import Cholesky
from platewise_agent.surrogates.kernel import Kernel

CHUNK = 1024
COLUMNS_KEPT, MOMENTS_KEPT = 1200, 200_000


class Explained:
    """Of results `scaled` at `rows`, whose covariance has the factor `root`."""

    def __init__(self, kernel: Kernel, rows: np.ndarray, scaled: np.ndarray, root: Cholesky):
        self._kernel, self._rows = kernel, rows
        self._lower, self._weights = root.lower, root.solve(scaled)

    def moments(self, rows: np.ndarray) -> np.ndarray:
        """The mean and the explained variance, shape (2, rows)."""
        found = np.empty((2, len(rows)))
        for start in range(0, len(rows), CHUNK):
            mean, columns = self._solved(rows[start : start + CHUNK])
            found[:, start : start + CHUNK] = mean, np.einsum("ij,ij->i", columns, columns)
        return found

    def covariance(self, rows: np.ndarray) -> np.ndarray:
        columns = self._solved(rows)[1]
        return columns @ columns.T

    def _solved(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's mean, and its whitened covariances with the results: (rows, results)."""
        between = self._kernel.between(rows, self._rows)
        mean, columns = between @ self._weights, between.astype(self._lower.dtype, copy=False).T
        options = {"lower": True, "overwrite_b": True, "check_finite": False}
        return mean, solve_triangular(self._lower, columns, **options).T


class ExplainedByMany(Explained):
    """With thousands of results, whitening is most of any question's time.

    So it is done once for each row, and in single precision. Means stay in double precision.
    """

    def __init__(self, kernel: Kernel, rows: np.ndarray, scaled: np.ndarray, root: Cholesky):
        super().__init__(kernel, rows, scaled, root)
        self._lower = self._lower.astype(np.float32)
        self._moments: dict[bytes, list[float]] = {}
        self._columns: dict[bytes, np.ndarray] = {}

    def moments(self, rows: np.ndarray) -> np.ndarray:
        if len(self._moments) > MOMENTS_KEPT:
            self._moments = {}
        known, keys = self._moments, row_keys(rows)
        new = {key: at for at, key in enumerate(keys) if key not in known}
        known.update(zip(new, super().moments(rows[[*new.values()]]).T.tolist(), strict=True))
        return np.reshape([known[key] for key in keys], (-1, 2)).T

    def covariance(self, rows: np.ndarray) -> np.ndarray:
        known, keys = dict(self._columns), row_keys(rows)
        if new := {key: at for at, key in enumerate(keys) if key not in known}:
            known.update(zip(new, self._solved(rows[[*new.values()]])[1], strict=True))
        columns = np.array([known[key] for key in keys], float).reshape(-1, len(self._rows))
        return columns @ columns.T

    def _solved(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, columns = super()._solved(rows)
        latest = [*self._columns.items(), *zip(row_keys(rows), columns, strict=True)]
        self._columns = dict(latest[-COLUMNS_KEPT:])
        return mean, columns
