"""Results that are only bounds, as censored values (Tobit regression, by expectation steps).

Each bound becomes what a Gaussian process expects there, given the other results and that the value
lies beyond the bound. So `<50` among results of 3 says 3, and among results of 90 just under 50.
"""

from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr

from platewise_agent.surrogates import process
from platewise_agent.surrogates.protocol import Training

STEPS = 4


def imputed(training: Training, rng: np.random.Generator) -> Training:
    """The same with an estimate for each bound, so that any surrogate can learn from it."""
    sides, limits = training.censored, training.limits
    if sides is None or limits is None or not sides.any() or len(sides) > process.MANY_RESULTS:
        return training
    # A start in the middle of a loose bound would be a finding that the steps could not undo.
    start, exact = training.values, training.values[sides == 0]
    if len(exact):
        usual = np.median(exact)
        start = np.where(sides * (usual - start) > 0, usual, start)
    fitted = process.fit(replace(training, values=start), rng)
    at, side = fitted.scale.forward(limits), np.where(sides == 0, 1, sides)
    for _ in range(STEPS):
        misses, sd = fitted.left_out()
        mean = fitted.scaled - misses
        z = side * (mean - at) / sd
        beyond = mean + side * sd * np.exp(-0.5 * z**2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
        values = np.where(sides == 0, training.values, fitted.scale.backward(beyond))
        fitted = replace(fitted, scaled=fitted.scale.forward(values))
    return replace(training, values=values)
