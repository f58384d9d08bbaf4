"""What the proposer asks of a prior."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.core import plugins
from platewise_agent.domain.history import History
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_agent.surrogates import Model

ALWAYS = ("memory", "opinion")
"""The priors that their own keys in the campaign file turn on, whatever `[method] prior` says."""

SAMPLED = 2000


class Expectation(ABC):
    """What one source expects of the leading target, before the campaign's own results.

    `kind` says what it rests on, in a well's reason. `wells` counts the experiments behind it.
    `spread` is that of their results on the arcsine scale, if they have bounds.
    `weight` is how much of `mean` is believed at first, give or take `weight_sd`. `skill`, from 0
    to 1, is how well it is known to rank conditions: a campaign that trusts it explores less.
    `boldness` is the most of the first plate that it may win over from the conditions that it does
    not favour, which are what it will be judged against.
    `hyperparameters` are those of the kernel's term for each factor, if the source has learnt any.
    """

    name: str
    kind: str = "prior knowledge"
    wells: int = 0
    spread: float | None = None
    weight: float = 1.0
    weight_sd: float = 0.6
    skill: float = 0.0
    boldness: float = 1.0
    hyperparameters: Mapping[str, Sequence[float]] = {}

    @abstractmethod
    def mean(self, rows: np.ndarray) -> np.ndarray:
        """Shape (rows,), rising with the target, on a scale where results spread by about 1."""

    def qubo(self, space: Space) -> Qubos:
        """The mean to second order, for the annealer. By default, its main effects."""
        rows, bits = space.layout.sample(SAMPLED, np.random.default_rng(0)), sum(space.layout.sizes)
        mean, held = self.mean(rows), space.layout.bits_of(rows)
        centred = np.repeat(mean - mean.mean(), held.shape[1])
        sums, counts = (np.bincount(held.ravel(), w, bits + 1)[:bits] for w in (centred, None))
        linear = (sums / counts.clip(1)).astype(np.float32)
        return Qubos(linear[None], np.zeros((1, bits, bits), dtype=np.float32))

    def evidence(self, rows: np.ndarray, sign: int) -> tuple[list[str], np.ndarray]:
        """Any sentence in favour of each row, and how many of the row's levels that speaks of."""
        return [f"Favoured by {self.name}."] * len(rows), np.zeros(len(rows))

    def trust(self, model: Model, by_weight: float) -> float:
        """The chance that it points the right way. `model` knows the campaign's results alone."""
        return by_weight


class Prior(Protocol):
    """What the entry point group `platewise.priors` holds."""

    def __call__(self, spec: Spec, history: History, space: Space) -> Sequence[Expectation]:
        """An expectation for each source that bears on the campaign, which may be none."""


def expectations(spec: Spec, history: History, space: Space) -> list[Expectation]:
    """The sources of every prior that the campaign uses."""
    names = [name for name in dict.fromkeys([*ALWAYS, spec.method.prior]) if name != "none"]
    return [one for name in names for one in plugins.load("prior", name)(spec, history, space)]
