"""A Gaussian process, whose cost depends on the results, not on the space."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.space import Layout
from platewise_agent.surrogates.draws import qubo_draws
from platewise_agent.surrogates.explained import Explained, Remembered
from platewise_agent.surrogates.gaussian import Cholesky
from platewise_agent.surrogates.hyperparameters import KernelFamily
from platewise_agent.surrogates.kernel import Kernel
from platewise_agent.surrogates.protocol import Belief, Prediction, Training
from platewise_agent.surrogates.scale import Scale, scale_of
from platewise_agent.surrogates.state import State

MAX_FOR_WEIGHTS = 700
MAX_RESULTS = 6000
MANY_RESULTS = 1500  # past this, solving against the results is most of any question's time
SINGLE = "single precision"  # a note in the state, so that a saved model keeps its precision
NOISY = 1e-3  # of a result's variance: less noise than this needs double precision


def fit(training: Training, rng: np.random.Generator, state: State | None = None) -> "Process":
    scale = scale_of(training.target, training.values, state)
    rows, scaled = training.rows, scale.forward(training.values)
    family = KernelFamily(training.space)
    if state is None:
        some = subset(scaled * training.target.sign, MAX_FOR_WEIGHTS, rng)
        weights = family.fit(rows[some], scaled[some], training.cache)
        kept = subset(scaled * training.target.sign, MAX_RESULTS, rng)
        notes = scale.notes | ({SINGLE: "allowed"} if len(kept) > MANY_RESULTS else {})
        state = State({"weights": weights, "kept": kept}, notes)
    kernel, kept = family.kernel(state.arrays["weights"]), state.arrays["kept"]
    return Process(training.space.layout, scale, kernel, rows[kept], scaled[kept], learnt=state)


def subset(merit: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` results: a quarter of them the best, and the others at random."""
    order = np.argsort(-merit, kind="stable")
    return np.sort(np.append(order[: most // 4], rng.permutation(order[most // 4 :]))[:most])


@dataclass(frozen=True, eq=False)
class Process:
    """The posterior, given results `scaled` at `rows`. `doubt` adds to each one's noise."""

    layout: Layout
    scale: Scale
    kernel: Kernel
    rows: np.ndarray
    scaled: np.ndarray
    doubt: np.ndarray | float = 0.0
    learnt: State = field(default_factory=State)

    @cached_property
    def _explained(self) -> Explained:
        kernel, noise = self.kernel, self.kernel.noise + self.doubt
        if SINGLE in self.learnt.notes and kernel.noise > NOISY * kernel.diagonal(self.rows).max():
            kernel = kernel.in_single_precision()
        kind = Remembered if len(self.rows) > MANY_RESULTS else Explained
        return kind(kernel, self.rows, self.scaled, noise)

    @property
    def root(self) -> Cholesky:
        return self._explained.root

    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        return self._explained.left_out()

    def state(self) -> State:
        return self.learnt

    def mean(self, rows: np.ndarray) -> np.ndarray:
        """That of the belief, for much less work."""
        return self._explained.mean(rows)

    def covariance(self, rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
        some = rows[indices]
        return self.kernel.between(some, some) - self._explained.covariance(rows, indices)

    def belief(self, rows: np.ndarray) -> Belief:
        mean, explained = self._explained.moments(rows)
        variance = self.kernel.diagonal(rows) - explained
        return Belief(mean, np.sqrt(variance.clip(1e-12)), partial(self.covariance, rows))

    def predict(self, rows: np.ndarray) -> Prediction:
        belief = self.belief(rows)
        # The kernel's weights were fitted to these same results, which understates the variance.
        weights = 2 + 3 * len(self.kernel.terms)
        variance = (belief.sd**2 + self.kernel.noise) * (1 + weights / max(len(self.rows), weights))
        return self.scale.prediction(belief.mean, np.sqrt(variance))

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        boldness, solve = np.linspace(1, 0, count), self.root.solve
        return qubo_draws(self.kernel, self.layout, self.rows, solve, self.scaled, boldness, rng)
