"""Fitting a surrogate to each target."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from platewise_agent.core import plugins
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import Outcome, training_value
from platewise_agent.domain.precedent import Standing
from platewise_agent.priors.informed import PriorMean, informed
from platewise_agent.priors.protocol import expectations
from platewise_agent.proposer.situation import Situation
from platewise_agent.space import row_keys
from platewise_agent.surrogates import Model, Prediction, Training
from platewise_agent.surrogates.censoring import imputed
from platewise_agent.surrogates.failure import FailureModel

_SIDES = {Outcome.BELOW: -1, Outcome.ABOVE: 1}


@dataclass(frozen=True, eq=False)
class Fit:
    """A model for each target that has results.

    `prior` is what the priors expect of the leading target. Once that has results, `standings`
    say how far each is trusted. `recorded` has any models that predict, and steer nothing.
    There is a `failure` model if wells fail more under some conditions than under others.
    """

    trainings: Mapping[str, Training]
    models: Mapping[str, Model]
    prior: PriorMean | None = None
    standings: Sequence[Standing] = ()
    recorded: Mapping[str, Model] = field(default_factory=dict)
    failure: FailureModel | None = None

    @property
    def informed(self) -> bool:
        """Whether there are results or a prior to go by."""
        return bool(self.models or self.prior)

    def predict(self, rows: np.ndarray) -> dict[str, Prediction]:
        return {
            name: model.predict(rows)
            for name, model in (*self.models.items(), *self.recorded.items())
        }

    def chance_of_failure(self, rows: np.ndarray) -> np.ndarray:
        """As far as it follows from the conditions."""
        return self.failure.chance(rows) if self.failure else np.zeros(len(rows))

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


def condition_means(training: Training, rows: np.ndarray) -> np.ndarray:
    """The mean result at each row, or NaN where there is none."""
    results = defaultdict(list)
    for key, value in zip(row_keys(training.rows), training.values.tolist(), strict=True):
        results[key].append(value)
    return np.array([fmean(results[key] or [np.nan]) for key in row_keys(rows)])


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
        return Fit({}, {}, PriorMean.first(now.space, sources))
    for name, training in trainings.items():
        if sources and name == spec.leading:
            models[name] = model = informed(surrogate, training, sources, rng)
            prior, standings = model.prior_mean, [*model.standings]
        else:
            models[name] = surrogate(training, rng)
    return Fit(trainings, models, prior, standings, failure=_failure(now, trainings))


def _trainings(now: Situation) -> dict[str, Training]:
    trainings, space, options = {}, now.space, now.spec.method.surrogate_options
    for name, target in now.spec.targets.items():
        if found := [seen for seen in now.history.observations if seen.target == name]:
            rows = space.encode([seen.condition for seen in found])
            values = np.array([training_value(one.outcome, one.value, target) for one in found])
            if target.bounds:
                values = _believable(
                    values, np.array([x.unconfirmed for x in found]), target.bounds
                )
            plates = np.array([seen.plate for seen in found])
            sides = np.array([_SIDES.get(seen.outcome, 0) for seen in found])
            order = np.lexsort((sides, plates, values, *rows.T))  # not the order of arrival
            known = rows[order], values[order], options, plates[order], now.history.cache
            limits = np.array([seen.value for seen in found])[order]
            training = Training(space, target, *known, sides[order], limits)
            trainings[name] = imputed(training, np.random.default_rng(now.spec.seed))
    return trainings


def _believable(
    values: np.ndarray, unconfirmed: np.ndarray, bounds: tuple[float, float]
) -> np.ndarray:
    """Until it is repeated, an impossible reading says no more than that its well may be a hit."""
    impossible = unconfirmed & (values > bounds[1])
    return np.where(impossible, values[~impossible].max(initial=sum(bounds) / 2), values)


def _failure(now: Situation, trainings: Mapping[str, Training]) -> FailureModel | None:
    if not (trainings and now.history.failures):
        return None
    worked = max((training.rows for training in trainings.values()), key=len)
    failed, rng = now.space.encode(now.history.failures), np.random.default_rng(now.spec.seed)
    return FailureModel.of(now.space, failed, worked, rng)
