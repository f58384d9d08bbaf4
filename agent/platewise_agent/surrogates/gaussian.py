"""The algebra that every Gaussian process here shares (Rasmussen and Williams, 2006)."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky, get_lapack_funcs, solve_triangular


class Cholesky:
    """The factor of the results' covariance, noise included, in that one's precision.

    It overwrites `covariance`.
    """

    def __init__(self, covariance: np.ndarray) -> None:
        self.lower = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Dot products of whitened columns are those weighted by the inverse covariance."""
        return solve_triangular(self.lower, self._cast(columns), lower=True, check_finite=False)

    def solve(self, columns: np.ndarray) -> np.ndarray:
        return cho_solve((self.lower, True), self._cast(columns), check_finite=False)

    def whitener(self) -> np.ndarray:
        return get_lapack_funcs("trtri", [self.lower])(self.lower, lower=True)[0]

    def _cast(self, columns: np.ndarray) -> np.ndarray:
        return columns.astype(self.lower.dtype, copy=False)


def likelihood_slope(inverse: Any, results: Any) -> Any:
    """Turn inverse covariances into the gradient of the negative log likelihood (equation 5.9).

    `inverse`, of NumPy or torch, has shape (..., n, n) and is changed in place. Returns what it
    made of the `results` before that, shape (..., n).
    """
    solved = inverse @ results[..., None]
    inverse -= solved * solved.mT
    inverse *= 0.5
    return solved[..., 0]
