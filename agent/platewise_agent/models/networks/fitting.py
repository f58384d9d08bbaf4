"""A network with the scale of its results: training it on reactions, and asking it about them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from platewise_agent.models.networks.heads import ReactionNetwork
from platewise_agent.models.networks.link import Link
from platewise_agent.models.networks.reactions import Reactions
from platewise_agent.models.networks.recipes import Architecture
from platewise_agent.models.networks.saving import frozen
from platewise_agent.models.networks.training import Checkpoint, Schedule, device, seeded, train
from platewise_agent.spec import TargetSpec

AT_ONCE = 256


def briefly(schedule: Schedule, share: float, rate: float) -> Schedule:
    """A `share` of the epochs at a share of the `rate`, to go on from trained weights."""
    epochs = max(round(share * schedule.epochs), 1)
    return replace(schedule, epochs=epochs, learning_rate=rate * schedule.learning_rate)


@dataclass(frozen=True, eq=False)
class Scaled:
    """The network sees results less `centre`, in units of `link.sd`."""

    network: ReactionNetwork
    link: Link
    centre: float

    @classmethod
    def untrained(
        cls, recipe: Architecture, settings: int, target: TargetSpec, values: np.ndarray, seed: int
    ) -> Self:
        link, centre = Link.of(target, values), float(values.mean())
        ends = None
        if link.bounds:
            start, rise = link.ends
            ends = (start - centre) / link.sd, (start + rise - centre) / link.sd
        with seeded(seed):
            return cls(recipe.network(settings, ends), link, centre)

    def learn(
        self,
        reactions: Reactions,
        values: np.ndarray,
        among: np.ndarray,
        schedule: Schedule,
        seed: int,
        checkpoint: Checkpoint | None = None,
        share: bool = True,
    ) -> None:
        """Train on the reactions numbered in `among`, from the present weights."""
        network = self.network.float().to(device())
        results = torch.tensor((values[among] - self.centre) / self.link.sd).to(network.like)

        def loss(batch: Tensor) -> Tensor:
            chosen = reactions.batch(among[batch.cpu().numpy()], network.like, share)
            mean, log_variance = network(chosen)
            return network.loss(mean - results[batch], log_variance).mean()

        train(network, loss, len(among), schedule, seed, checkpoint=checkpoint)
        frozen(network)

    def passes(
        self, reactions: Reactions, among: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean under each dropout mask, shape (passes, n), and the aleatoric variance (n,)."""
        among = np.arange(len(reactions)) if among is None else among
        means, variances = [], []
        with torch.no_grad():
            for some in np.array_split(among, 1 + len(among) // AT_ONCE):
                mean, log_variance = self.network(reactions.batch(some, self.network.like))
                means.append(self.centre + self.link.sd * mean.numpy())
                variances.append(self.link.sd**2 * log_variance.clip(-12, 4).exp().mean(0).numpy())
        return np.hstack(means), np.hstack(variances)
