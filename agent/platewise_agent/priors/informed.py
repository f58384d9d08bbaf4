"""A surrogate that starts from what the priors expect, each weighted by the campaign's results.

The target is a weighted sum of the sources' predictions, plus a remainder. The weights have a
normal prior, and a Gaussian process stands for the remainder while they are learnt. Then the
campaign's own surrogate is fitted to that remainder, so with every weight at 0 it is a cold start.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_ndtr

from platewise_agent.annealer import Qubos
from platewise_agent.domain.gauge import SIGNED
from platewise_agent.domain.precedent import Standing
from platewise_agent.priors.protocol import Expectation
from platewise_agent.space import Space
from platewise_agent.spec import TargetSpec
from platewise_agent.surrogates import Belief, Model, Prediction, Surrogate, Training
from platewise_agent.surrogates.hyperparameters import KernelFamily
from platewise_agent.surrogates.kernel import Kernel
from platewise_agent.surrogates.scale import Z_90, Scale

WEIGHT_SD = 0.6  # the prior's standard deviation of the weights' sum, as a share of its mean
OFFSET = 4.0  # the variance of the level that results lie at, which no source can know
FOR_TRUST = 400


@dataclass(frozen=True, eq=False)
class PriorMean:
    """The sum of `sources` by `weights`, less `centre`."""

    space: Space
    sources: Sequence[Expectation]
    weights: np.ndarray
    centre: float = 0.0

    def each(self, rows: np.ndarray) -> np.ndarray:
        """Every source's part of the sum, shape (rows, sources)."""
        return np.column_stack([source.mean(rows) for source in self.sources]) * self.weights

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.each(rows).sum(axis=1) - self.centre

    def added_to(self, draws: Qubos, stretch: float) -> Qubos:
        """`stretch` times the draws, plus the sum."""
        linear, quadratic = (
            np.float32(stretch) * draws.linear,
            np.float32(stretch) * draws.quadratic,
        )
        for weight, source in zip(self.weights.astype(np.float32), self.sources, strict=True):
            qubo = source.qubo(self.space)
            linear += weight * qubo.linear
            quadratic += weight * qubo.quadratic
        return Qubos(linear, quadratic)


@dataclass(frozen=True, eq=False)
class Informed:
    """`prior_mean` plus `remainder`, on `scale`. The remainder has a scale of its own, `inner`."""

    prior_mean: PriorMean
    standings: Sequence[Standing]
    scale: Scale
    remainder: Model
    inner: Scale

    def predict(self, rows: np.ndarray) -> Prediction:
        rest = self.remainder.predict(rows)
        mean = rest.predicted + self.prior_mean(rows)
        return self.scale.prediction(mean, (rest.high - rest.low) / (2 * Z_90))

    def belief(self, rows: np.ndarray) -> Belief:
        return self._joined(self.remainder.belief(rows), rows)

    def ranking(self, rows: np.ndarray) -> Belief:
        return self._joined(getattr(self.remainder, "ranking", self.remainder.belief)(rows), rows)

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        return self.prior_mean.added_to(self.remainder.draws(count, rng), self.inner.spread)

    def _joined(self, rest: Belief, rows: np.ndarray) -> Belief:
        mean, spread = self.inner.backward(rest.mean) + self.prior_mean(rows), self.inner.spread
        return Belief(mean, spread * rest.sd, lambda at: spread**2 * rest.covariance(at))


def informed(
    surrogate: Surrogate,
    training: Training,
    sources: Sequence[Expectation],
    rng: np.random.Generator,
) -> Informed:
    """The surrogate, with a prior mean."""
    scale, family = Scale.of(training.target, training.values), KernelFamily(training.space)
    scaled = scale.forward(training.values)
    features = np.column_stack([source.mean(training.rows) for source in sources])
    centres = features.mean(axis=0)
    # Between bounds, a point in a source starts out as a point here. Else a spread is a spread.
    spreads = [(scale.bounds and source.spread) or scale.spread for source in sources]
    prior = np.array(spreads) / scale.spread / len(sources)
    prior_sd = WEIGHT_SD * np.sqrt(len(sources)) * prior
    some = np.sort(rng.permutation(len(scaled))[:FOR_TRUST])
    rows, known, results = training.rows[some], (features - centres)[some], scaled[some]
    weights, _ = _posterior(family.kernel(family.prior), rows, known, results, prior, prior_sd)
    kernel = family.kernel(family.fit(rows, results - known @ weights))
    weights, sd = _posterior(kernel, rows, known, results, prior, prior_sd)
    trust = expit(_log_odds(weights, sd) - _log_odds(prior, prior_sd))
    standings = [
        Standing(source.name, source.wells, round(chance, 3), round(share, 3))
        for source, chance, share in zip(
            sources, trust.tolist(), (weights / prior).tolist(), strict=True
        )
    ]
    free = TargetSpec(goal=training.target.goal, unit=SIGNED)
    rest = replace(training, target=free, values=scaled - (features - centres) @ weights)
    prior_mean = PriorMean(training.space, sources, weights, float(centres @ weights))
    return Informed(prior_mean, standings, scale, surrogate(rest, rng), Scale.of(free, rest.values))


def _posterior(
    kernel: Kernel,
    rows: np.ndarray,
    features: np.ndarray,
    results: np.ndarray,
    prior: np.ndarray,
    prior_sd: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each weight's mean and standard deviation, by generalized least squares."""
    covariance = kernel.between(rows, rows) + kernel.noise * np.eye(len(rows)) + OFFSET
    solved = np.linalg.solve(covariance, features)
    spread = np.linalg.inv(np.diag(prior_sd**-2) + features.T @ solved)
    return spread @ (prior / prior_sd**2 + results @ solved), np.sqrt(spread.diagonal())


def _log_odds(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """A weight's mass above 0 over its density at 0.

    Posterior over prior, it is the Bayes factor for a positive weight against none (Savage-Dickey).
    """
    return log_ndtr(mean / sd) + 0.5 * (mean / sd) ** 2 + np.log(sd)
