"""The small networks of the ensemble, trained side by side, each without its own fold."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from platewise_agent.models.networks.choices import EncodedFactor
from platewise_agent.models.networks.link import Link
from platewise_agent.models.networks.losses import mixed_loss
from platewise_agent.models.networks.saving import frozen
from platewise_agent.models.networks.training import Checkpoint, Schedule, device, train

WIDTH = 128
LAYERS = 2
EPOCHS = 200
FEWEST_STEPS, MOST_STEPS = 300, 6000


class Perceptrons(nn.Module):
    """Each sums an embedding of every factor's choice, and gives a mean and a log variance."""

    def __init__(self, columns: Sequence[EncodedFactor], members: int) -> None:
        super().__init__()
        self.centres = [column.features[column.codes].mean(axis=0) for column in columns]
        spreads = [column.features[column.codes].var(axis=0).sum() ** 0.5 for column in columns]
        self.scales = [1 / max(spread, 0.3) for spread in spreads]
        inputs = sum(map(len, self.centres))
        first = torch.randn(members, inputs, WIDTH) * 0.6 / math.sqrt(len(columns))
        hidden = [torch.randn(members, WIDTH, WIDTH) / math.sqrt(WIDTH) for _ in range(LAYERS)]
        self.weights = nn.ParameterList([first, *hidden, 0.02 * torch.randn(members, WIDTH, 2)])
        self.biases = nn.ParameterList(torch.zeros(members, 1, w.shape[2]) for w in self.weights)

    def inputs(self, columns: Sequence[EncodedFactor]) -> Tensor:
        """Shape (rows, features)."""
        parts = zip(columns, self.centres, self.scales, strict=True)
        joined = np.hstack([((c.features - centre) * scale)[c.codes] for c, centre, scale in parts])
        return torch.tensor(joined).to(self.biases[0])

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        """The mean on the inner scale, and the log variance: each of shape (members, rows)."""
        hidden = inputs.expand(len(self.biases[0]), -1, -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            hidden = torch.baddbmm(bias, nn.functional.silu(hidden) if layer else hidden, weight)
        return hidden.unbind(dim=-1)

    def learn(
        self,
        columns: Sequence[EncodedFactor],
        values: np.ndarray,
        link: Link,
        folds: np.ndarray,
        seed: int,
        checkpoint: Checkpoint | None,
    ) -> None:
        """Member m never sees the rows whose fold is m."""
        inputs = self.to(device()).inputs(columns)
        results = torch.tensor(values).to(inputs.device)
        seen = torch.tensor(folds != np.arange(len(self.biases[0]))[:, None]).to(inputs)

        def loss(batch: Tensor) -> Tensor:
            mean, log_variance = self(inputs[batch])
            errors = ((link.outer(mean.double()) - results[batch]) / link.sd).float()
            return (mixed_loss(errors, log_variance) * seen[:, batch]).mean()

        size = int(np.clip(len(values) // 4, 64, 256))
        batches = math.ceil(len(values) / size)
        epochs = max(min(EPOCHS, MOST_STEPS // batches), FEWEST_STEPS // batches, 5)
        schedule = Schedule(epochs, size, learning_rate=0.02, weight_decay=0.1)
        train(self, loss, len(values), schedule, seed, checkpoint=checkpoint)
        frozen(self.requires_grad_(False))

    def means(self, columns: Sequence[EncodedFactor]) -> Tensor:
        """On the inner scale, shape (members, rows)."""
        return torch.cat([self(part)[0] for part in self.inputs(columns).split(256)], dim=1)
