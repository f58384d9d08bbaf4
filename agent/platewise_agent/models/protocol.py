"""What `model fit` asks of a model. A campaign's surrogate needs none of this to be used."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from platewise_agent.core.errors import InputError
from platewise_agent.space import EMPTY, Space
from platewise_agent.spec import TargetSpec, faults_of
from platewise_agent.surrogates import Prediction, State, Training

Options = TypeVar("Options", bound=BaseModel)


@dataclass(frozen=True, eq=False)
class Cases:
    """A table's rows as `rows` of shape (n, slots), in a space of any number of levels.

    A factor's levels past `offered` were never seen in training. `substrates` numbers the factors
    that react. Where the table has them, `products` holds each row's canonical SMILES, and
    `reactions` its reaction SMILES as written, with any atom maps.
    """

    space: Space
    rows: np.ndarray
    substrates: tuple[int, ...] = ()
    products: tuple[str, ...] | None = None
    reactions: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, indices: np.ndarray) -> "Cases":
        products, reactions = (
            texts and tuple(texts[i] for i in indices) for texts in (self.products, self.reactions)
        )
        return replace(self, rows=self.rows[indices], products=products, reactions=reactions)

    def molecules(self, factors: tuple[int, ...] | None = None) -> list[tuple[str, ...]]:
        """Each row's sorted canonical SMILES, of some factors or of all."""
        columns = [
            [None if level == EMPTY else factor.smiles[level] for level in slot]
            for number, factor in enumerate(self.space.factors)
            if factors is None or number in factors
            for slot in self.rows[:, self.space.layout.slots[number]].T.tolist()
        ]
        rows = zip(*columns, strict=True) if columns else [()] * len(self)
        return [tuple(sorted(filter(None, row))) for row in rows]


@dataclass(frozen=True, eq=False)
class Examples:
    """Cases with their results: `values` has shape (n,), in the target's unit."""

    cases: Cases
    target: TargetSpec
    values: np.ndarray

    def take(self, indices: np.ndarray) -> "Examples":
        return Examples(self.cases.take(indices), self.target, self.values[indices])

    def ordered(self) -> "Examples":
        """In an order that does not depend on the table's."""
        return self.take(np.lexsort((self.values, *self.cases.rows.T)))

    @property
    def training(self) -> Training:
        return Training(self.cases.space, self.target, self.cases.rows, self.values)


@dataclass(frozen=True)
class Settings:
    """`options` holds what `--option` says. `scratch` is a folder for checkpoints."""

    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    scratch: Path | None = None

    def parsed(self, section: type[Options], place: str = "--option") -> Options:
        """The options, checked against a model's own section."""
        try:
            return section.model_validate(self.options)
        except ValidationError as error:
            raise InputError(place, faults_of(error)) from None


@dataclass(frozen=True, eq=False)
class Detailed(Prediction):
    """`spreads` holds standard deviations by name, which become columns `<target>_<name>`."""

    spreads: Mapping[str, np.ndarray]


class Predictor(Protocol):
    def predict(self, cases: Cases) -> Prediction:
        """No row's prediction may depend on the other rows."""

    def state(self) -> State: ...


class Learner(Protocol):
    """What the entry point group `platewise.models` holds.

    Given the `state` of an earlier predictor, with its examples and settings, it restores it.
    """

    def __call__(
        self, examples: Examples, settings: Settings, state: State | None = None
    ) -> Predictor: ...
