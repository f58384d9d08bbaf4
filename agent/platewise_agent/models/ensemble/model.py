"""`--model ensemble`: pairs of a Gaussian process and a network, each pair without one fold."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from platewise_agent.models.ensemble.calibration import Calibration, Opinions
from platewise_agent.models.ensemble.kernels import Kernels
from platewise_agent.models.ensemble.perceptrons import Perceptrons
from platewise_agent.models.ensemble.processes import Processes, take
from platewise_agent.models.networks.choices import Choices, EncodedFactor
from platewise_agent.models.networks.link import Link
from platewise_agent.models.networks.novelty import novelty, unseen
from platewise_agent.models.networks.saving import checkpoint, restore, weights_of
from platewise_agent.models.networks.training import seeded
from platewise_agent.models.protocol import Cases, Examples, Settings
from platewise_agent.spec.section import Section
from platewise_agent.surrogates import Prediction, State
from platewise_agent.surrogates.scale import Z_90

MAX_ROWS_FOR_PROCESSES = 6000
MAX_FOLD = 100
SMALL = 200
AT_ONCE = 8192


class EnsembleOptions(Section):
    members: int | None = Field(default=None, ge=2, le=32)


def fit(examples: Examples, settings: Settings, state: State | None = None) -> "Ensemble":
    members = settings.parsed(EnsembleOptions).members or (
        12 if len(examples.values) < SMALL else 6
    )
    examples = examples.ordered()
    cases, values = examples.cases, examples.values
    factors, slots = cases.space.factors, cases.space.layout.slots
    varied = [n for n, at in enumerate(slots) if np.ptp(cases.rows[:, at], axis=0).any()] or [0]
    choices = {n: Choices(factors[n], cases.rows[:, slots[n]]) for n in varied}
    columns, link = _columns(choices, cases), Link.of(examples.target, values)
    with seeded(settings.seed):
        kernels, networks = Kernels([*choices.values()], members), Perceptrons(columns, members)
    if state:
        kept = state.arrays["kept"]
    else:
        kept = np.random.default_rng(settings.seed).permutation(len(values))
        kept = kept[:MAX_ROWS_FOR_PROCESSES]
    processes = Processes(
        kernels, link, take(columns, kept), link.inner(torch.tensor(values[kept]))
    )
    if state:
        restore(kernels.requires_grad_(False), state.part("kernels"))
        restore(networks.requires_grad_(False), state.part("networks"))
        weights = torch.tensor(state.arrays["weights"])
        return Ensemble(
            choices,
            processes,
            networks,
            kept,
            weights,
            Calibration(**state.notes["blend"]),
            state.notes["novelty"],
        )
    held = kept[: members * min(math.ceil(len(values) / 12), MAX_FOLD)]
    folds = np.full(len(values), -1)
    folds[held] = np.arange(len(held)) % members
    processes.learn(folds[kept], settings.seed, checkpoint(settings, examples, "kernels"))
    saved = checkpoint(settings, examples, "networks")
    networks.learn(columns, values, link, folds, settings.seed, saved)
    weights, left_out = processes.condition(folds[kept])
    model = Ensemble(choices, processes, networks, kept, weights, Calibration(0.5, ()), [])
    by_networks = networks.means(take(columns, held))[folds[held], np.arange(len(held))]
    variance = processes.variance_left_out()[: len(held)]
    opinions = model.opinions(left_out[None, : len(held)], by_networks[None], variance, False)

    def quickly(some: Cases) -> np.ndarray:
        return link.outer(networks.means(_columns(choices, some))).mean(dim=0).numpy()

    calibration = Calibration.fit(opinions, values[held] / link.sd)
    return replace(model, calibration=calibration, novelty=novelty(quickly, cases))


def _columns(choices: Mapping[int, Choices], cases: Cases) -> list[EncodedFactor]:
    factors, slots = cases.space.factors, cases.space.layout.slots
    return [one.column(factors[n], cases.rows[:, slots[n]]) for n, one in choices.items()]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The processes hold the training rows numbered in `kept`, with `weights` (members, kept)."""

    choices: Mapping[int, Choices]
    processes: Processes
    networks: Perceptrons
    kept: np.ndarray
    weights: Tensor
    calibration: Calibration
    novelty: list[float]

    def opinions(
        self, processes: Tensor, networks: Tensor, variance: Tensor, new: np.ndarray | bool
    ) -> Opinions:
        """From the members' means on the inner scale, each of shape (members, rows)."""
        link = self.processes.link
        # More rows than informed the variance would shrink it, unless none has the level.
        blur = torch.where(torch.tensor(new), 1, self.processes.share_witnessed) * variance
        expected, by_networks = link.moments(processes, blur)[0], link.outer(networks)
        middle = processes.mean(dim=0)
        inner, outer = self.processes.kernels.noise_parts().mean(dim=0)
        spread = link.moments(middle, variance + inner)[1] / link.sd**2 + outer
        discord = ((expected - by_networks) / link.sd).square().mean(dim=0)
        parts = (expected.mean(dim=0) / link.sd, by_networks.mean(dim=0) / link.sd, spread, discord)
        return Opinions(*(part.numpy() for part in parts))

    def predict(self, cases: Cases) -> Prediction:
        rows, index = np.unique(cases.rows, axis=0, return_inverse=True)
        link, parts = self.processes.link, []
        for some in np.array_split(rows, 1 + len(rows) // AT_ONCE):
            asked = Cases(cases.space, some)
            columns, new = _columns(self.choices, asked), unseen(asked)
            means = self.processes.means(self.weights, columns), self.networks.means(columns)
            opinions = self.opinions(*means, self.processes.variance(columns), new.sum(axis=1) > 0)
            middle = link.clip(link.sd * self.calibration.blend(opinions))
            margin = link.sd * self.calibration.margin(opinions)
            margin = np.hypot(margin, Z_90 * np.sqrt(new @ self.novelty))
            parts.append(link.clip(np.stack([middle, middle - margin, middle + margin])))
        return Prediction(*np.hstack(parts)[:, index.ravel()])

    def state(self) -> State:
        parts = {"kernels": self.processes.kernels, "networks": self.networks}
        joined = State.joined({name: weights_of(part) for name, part in parts.items()})
        arrays = {**joined.arrays, "kept": self.kept, "weights": self.weights.numpy()}
        return State(
            arrays, {**joined.notes, "blend": asdict(self.calibration), "novelty": self.novelty}
        )
