"""How good some conditions are over all the substrates, and how sure that is.

A score is a weighted sum of a condition's results on the substrates, so under a Gaussian process
the scores and any well's result are jointly normal.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from platewise_agent.priors.informed import Informed
from platewise_agent.proposer.acquisition.objective import Objective
from platewise_agent.proposer.scope.split import SubstrateSplit, crossed, places_in
from platewise_agent.surrogates import Model, Training, process
from platewise_agent.surrogates.blend import Blend
from platewise_agent.surrogates.kernel import Kernel
from platewise_agent.surrogates.process import Process
from platewise_agent.surrogates.scale import Z_90

CONTENDERS = 100
PAIRS = 20_000
SAMPLES = 1000
WORST_SAMPLES = 100
REPEATABLE = 0.8
"""The share of the process's noise that is taken to be a pair's own chemistry, and so to count in a
score. Without replicates, a process cannot tell that from the error of a measurement.
"""


@dataclass(frozen=True, eq=False)
class Generality:
    """The `mean` score of each of the `conditions`: in the target's unit, and more is better.

    `weights`, shape (conditions, substrates), say how a score moves with the `process`.
    """

    split: SubstrateSplit
    process: Process
    conditions: np.ndarray
    substrates: np.ndarray
    mean: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, objective: Objective, split: SubstrateSplit, worst: bool) -> "Generality":
        """The average over the substrates, or the `worst`, for the conditions in contention."""
        (training,), (model,) = (
            objective.fitted.trainings.values(),
            objective.fitted.models.values(),
        )
        now, rng, target = split.now, np.random.default_rng(split.now.seed), training.target
        conditions = split.contenders(objective, CONTENDERS, rng)
        substrates = rng.permutation(split.substrates)[: PAIRS // len(conditions)]
        pairs, shape = crossed(conditions, substrates), (len(conditions), len(substrates))
        fitted, found = _process_of(model, training), model.predict(pairs)
        noise, variance = fitted.kernel.noise, fitted.belief(pairs).sd ** 2
        # The slope of the target against the process's scale, which flattens near a bound.
        slope = (found.high - found.low) / (2 * Z_90 * np.sqrt(variance + noise))
        places = places_in(pairs, now.space.as_planned(training.rows)) + 1
        wells = np.bincount(places, minlength=len(pairs) + 1)[1:]
        measured = np.bincount(places, training.values, len(pairs) + 1)[1:] / wells.clip(1)
        known = REPEATABLE * wells / (REPEATABLE * wells + 1 - REPEATABLE)
        mean = target.sign * (found.predicted + known * (measured - found.predicted))
        sd = slope * np.sqrt((1 - known) * (variance + REPEATABLE * noise))
        if now.space.clashes and now.spec.reactivity:
            charge = now.spec.reactivity.penalty * training.values.std()
            mean -= charge * now.space.clashes.count(pairs)
        # Conditions that a substrate may not be run under have failed on it.
        allowed = places_in(replace(split.allowed, listed=None).keep(pairs), pairs) >= 0
        floor = (target.sign * np.array(target.bounds or training.values)).min()
        mean = np.where(allowed, mean, floor).reshape(shape)
        slope, sd = (slope * allowed).reshape(shape), (sd * allowed).reshape(shape)
        if not worst:
            return cls(split, fitted, conditions, substrates, mean.mean(axis=1), slope / shape[1])
        drawn = mean + sd * rng.standard_normal((WORST_SAMPLES, *shape))
        share = (drawn.argmin(axis=2)[:, :, None] == np.arange(shape[1])).mean(axis=0)
        least = drawn.min(axis=2).clip(floor if target.bounds else -np.inf).mean(axis=0)
        return cls(split, fitted, conditions, substrates, least, share * slope)

    @cached_property
    def samples(self) -> np.ndarray:
        """Plausible departures of the scores from their means, shape (samples, conditions)."""
        conditions, substrates = self._kernels
        across = self.weights @ substrates.between(self.substrates, self.substrates)
        prior = conditions.between(self.conditions, self.conditions) * (across @ self.weights.T)
        prior += np.diag(self._own * (self.weights**2).sum(axis=1))
        variances, axes = np.linalg.eigh(prior - self._explained.T @ self._explained)
        white = np.random.default_rng(self.split.now.seed).standard_normal((SAMPLES, len(axes)))
        return (white * np.sqrt(variances.clip(0))) @ axes.T

    def chances(self, widened: float = 1.0) -> np.ndarray:
        """How likely each of the conditions is to be the best."""
        best = (self.mean + widened * self.samples).argmax(axis=1)
        return np.bincount(best, minlength=len(self.mean)) / SAMPLES

    def against(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covariance of the scores with new wells, shape (conditions, rows); and the part of
        those wells' kernel that the results explain, shape (results, rows).
        """
        explained = self.process.root.whiten(self.process.kernel.between(rows, self.process.rows).T)
        return self._prior(rows) - self._explained.T @ explained, explained

    @property
    def _own(self) -> float:
        return REPEATABLE * self.process.kernel.noise

    @cached_property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        """The process's kernel is the product of one on conditions and one on substrates."""
        kernel, marked = self.process.kernel, self.split.factors
        conditions = tuple(term for term in kernel.terms if term.factor not in marked)
        substrates = tuple(term for term in kernel.terms if term.factor in marked)
        return replace(kernel, terms=conditions), Kernel(1.0, 0.0, substrates)

    def _prior(self, rows: np.ndarray) -> np.ndarray:
        conditions, substrates = self._kernels
        across = self.weights @ substrates.between(self.substrates, rows)
        prior = conditions.between(self.conditions, rows) * across
        planned = self.split.now.space.as_planned(rows)
        places = places_in(crossed(self.conditions, self.substrates), planned)
        pairs = places[ours := np.flatnonzero(places >= 0)]
        # Replicates share their pair's own part.
        own = self._own * self.weights.ravel()[pairs] / np.bincount(pairs)[pairs]
        prior[pairs // len(self.substrates), ours] += own
        return prior

    @cached_property
    def _explained(self) -> np.ndarray:
        return self.process.root.whiten(self._prior(self.process.rows).T)


def _process_of(model: Model, training: Training) -> Process:
    """The model's own Gaussian process, or else one that says how its errors go together."""
    model = model.cold if isinstance(model, Informed) else model
    model = model.process if isinstance(model, Blend) else model
    return model if isinstance(model, Process) else process.fit(training, np.random.default_rng(0))
