"""A surrogate that starts from what the priors expect, each weighted by the campaign's results.

A Gaussian process's posterior is linear in its prior mean: it is the posterior from a cold start,
plus what the mean says beyond its own values at the measured conditions (Rasmussen and Williams
2006, equation 2.38). So the campaign's surrogate is fitted to the results as they are, with all
that is known of them, and that correction is added. With every weight at 0 it is a cold start.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.domain.gauge import Shape
from platewise_agent.domain.precedent import Standing
from platewise_agent.priors.protocol import Expectation
from platewise_agent.priors.weights import posterior
from platewise_agent.space import Space
from platewise_agent.surrogates import Belief, Model, Prediction, Surrogate, Training
from platewise_agent.surrogates.blend import BY_RANK, forgiving, normal_scores
from platewise_agent.surrogates.draws import expansion
from platewise_agent.surrogates.hyperparameters import KernelFamily
from platewise_agent.surrogates.process import Process
from platewise_agent.surrogates.scale import Scale

FOR_WEIGHTS = 400
FOR_CORRECTION = 1500  # so many results leave a prior next to nothing to add
MOST_SKILL = 0.9
RELIANCE = 2.5  # times the skill of the sources
RELIED_UNTIL = 48  # results, by which half of that reliance is gone


@dataclass(frozen=True, eq=False)
class PriorMean:
    """The sum of `sources` by `weights`."""

    space: Space
    sources: Sequence[Expectation]
    weights: np.ndarray

    @classmethod
    def first(cls, space: Space, sources: Sequence[Expectation]) -> "PriorMean":
        """Before any result."""
        return cls(space, sources, np.array([source.weight for source in sources]))

    @property
    def skill(self) -> float:
        return min(float(self.weights.clip(0) @ [one.skill for one in self.sources]), MOST_SKILL)

    def family(self) -> KernelFamily:
        """Kernels for what the sources miss, which start from what those learnt of each factor."""
        family = KernelFamily(self.space)
        for factor, place in zip(family.factors, family.places, strict=True):
            usual, name = family.prior[place].copy(), self.space.factors[factor].name
            for weight, source in zip(self.weights, self.sources, strict=True):
                if len(learnt := source.hyperparameters.get(name, ())) == len(usual):
                    family.prior[place] += weight * (learnt - usual)
        return family

    def each(self, rows: np.ndarray) -> np.ndarray:
        """Every source's part of the sum, shape (rows, sources)."""
        return np.column_stack([source.mean(rows) for source in self.sources]) * self.weights

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.each(rows).sum(axis=1)

    def added_to(self, draws: Qubos) -> Qubos:
        linear, quadratic = draws.linear.copy(), draws.quadratic.copy()
        for weight, source in zip(self.weights.astype(np.float32), self.sources, strict=True):
            qubo = source.qubo(self.space)
            linear += weight * qubo.linear
            quadratic += weight * qubo.quadratic
        return Qubos(linear, quadratic)


@dataclass(frozen=True, eq=False)
class Informed:
    """The `cold` model, corrected by `prior_mean`.

    `seen` is a process on that mean, less `centre`, at the measured conditions. `remainder`
    is one on what the mean misses of the results' ranks. It has a share in choosing wells, the
    `reliance`, and the plate explores that much less. Predictions never depend on it.
    """

    cold: Model
    prior_mean: PriorMean
    centre: float
    seen: Process
    standings: Sequence[Standing]
    remainder: Process
    reliance: float

    @cached_property
    def _pull(self) -> np.ndarray:
        return self.seen.root.solve(self.seen.scaled)

    def _correction(self, rows: np.ndarray) -> np.ndarray:
        return self.prior_mean(rows) - self.centre - self.seen.mean(rows)

    def predict(self, rows: np.ndarray) -> Prediction:
        cold, scale, shift = self.cold.predict(rows), self.seen.scale, self._correction(rows)
        low, middle, high = (
            scale.backward(scale.forward(part) + shift)
            for part in (cold.low, cold.predicted, cold.high)
        )
        if scale.bounds:  # an interval that a bound cut short may reach far beyond it
            low = np.where(cold.low <= scale.bounds[0], cold.low, low)
            high = np.where(cold.high >= scale.bounds[1], cold.high, high)
        return Prediction(middle, low, high)

    def belief(self, rows: np.ndarray) -> Belief:
        cold = self.cold.belief(rows)
        return replace(cold, mean=cold.mean + self._correction(rows))

    def ranking(self, rows: np.ndarray) -> Belief:
        cold, share = getattr(self.cold, "ranking", self.cold.belief)(rows), 1 - self.reliance
        mean = share * (cold.mean + self._correction(rows))
        if self.reliance:
            rest = self.remainder.mean(rows)
            mean += self.reliance * (self.prior_mean(rows) - self.centre + rest)
        return Belief(mean, share * cold.sd, lambda at: share**2 * cold.covariance(at))

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        draws, seen = self.prior_mean.added_to(self.cold.draws(count, rng)), self.seen
        known = expansion(seen.kernel, seen.layout, seen.rows, self._pull[None])
        return Qubos(draws.linear - known.linear, draws.quadratic - known.quadratic)


def informed(
    surrogate: Surrogate,
    training: Training,
    sources: Sequence[Expectation],
    rng: np.random.Generator,
) -> Informed:
    """The surrogate, with a prior mean."""
    cold, space = surrogate(training, rng), training.space
    scale, family = (
        Scale.of(training.target, training.values),
        PriorMean.first(space, sources).family(),
    )
    # Of a share, a point in a source starts out as a point here. Else a spread is a spread.
    share = scale.shape is Shape.SHARE
    units = np.array([one.spread / scale.spread if share and one.spread else 1 for one in sources])
    kept = rng.permutation(len(training.rows))[:FOR_CORRECTION]
    rows, scaled = training.rows[kept], scale.forward(training.values)[kept]
    features = np.column_stack([source.mean(rows) for source in sources]) * units
    centres, some = features.mean(axis=0), slice(FOR_WEIGHTS)
    known, kernel = (features - centres)[some], family.kernel(family.prior)
    weights, _ = posterior(sources, kernel, rows[some], known, scaled[some])
    kernel = family.kernel(family.fit(rows[some], scaled[some] - known @ weights))
    weights, trust = posterior(sources, kernel, rows[some], known, scaled[some])
    if len(sources) > 1:  # each is judged by itself, since another may say the same
        whole = family.kernel(family.fit(rows[some], scaled[some]))
        for n, source in enumerate(sources):
            trust[n] = posterior([source], whole, rows[some], known[:, [n]], scaled[some])[1][0]
    for n, source in enumerate(sources):
        trust[n] = source.trust(cold, trust[n])
    shares = weights / [source.weight for source in sources]
    standings = [
        Standing(source.name, source.wells, round(chance, 3), round(share, 3), source.kind)
        for source, chance, share in zip(sources, trust.tolist(), shares.tolist(), strict=True)
    ]
    seen = Process(space.layout, scale, kernel, rows, (features - centres) @ weights)
    ranks = BY_RANK * normal_scores(scaled) + (1 - BY_RANK) * scaled
    rest = replace(
        seen,
        kernel=family.kernel(family.prior),
        rows=rows[some],
        scaled=(ranks - seen.scaled)[some],
    )
    reliance = min(RELIANCE * PriorMean(space, sources, weights).skill, MOST_SKILL)
    return Informed(
        cold,
        PriorMean(space, sources, weights * units),
        float(centres @ weights),
        seen,
        standings,
        forgiving(rest, training.target.sign),
        reliance / (1 + (len(training.rows) / RELIED_UNTIL) ** 2),
    )
