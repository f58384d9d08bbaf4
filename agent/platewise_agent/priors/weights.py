"""What a campaign's results say of each source's weight, by generalized least squares.

A source is probably sound, with a weight near its first. But it may be astray, with any weight of
either sign. So a few odd results hardly move a weight, and a plate that contradicts it reverses it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_ndtr, logsumexp, softmax

from platewise_agent.priors.protocol import Expectation
from platewise_agent.surrogates.kernel import Kernel

OFFSET = 4.0  # the variance of the level that results lie at, which no source can know
ASTRAY = 0.15  # the chance of that, before any result
ASTRAY_SD = 3.0  # of such a weight, in those of a sound one
CASES = 256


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
    # Arrays run over cases, which say which sources are astray, and then over sources.
    drawn = np.random.default_rng(0).random((CASES, len(sources))) < ASTRAY
    astray, counts = np.unique(drawn, axis=0, return_counts=True)
    first = ~astray * np.array([one.weight for one in sources])
    first_sd = np.where(astray, ASTRAY_SD, 1) * np.array([one.weight_sd for one in sources])
    covariance = kernel.between(rows, rows) + kernel.noise * np.eye(len(rows)) + OFFSET
    solved = np.linalg.solve(covariance, features)
    spread = np.linalg.inv(np.eye(len(sources)) / first_sd[:, None] ** 2 + features.T @ solved)
    pull = first / first_sd**2 + results @ solved
    mean, sd = np.einsum("cij,cj->ci", spread, pull), np.einsum("cii->ci", spread) ** 0.5
    fit = (mean * pull - (first / first_sd) ** 2 - 2 * np.log(first_sd)).sum(axis=1)
    chances = np.log(counts) + (fit + np.linalg.slogdet(spread)[1]) / 2
    odds = _log_odds(mean, sd, chances) - _log_odds(first, first_sd, np.log(counts))
    return softmax(chances) @ mean, expit(odds)


def _log_odds(mean: np.ndarray, sd: np.ndarray, log_chances: np.ndarray) -> np.ndarray:
    """A weight's mass above 0 over its density at 0, for a mixture of normal distributions.

    Posterior over prior, it is the Bayes factor for a positive weight against none (Savage-Dickey).
    """
    z, each = mean / sd, log_chances[:, None]
    return logsumexp(each + log_ndtr(z), axis=0) - logsumexp(each - z**2 / 2 - np.log(sd), axis=0)
