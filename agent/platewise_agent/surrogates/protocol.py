"""What the proposer asks of a surrogate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.core import plugins
from platewise_agent.space import Space
from platewise_agent.spec import TargetSpec


@dataclass(frozen=True, eq=False)
class Training:
    """At least one result: `rows` of shape (results, slots), and `values` in the target's unit.

    `options` is the campaign file's `surrogate_options`. `plates` numbers each result's plate, and
    `cache` is a folder for work that can be done again, if the campaign has one. `censored` is -1
    for a result below its entry in `limits`, 1 for one above, and else 0. Its value is a guess.
    """

    space: Space
    target: TargetSpec
    rows: np.ndarray
    values: np.ndarray
    options: Mapping[str, Any] = field(default_factory=dict)
    plates: np.ndarray | None = None
    cache: Path | None = None
    censored: np.ndarray | None = None
    limits: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Prediction:
    """Expected measurements and their 90% intervals, in the target's unit, each of shape (n,)."""

    predicted: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Belief:
    """The noise-free target at n conditions, on a scale where results have a spread of about 1.

    `covariance(indices)` gives the matrix among those of the n.
    """

    mean: np.ndarray
    sd: np.ndarray
    covariance: Callable[[np.ndarray], np.ndarray]


class Model(Protocol):
    """A fitted surrogate. Its scale rises with the target, whatever the goal.

    It may also have `ranking(rows) -> Belief`, on any scale that orders conditions better. With a
    single goal, wells are then chosen by that.
    """

    def predict(self, rows: np.ndarray) -> Prediction: ...

    def belief(self, rows: np.ndarray) -> Belief: ...

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        """Plausible second-order forms of the target, on the belief's scale."""


class Surrogate(Protocol):
    """What the entry point group `platewise.surrogates` holds.

    One that takes options has an attribute `recipe`: the section that they are checked against.
    """

    def __call__(self, training: Training, rng: np.random.Generator) -> Model: ...


def load_surrogate(name: str) -> Surrogate:
    """The installed surrogate of this name, such as "gp"."""
    return plugins.load("surrogate", name)
