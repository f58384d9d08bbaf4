"""A network as a campaign's surrogate: it scores the pool that the Gaussian process draws.

Each plate's network starts from the weights of the plate before. Those are kept in the campaign's
cache under a hash of all that led to them, so the same results give the same network without it.
"""

import hashlib
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.numpy

from platewise_agent.annealer import Qubos
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.intake.drafting.vocabulary import is_substrate
from platewise_agent.models.networks.fitting import Scaled, briefly
from platewise_agent.models.networks.model import NetworkLearner
from platewise_agent.models.networks.reactions import Reactions, Reader
from platewise_agent.models.networks.recipes import Architecture, Gnn, Rrim
from platewise_agent.models.networks.saving import restore, weights_of
from platewise_agent.models.protocol import Cases, Settings
from platewise_agent.surrogates import Belief, Prediction, State, Training, process
from platewise_agent.tables import write_atomically

FIRST_SHARE, LATER_SHARE = 0.4, 0.15
"""Of a table's epochs: for the first results, and for each later plate."""

KEPT = 6

_recent: OrderedDict[str, bytes] = OrderedDict()


@dataclass(frozen=True)
class NetworkSurrogate:
    recipe: type[Architecture]

    @property
    def learner(self) -> NetworkLearner:
        return NetworkLearner(self.recipe)

    def __call__(self, training: Training, rng: np.random.Generator) -> "Scorer":
        recipe = Settings(options=training.options).parsed(self.recipe, "method.surrogate_options")
        # Spawned, so that the seed does not depend on what other targets' fits have drawn.
        seed = int(rng.spawn(1)[0].integers(2**31))
        factors = training.space.factors
        substrates = tuple(n for n, factor in enumerate(factors) if is_substrate(factor.name))
        cases = Cases(training.space, training.rows, substrates)
        reader = Reader(cases, recipe.needs_centres)
        scaled = _trained(recipe, reader(cases), training, seed)
        return Scorer(cases, reader, scaled, process.fit(replace(training, options={}), rng))


gnn, log_rrim = NetworkSurrogate(Gnn), NetworkSurrogate(Rrim)


def _trained(recipe: Architecture, reactions: Reactions, training: Training, seed: int) -> Scaled:
    """The network after the last plate, going on from the latest one that was kept."""
    values, target = training.values, training.target
    plates = np.zeros(len(values)) if training.plates is None else training.plates
    digest, stages = hashlib.sha256(repr((recipe, recipe.inputs(), target, seed)).encode()), []
    for plate in np.unique(plates):
        new = np.flatnonzero(plates == plate)
        told = [reactions.listed[row] for row in new.tolist()], values[new].tolist()
        digest.update(repr(told).encode() + reactions.settings[new].tobytes())
        stages.append((digest.hexdigest()[:32], np.flatnonzero(plates <= plate)))
    state, done = None, len(stages)
    while done and not (state := _recall(stages[done - 1][0], training.cache)):
        done -= 1
    for number, (key, rows) in list(enumerate(stages))[min(done, len(stages) - 1) :]:
        scaled = Scaled.untrained(recipe, reactions.settings.shape[1], target, values[rows], seed)
        if state:
            restore(scaled.network, state)
        else:
            recipe.prepare(scaled.network, seed)
        if number >= done:
            some = Reactions.of(
                [reactions.listed[row] for row in rows.tolist()], reactions.settings[rows]
            )
            schedule = briefly(recipe.schedule(some), LATER_SHARE if state else FIRST_SHARE, 1.0)
            scaled.learn(some, values[rows], np.arange(len(rows)), schedule, seed + number)
            state = weights_of(scaled.network)
            _keep(key, state, training.cache)
    return scaled


def _recall(key: str, folder: Path | None) -> State | None:
    with suppress(OSError, KeyError, safetensors.SafetensorError):
        data = (folder / f"network-{key}.safetensors").read_bytes() if folder else _recent[key]
        return State(safetensors.numpy.load(data))
    return None


def _keep(key: str, state: State, folder: Path | None) -> None:
    data = safetensors.numpy.save(dict(state.arrays))
    if folder is None:
        _recent[key] = data
        while len(_recent) > KEPT:
            _recent.popitem(last=False)
        return
    with suppress(OSError, PlatewiseError):  # without the cache, a plate only takes longer
        write_atomically(folder / f"network-{key}.safetensors", data)
        files = sorted(folder.glob("network-*.safetensors"), key=lambda path: path.stat().st_mtime)
        for old in files[:-KEPT]:
            old.unlink()


@dataclass(frozen=True, eq=False)
class Scorer:
    """The network's mean. Dropout alone would be too sure, so the process's doubt is added."""

    cases: Cases
    reader: Reader
    scaled: Scaled
    process: process.Process

    def _passes(self, rows: np.ndarray) -> np.ndarray:
        return self.scaled.passes(self.reader(replace(self.cases, rows=rows)))[0]

    def belief(self, rows: np.ndarray) -> Belief:
        passes, other = self.process.scale.forward(self._passes(rows)), self.process.belief(rows)
        mean = passes.mean(axis=0)
        gaps = (passes - mean) / np.sqrt(len(passes))
        sd = np.sqrt(other.sd**2 + (gaps**2).sum(axis=0))
        return Belief(mean, sd, lambda at: other.covariance(at) + gaps[:, at].T @ gaps[:, at])

    def predict(self, rows: np.ndarray) -> Prediction:
        belief = self.belief(rows)
        sd = np.sqrt(belief.sd**2 + self.process.kernel.noise)
        return self.process.scale.prediction(belief.mean, sd)

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        return self.process.draws(count, rng)
