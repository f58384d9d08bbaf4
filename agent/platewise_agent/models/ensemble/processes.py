"""The Gaussian processes of the ensemble. Each learns its covariance without its own fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from platewise_agent.core.progress import track
from platewise_agent.models.ensemble.kernels import Kernels
from platewise_agent.models.networks.choices import EncodedFactor
from platewise_agent.models.networks.link import Link
from platewise_agent.models.networks.saving import frozen
from platewise_agent.models.networks.training import Checkpoint, Schedule, device, train
from platewise_agent.surrogates.gaussian import likelihood_slope

BLOCK = 600
"""The rows whose likelihood one step climbs."""

MAX_ROWS_FOR_VARIANCE = 600
AT_ONCE = 256


def take(columns: Sequence[EncodedFactor], rows: np.ndarray) -> list[EncodedFactor]:
    return [column.take(rows) for column in columns]


@dataclass(frozen=True, eq=False)
class Processes:
    """Posteriors given results `inner`, shape (n,), at the `columns`."""

    kernels: Kernels
    link: Link
    columns: Sequence[EncodedFactor]
    inner: Tensor

    def learn(self, folds: np.ndarray, seed: int, checkpoint: Checkpoint | None) -> None:
        """Fit the covariances. Member m never sees the rows whose fold is m."""
        count = len(self.inner)
        inner = self.inner.float().to(device())
        slopes = self.link.slope(inner)
        seen = torch.tensor(folds != np.arange(len(self.kernels.sizes))[:, None]).to(inner)

        def loss(_: Tensor) -> Tensor:
            rows = self._block()
            block, used = take(self.columns, rows), seen[:, rows]
            covariance = self.kernels(block, block)
            noise = self.kernels.noise(slopes[rows]) + 1e6 * (1 - used)
            with torch.no_grad():
                slope = _slope(covariance, noise, inner[rows] * used) * (count / len(rows))
            # Not the likelihood, but with its gradient, which autograd would take longer to find.
            fit = covariance.flatten() @ slope.flatten() + (noise * slope.diagonal(0, 1, 2)).sum()
            return fit + self.kernels.penalty()

        steps, rate = (80, 0.3) if count > BLOCK else (40, 0.15)
        schedule = Schedule(steps, learning_rate=rate, max_gradient=np.inf, betas=(0.8, 0.95))
        description = "Learning covariances"
        train(self.kernels, loss, 1, schedule, seed, description=description, checkpoint=checkpoint)
        frozen(self.kernels.requires_grad_(False))

    def _block(self) -> np.ndarray:
        """Rows that share some levels, since near rows say most about the covariance."""
        key = 1e-3 * torch.rand(len(self.inner))
        for weight, factor in zip((1, 0.5), torch.randperm(len(self.columns)), strict=False):
            column = self.columns[factor]
            key += weight * torch.rand(len(column.features))[column.codes]
        return key.argsort()[:BLOCK].numpy()

    def condition(self, folds: np.ndarray) -> tuple[Tensor, Tensor]:
        """The weights of the rows, shape (members, n), and each row's mean given all others.

        That mean is the one of the member whose fold the row is in.
        """
        count, members = len(self.inner), len(self.kernels.sizes)
        weights, left_out = torch.empty(members, count).double(), self.inner * torch.nan
        chunks = np.array_split(np.arange(count), 1 + count // (2 * AT_ONCE))
        blocks = [take(self.columns, rows) for rows in chunks]
        for member in track(range(members), "Conditioning on the results"):
            one, own = slice(member, member + 1), np.flatnonzero(folds == member)
            covariance = torch.zeros(count, count, dtype=torch.double)
            for rows, block in zip(chunks, blocks, strict=True):  # the lower triangle is enough
                start, stop = rows[0], rows[-1] + 1
                before = take(self.columns, np.arange(stop))
                covariance[start:stop, :stop] = self.kernels(block, before, one)[0]
            covariance.diagonal().add_(self.kernels.noise(self.link.slope(self.inner), one)[0])
            root = torch.linalg.cholesky(covariance)
            given = torch.zeros(count, 1 + len(own), dtype=torch.double)
            given[:, 0], given[own, 1 + np.arange(len(own))] = self.inner, 1
            white = torch.linalg.solve_triangular(root, given, upper=False)
            weights[member] = torch.linalg.solve_triangular(root.T, white[:, :1], upper=True)[:, 0]
            left_out[own] = self.inner[own] - weights[member, own] / white[:, 1:].square().sum(0)
        return weights, left_out

    @cached_property
    def _cut(self) -> int:
        """Where to part the factors so that each side has the fewest combinations."""
        codes = np.stack([column.codes for column in self.columns], axis=1)
        sides = ((codes[:, :cut], codes[:, cut:]) for cut in range(1, len(self.columns)))
        return 1 + int(np.argmin([sum(len(_distinct(s)[0]) for s in two) for two in sides] or [0]))

    def means(self, weights: Tensor, columns: Sequence[EncodedFactor]) -> Tensor:
        """On the inner scale, shape (members, rows).

        A product is that of its two sides, so the means of all pairings of the sides' distinct
        combinations are one matrix product. A screen has few of those for its many rows.
        """
        codes = np.stack([column.codes for column in columns], axis=1)
        sides = (slice(self._cut), slice(self._cut, None))[: len(columns)]
        means = torch.empty(len(weights), len(codes), dtype=torch.double)
        waiting = [np.lexsort(codes.T[::-1])]
        while waiting:
            rows = waiting.pop()
            found = [_distinct(codes[rows, side]) for side in sides]
            if max(len(first) for first, _ in found) > AT_ONCE:
                waiting += np.array_split(rows, 2)
                continue
            asked = [take(columns, rows[first]) for first, _ in found]
            for member in range(len(weights)):
                one = slice(member, member + 1)
                left, *right = (
                    self.kernels.products(block, self.columns, one, side)[0]
                    for block, side in zip(asked, sides, strict=True)
                )
                left *= self.kernels.variances(one)[0, :, None, None] * weights[member]
                grid = (left @ right[0].mT).sum(dim=0) if right else left.sum(dim=(0, 2))
                means[member, rows] = grid[tuple(index for _, index in found)]
        return means

    @cached_property
    def _witnesses(self) -> tuple[np.ndarray, list[EncodedFactor], Tensor, Tensor]:
        """The rows that the variance is conditioned on, their noise, and their whitener."""
        rows = np.random.default_rng(0).permutation(len(self.inner))[:MAX_ROWS_FOR_VARIANCE]
        block = take(self.columns, rows)
        noise = self.kernels.noise(self.link.slope(self.inner[rows]), _FIRST)[0]
        root = torch.linalg.cholesky(self.kernels(block, block, _FIRST)[0] + noise.diag())
        unit = torch.eye(len(rows), dtype=torch.double)
        return rows, block, noise, torch.linalg.solve_triangular(root, unit, upper=False)

    def variance(self, columns: Sequence[EncodedFactor]) -> Tensor:
        """The first member's, on the inner scale and without noise, shape (rows,).

        Few rows inform it, to keep it quick. It ranks doubt, and calibration gives it its size.
        """
        _, block, _, whitener = self._witnesses
        variance = self.kernels.diagonal(columns, _FIRST)[0]
        for rows in np.array_split(np.arange(len(variance)), 1 + len(variance) // (4 * AT_ONCE)):
            between = self.kernels(take(columns, rows), block, _FIRST)[0]
            variance[rows] -= (between @ whitener.T).square().sum(dim=1)
        return variance.clip(0)

    def variance_left_out(self) -> Tensor:
        """`variance` at each training row, as if that row were not among them."""
        rows, _, noise, whitener = self._witnesses
        variance = self.variance(self.columns)
        variance[rows] = (1 / whitener.square().sum(dim=0) - noise).clip(0)
        return variance

    @property
    def share_witnessed(self) -> float:
        return min(1.0, MAX_ROWS_FOR_VARIANCE / len(self.inner))


_FIRST = slice(1)


def _distinct(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each different row, and each row's index among those."""
    _, first, index = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    return first, index.ravel()


def _slope(covariance: Tensor, noise: Tensor, results: Tensor) -> Tensor:
    """The gradient of the negative log likelihood with respect to each member's covariance."""
    total = covariance.clone()
    total.diagonal(0, 1, 2).mul_(1 + 1e-4).add_(noise)  # single precision needs the margin
    slope = torch.cholesky_inverse(torch.linalg.cholesky(total)).mT
    likelihood_slope(slope, results)
    return slope
