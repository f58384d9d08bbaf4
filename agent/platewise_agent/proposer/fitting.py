"""Fitting a surrogate to each target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from platewise_agent.core import plugins
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import training_value
from platewise_agent.domain.precedent import Standing
from platewise_agent.priors.informed import PriorMean, informed
from platewise_agent.priors.protocol import expectations
from platewise_agent.proposer.situation import Situation
from platewise_agent.surrogates import Model, Prediction, Training


@dataclass(frozen=True, eq=False)
class Fit:
    """A model for each target that has results.

    `prior` is what the priors expect of the leading target. Once that has results, `standings`
    say how far each is trusted. `recorded` has any models that predict, and steer nothing.
    """

    trainings: Mapping[str, Training]
    models: Mapping[str, Model]
    prior: PriorMean | None = None
    standings: Sequence[Standing] = ()
    recorded: Mapping[str, Model] = field(default_factory=dict)

    @property
    def informed(self) -> bool:
        """Whether there are results or a prior to go by."""
        return bool(self.models or self.prior)

    def predict(self, rows: np.ndarray) -> dict[str, Prediction]:
        return {
            name: model.predict(rows)
            for name, model in (*self.models.items(), *self.recorded.items())
        }

    def steering(self) -> "Fit":
        """The same, with the targets that are only recorded moved out of `models`."""
        kept = {name: one for name, one in self.trainings.items() if one.target.goal != "none"}
        aside = {name: model for name, model in self.models.items() if name not in kept}
        models = {name: self.models[name] for name in kept}
        return replace(self, trainings=kept, models=models, recorded={**self.recorded, **aside})

    def leaders(self, count: int) -> list[np.ndarray]:
        """The rows of each target's `count` best results."""
        return [
            one.rows[np.argsort(-one.target.merit(one.values), kind="stable")[:count]]
            for one in self.trainings.values()
        ]


def fit(now: Situation) -> Fit:
    """The same results give the same models, whichever plate comes next."""
    spec, rng = now.spec, np.random.default_rng(now.spec.seed)
    surrogate = plugins.load("surrogate", spec.method.surrogate)
    if spec.method.surrogate_options and not hasattr(surrogate, "recipe"):
        raise PlatewiseError(f"{spec.method.surrogate} has no surrogate_options; remove them")
    trainings, sources = _trainings(now), expectations(spec, now.history, now.space)
    models: dict[str, Model] = {}
    prior, standings = None, list[Standing]()
    if sources and not trainings:
        return Fit({}, {}, PriorMean(now.space, sources, np.full(len(sources), 1 / len(sources))))
    for name, training in trainings.items():
        if sources and name == spec.leading:
            models[name] = model = informed(surrogate, training, sources, rng)
            prior, standings = model.prior_mean, [*model.standings]
        else:
            models[name] = surrogate(training, rng)
    return Fit(trainings, models, prior, standings)


def _trainings(now: Situation) -> dict[str, Training]:
    trainings, space, options = {}, now.space, now.spec.method.surrogate_options
    for name, target in now.spec.targets.items():
        if found := [seen for seen in now.history.observations if seen.target == name]:
            rows = space.encode([seen.condition for seen in found])
            values = np.array([training_value(one.outcome, one.value, target) for one in found])
            plates = np.array([seen.plate for seen in found])
            order = np.lexsort((plates, values, *rows.T))  # not the order of arrival
            trainings[name] = Training(
                space, target, rows[order], values[order], options, plates[order], now.history.cache
            )
    return trainings
