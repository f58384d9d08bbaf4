"""The default surrogate: the Gaussian process predicts, and a blend of two ranks the candidates.

A campaign is after the few best conditions. A process on the results' ranks tells those apart
better, and one on their values keeps the size of a jump. Both discount wells that fell far short,
since a well can fail by accident but cannot succeed by one.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import iadd

import numpy as np
from scipy.special import ndtri

from platewise_agent.annealer import Qubos
from platewise_agent.surrogates import process
from platewise_agent.surrogates.hyperparameters import KernelFamily
from platewise_agent.surrogates.process import Process
from platewise_agent.surrogates.protocol import Belief, Prediction, Training
from platewise_agent.surrogates.state import State
from platewise_agent.surrogates.thinned import THINNED_PAST, Thinned

BY_RANK = 0.6
SHORTFALL = 0.5  # in standard deviations: a well that falls shorter than this counts for less
MIN_BLENDED = 20
MAX_BLENDED = 1500  # with more results the process ranks alone, which bounds a plate's time


def fit(training: Training, rng: np.random.Generator, state: State | None = None) -> "Blend":
    return Blend(training, process.fit(training, rng, state))


@dataclass(frozen=True, eq=False)
class Blend:
    training: Training
    process: Process

    def state(self) -> State:
        return self.process.state()

    def predict(self, rows: np.ndarray) -> Prediction:
        return self.process.predict(rows)

    def belief(self, rows: np.ndarray) -> Belief:
        return self.process.belief(rows)

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        return self.process.draws(count, rng)

    def ranking(self, rows: np.ndarray) -> Belief:
        parts = [(weight, member.belief(rows)) for weight, member in self._members]
        return Belief(
            mean=np.sum([weight * part.mean for weight, part in parts], axis=0),
            sd=np.sqrt(np.sum([weight * part.sd**2 for weight, part in parts], axis=0)),
            covariance=lambda at: reduce(iadd, (w * part.covariance(at) for w, part in parts)),
        )

    @cached_property
    def _members(self) -> list[tuple[float, Process | Thinned]]:
        by_value, sign = self.process, self.training.target.sign
        if len(by_value.rows) > THINNED_PAST:
            return [(1.0, Thinned(by_value))]
        # Ranks say little of a few results, and they roughen a surface that is smooth.
        smooth = self.training.space.continuous > 0.5
        if smooth or not MIN_BLENDED <= len(by_value.rows) <= MAX_BLENDED:
            return [(1.0, by_value)]
        scores, family = normal_scores(self.training.values), KernelFamily(self.training.space)
        some = process.subset(sign * scores, process.MAX_FOR_WEIGHTS, np.random.default_rng(0))
        kernel = family.kernel(family.fit(by_value.rows[some], scores[some], self.training.cache))
        by_rank = replace(by_value, kernel=kernel, scaled=scores)
        return [(BY_RANK, forgiving(by_rank, sign)), (1 - BY_RANK, forgiving(by_value, sign))]


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Ranks, with ties sharing theirs, as standardized quantiles of a normal distribution."""
    ordered = np.sort(values)
    middle = (ordered.searchsorted(values) + ordered.searchsorted(values, side="right")) / 2
    scores = ndtri(middle / len(values))
    return (scores - scores.mean()) / max(scores.std(), 0.5)


def forgiving(fitted: Process, sign: int) -> Process:
    """The process with more noise on each result that is worse than all the others suggest."""
    misses, sd = fitted.left_out()
    return replace(fitted, doubt=(-sign * misses - SHORTFALL * sd).clip(0) ** 2)
