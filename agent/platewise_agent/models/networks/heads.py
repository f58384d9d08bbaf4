"""What the networks of reactions have in common: a mean and a variance under dropout."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from platewise_agent.models.networks.reactions import Batch

PASSES = 30


class MonteCarloDropout(nn.Module):
    """Dropout that gives `PASSES` outputs in evaluation: shape (PASSES, rows, width).

    Every row meets the same masks, which are saved with the weights. So a prediction is
    repeatable, and does not depend on the other rows.
    """

    masks: Tensor

    def __init__(self, width: int, rate: float) -> None:
        super().__init__()
        self.rate = rate
        # Each unit is dropped in the same number of passes, which steadies their mean.
        kept = torch.rand(PASSES, 1, width).argsort(dim=0) >= round(rate * PASSES)
        self.register_buffer("masks", kept / kept.float().mean())

    def forward(self, hidden: Tensor) -> Tensor:
        if self.training:
            return hidden * ((torch.rand_like(hidden) >= self.rate) / (1 - self.rate))
        return hidden * self.masks


class ReactionNetwork(nn.Module, ABC):
    """Results are standardized. In evaluation the outputs have a leading axis of `PASSES`."""

    @abstractmethod
    def forward(self, batch: Batch) -> tuple[Tensor, ...]:
        """The mean and the log of the aleatoric variance, each of shape (rows,)."""

    @abstractmethod
    def loss(self, errors: Tensor, log_variance: Tensor) -> Tensor:
        """Of each row."""

    @property
    def like(self) -> Tensor:
        """A tensor with the device and precision that inputs need."""
        return next(self.parameters())
