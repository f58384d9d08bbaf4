"""Covariances that learn which levels behave alike, several members' at once.

Each is a sum of `PRODUCTS` products over the factors. A factor's term mixes a constant, its
fixed similarities, and nearness in a learnt space whose prior follows those similarities.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from platewise_agent.models.networks.choices import Choices, EncodedFactor

PRODUCTS = 3
DIMENSIONS = 4
MIN_NOISE = 3e-4
FEW_CHOICES = 48
REACH, GAIN = 0.5, 0.2
"""How far a unit of weight moves a choice in the learnt space, and its log amplitude."""


class LearntTerm(nn.Module):
    """One factor's covariances. Its weights have standard normal priors."""

    def __init__(self, choices: Choices, members: int, factors: int) -> None:
        super().__init__()
        shape = (members, PRODUCTS)
        self.places = nn.Parameter(0.3 * torch.randn(*shape, choices.width, DIMENSIONS + 1))
        self.mix = nn.Parameter(torch.zeros(*shape, 2 + choices.view_count))
        self.reach = nn.Parameter(torch.zeros(*shape, 1, 1))
        # With many factors each must matter less, or no two rows would be alike.
        self.crowding = min(1.0, 4 / factors)
        fixed = np.log(choices.shares * self.crowding)
        self.usual = torch.tensor([0, 0.5, *fixed]) - torch.outer(
            torch.linspace(1.5, 0, PRODUCTS), torch.tensor([0, 0, *np.ones_like(fixed)])
        )

    def _placed(self, column: EncodedFactor, members: slice) -> tuple[Tensor, Tensor]:
        """Each choice's point in the learnt space, and the log of its amplitude."""
        places = torch.tensor(column.features).to(self.places) @ self.places[members]
        scale = self.crowding**0.5
        points = places[..., 1:] * (scale * REACH * (0.5 * self.reach[members]).exp())
        return points, places[..., :1] * (scale * GAIN)

    def logarithm(self, left: EncodedFactor, right: EncodedFactor, members: slice) -> Tensor:
        """Between the distinct choices: shape (members, PRODUCTS, left, right)."""
        views = torch.tensor(left.choices.views(left.described, right.described)).to(self.mix)
        mix = (self.mix[members] + self.usual.to(self.mix)).softmax(dim=-1)
        (a, gain_a), (b, gain_b) = self._placed(left, members), self._placed(right, members)
        half_a, half_b = (0.5 * point.square().sum(dim=-1, keepdim=True) for point in (a, b))
        near = (a @ b.mT - half_a - half_b.mT).exp()
        fixed = torch.tensordot(mix[..., 2:], views, 1) + mix[..., 0, None, None]
        return (fixed + mix[..., 1, None, None] * near).log() + gain_a + gain_b.mT

    def log_diagonal(self, column: EncodedFactor, members: slice) -> Tensor:
        """Shape (members, PRODUCTS, rows)."""
        return 2 * self._placed(column, members)[1][:, :, column.codes, 0]


class Kernels(nn.Module):
    def __init__(self, choices: Sequence[Choices], members: int) -> None:
        super().__init__()
        self._terms = [LearntTerm(one, members, len(choices)) for one in choices]
        self.terms = nn.ModuleList(self._terms)
        self.sizes = nn.Parameter(torch.zeros(members, PRODUCTS))
        self.noises = nn.Parameter(torch.zeros(members, 2))

    def penalty(self) -> Tensor:
        """The negative log prior, summed over members."""
        return 0.5 * torch.cat([weight.flatten() for weight in self.parameters()]).square().sum()

    def variances(self, members: slice = slice(None)) -> Tensor:
        """Of each product, shape (members, PRODUCTS)."""
        return (self.sizes[members] - torch.arange(PRODUCTS).to(self.sizes)).exp()

    def noise_parts(self) -> Tensor:
        """The variance that is constant on the inner scale, and in the target: (members, 2)."""
        return MIN_NOISE + (1.5 * self.noises - 4).exp()

    def noise(self, slopes: Tensor, members: slice = slice(None)) -> Tensor:
        """On the inner scale, where the link has `slopes`: shape (members, rows)."""
        inner, outer = self.noise_parts()[members].T[:, :, None]
        return inner + outer / slopes.square()

    def products(
        self,
        left: Sequence[EncodedFactor],
        right: Sequence[EncodedFactor],
        members: slice,
        factors: slice,
    ) -> Tensor:
        """The products over some factors: shape (members, PRODUCTS, left rows, right rows)."""
        logs, held, tables = [], [], []
        for term, a, b in list(zip(self._terms, left, right, strict=True))[factors]:
            table = term.logarithm(a, b, members)
            if len(a.features) <= FEW_CHOICES:
                held.append(np.eye(len(a.features), dtype=bool)[a.codes])
                tables.append(table[..., b.codes])
            else:
                rows, columns = (torch.tensor(one.codes, device=table.device) for one in (a, b))
                logs.append(table.index_select(3, columns).index_select(2, rows))
        if tables:  # summing each row's lines of short tables is one matrix product
            logs.append(torch.tensor(np.hstack(held)).to(self.sizes) @ torch.cat(tables, dim=2))
        return sum(logs[1:], logs[0]).exp_()

    def forward(
        self,
        left: Sequence[EncodedFactor],
        right: Sequence[EncodedFactor],
        members: slice = slice(None),
    ) -> Tensor:
        """Shape (members, left rows, right rows)."""
        products = self.products(left, right, members, slice(None))
        summed = self.variances(members)[:, None] @ products.flatten(2)
        return summed.view(-1, *products.shape[2:])

    def diagonal(self, columns: Sequence[EncodedFactor], members: slice = slice(None)) -> Tensor:
        """Shape (members, rows)."""
        pairs = zip(self._terms, columns, strict=True)
        logs = torch.stack([term.log_diagonal(column, members) for term, column in pairs])
        return (self.variances(members)[..., None] * logs.sum(dim=0).exp()).sum(dim=1)
