"""What a campaign's results say of each source's weight, by generalized least squares."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_ndtr

from platewise_agent.priors.protocol import Expectation
from platewise_agent.surrogates.kernel import Kernel

OFFSET = 4.0  # the variance of the level that results lie at, which no source can know


def posterior(
    sources: Sequence[Expectation],
    kernel: Kernel,
    rows: np.ndarray,
    features: np.ndarray,
    results: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each source's mean weight, and the chance that it points the right way, from even odds.

    `features`, shape (results, sources), are what the sources expect. `kernel` is the covariance
    of all that they miss.
    """
    first, first_sd = np.array([(one.weight, one.weight_sd) for one in sources]).T
    covariance = kernel.between(rows, rows) + kernel.noise * np.eye(len(rows)) + OFFSET
    solved = np.linalg.solve(covariance, features)
    spread = np.linalg.inv(np.diag(first_sd**-2) + features.T @ solved)
    weights, sd = spread @ (first / first_sd**2 + results @ solved), np.sqrt(spread.diagonal())
    return weights, expit(_log_odds(weights, sd) - _log_odds(first, first_sd))


def _log_odds(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """A weight's mass above 0 over its density at 0.

    Posterior over prior, it is the Bayes factor for a positive weight against none (Savage-Dickey).
    """
    return log_ndtr(mean / sd) + 0.5 * (mean / sd) ** 2 + np.log(sd)
