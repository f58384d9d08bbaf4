"""Any campaign's surrogate, as a model of a table."""

from dataclasses import dataclass, replace

import numpy as np

from platewise_agent.core import plugins
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.models.protocol import Cases, Examples, Learner, Settings
from platewise_agent.space import EMPTY, Layout, Space
from platewise_agent.surrogates import Model, Prediction, State, Training

MAX_LEVEL_PAIRS = 6000**2  # each pair of a factor's levels has its similarities
UNSEEN_AT_ONCE = 1500


def model_names() -> list[str]:
    return sorted({*plugins.names("model"), *plugins.names("surrogate")})


def learner(name: str) -> Learner:
    """The model of tables with this name, or else the surrogate, by its own `learner` if any."""
    if name not in model_names():
        raise PlatewiseError(f"there is no model called {name!r}; {nearest(name, model_names())}")
    if name in plugins.names("model"):
        return plugins.load("model", name)
    return getattr(plugins.load("surrogate", name), "learner", None) or SurrogateLearner(name)


@dataclass(frozen=True)
class SurrogateLearner:
    name: str

    def __call__(
        self, examples: Examples, settings: Settings, state: State | None = None
    ) -> "SurrogatePredictor":
        if settings.options:
            raise PlatewiseError(f"the model {self.name} has no options; leave out --option")
        factors = examples.cases.space.factors
        if sum(factor.offered**2 for factor in factors) > MAX_LEVEL_PAIRS:
            largest = max(factors, key=lambda factor: factor.offered)
            raise PlatewiseError(
                f"{largest.name} has {largest.offered:,} levels, too many for the model "
                f"{self.name}; give --model qubo-ml, or --ignore the column"
            )
        training = examples.ordered().training
        model = _fitted(self.name, training, settings.seed, state)
        return SurrogatePredictor(self.name, training, settings.seed, model)


def _fitted(name: str, training: Training, seed: int, state: State | None) -> Model:
    saved = {"state": state} if state and (state.arrays or state.notes) else {}
    return plugins.load("surrogate", name)(training, np.random.default_rng(seed), **saved)


@dataclass(frozen=True, eq=False)
class SurrogatePredictor:
    name: str
    training: Training
    seed: int
    model: Model

    def state(self) -> State:
        return self.model.state() if hasattr(self.model, "state") else State()

    def predict(self, cases: Cases) -> Prediction:
        """Rows with new levels go to a copy of the model whose space holds those too."""
        ours, theirs = self.training.space.layout, cases.space.layout
        rows = _laid_out(cases.rows, theirs, ours)
        new = (cases.rows >= np.repeat(theirs.sizes, theirs.widths)).any(axis=1)
        new |= (rows != EMPTY).sum(axis=1) < (cases.rows != EMPTY).sum(axis=1)
        parts = np.empty((3, len(cases)))
        if not new.all():
            parts[:, ~new] = _stacked(self.model.predict(rows[~new]))
        if new.any():
            unseen = sum(len(factor.levels) - factor.offered for factor in cases.space.factors)
            for chunk in np.array_split(np.flatnonzero(new), 1 + unseen // UNSEEN_AT_ONCE):
                if len(chunk):
                    space, asked = _narrowed(cases.space, cases.rows[chunk])
                    known = _laid_out(self.training.rows, ours, theirs)
                    training = replace(self.training, space=space, rows=known)
                    model = _fitted(self.name, training, self.seed, self.state())
                    parts[:, chunk] = _stacked(model.predict(asked))
        return Prediction(*parts)


def _stacked(prediction: Prediction) -> np.ndarray:
    return np.stack([prediction.predicted, prediction.low, prediction.high])


def _laid_out(rows: np.ndarray, old: Layout, new: Layout) -> np.ndarray:
    """The rows with each factor's slots padded or cut to another layout's."""
    moved = np.full((len(rows), sum(new.widths)), EMPTY)
    for before, after, *widths in zip(old.slots, new.slots, old.widths, new.widths, strict=True):
        moved[:, after][:, : min(widths)] = rows[:, before][:, : min(widths)]
    return moved


def _narrowed(space: Space, rows: np.ndarray) -> tuple[Space, np.ndarray]:
    """The space with only those new levels that the rows have, and the rows in it."""
    factors, rows = [], rows.copy()
    for factor, slots in zip(space.factors, space.layout.slots, strict=True):
        part = rows[:, slots]
        kept = np.union1d(np.arange(factor.offered), part[part != EMPTY])
        rows[:, slots] = np.where(part == EMPTY, EMPTY, np.searchsorted(kept, part))
        levels, smiles = (tuple(each[i] for i in kept) for each in (factor.levels, factor.smiles))
        factors.append(replace(factor, levels=levels, smiles=smiles))
    return Space(tuple(factors), space.layout), rows
