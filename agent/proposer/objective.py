"""The fitted surrogates of a campaign, as one thing to maximize."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from agent import plugins
from agent.annealer import Qubos
from agent.errors import PlatewiseError
from agent.history import History, training_value
from agent.space import Space
from agent.spec import Spec
from agent.surrogates import Belief, Model, Prediction, Training


@dataclass(frozen=True, eq=False)
class Objective:
    """A model for each target that has results. With several goals it is a `Tradeoff`."""

    trainings: Mapping[str, Training]
    models: Mapping[str, Model]

    @classmethod
    def fit(
        cls, spec: Spec, space: Space, history: History, rng: np.random.Generator
    ) -> "Objective":
        trainings = {}
        for name, target in spec.targets.items():
            if found := [seen for seen in history.observations if seen.target == name]:
                rows = space.encode([seen.condition for seen in found])
                values = np.array([training_value(one.outcome, one.value, target) for one in found])
                plates = np.array([seen.plate for seen in found])
                order = np.lexsort((plates, values, *rows.T))  # not the order of arrival
                options = spec.method.surrogate_options
                trainings[name] = Training(
                    space, target, rows[order], values[order], options, plates[order], history.cache
                )
        surrogate = plugins.load("surrogate", spec.method.surrogate)
        if spec.method.surrogate_options and not hasattr(surrogate, "recipe"):
            raise PlatewiseError(f"{spec.method.surrogate} has no surrogate_options; remove them")
        models: dict[str, Model] = {}
        for name, training in trainings.items():
            if history.memory and name == spec.leading:
                from agent.memory.trust import informed

                models[name] = informed(surrogate, training, history.memory, rng)
            else:
                models[name] = surrogate(training, rng)
        return cls(trainings, models)

    @property
    def _only(self) -> tuple[int, Model]:
        ((name, model),) = self.models.items()
        return self.trainings[name].target.sign, model

    def predict(self, rows: np.ndarray) -> dict[str, Prediction]:
        return {name: model.predict(rows) for name, model in self.models.items()}

    def belief(self, rows: np.ndarray) -> Belief:
        """Higher is better."""
        sign, model = self._only
        belief = getattr(model, "ranking", model.belief)(rows)
        return Belief(sign * belief.mean, belief.sd, belief.covariance)

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        """Lower is better."""
        sign, model = self._only
        draws = model.draws(count, rng)
        return Qubos(-sign * draws.linear, -sign * draws.quadratic)

    def leaders(self, count: int) -> np.ndarray:
        """The rows of each target's `count` best results."""
        best = [
            one.rows[np.argsort(-one.target.sign * one.values, kind="stable")[:count]]
            for one in self.trainings.values()
        ]
        return np.vstack(best)
