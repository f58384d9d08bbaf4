"""QUBOs over a layout's bits, and what it takes to minimize them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from platewise_agent.space import Layout


@dataclass(frozen=True, eq=False)
class Qubos:
    """A batch of energies `linear · x + x · quadratic · x / 2`, where lower is better.

    `linear` has shape (qubos, bits). `quadratic` has shape (qubos, bits, bits), is symmetric, and
    has a zero diagonal.
    """

    linear: np.ndarray
    quadratic: np.ndarray

    def __len__(self) -> int:
        return len(self.linear)

    def energies(self, layout: Layout, rows: np.ndarray) -> np.ndarray:
        """Shape (qubos, n), for rows of shape (n, slots) or (qubos, n, slots)."""
        bits = layout.bits_of(rows)
        filled = bits < self.linear.shape[1]
        bits = np.where(filled, bits, 0)
        qubo = np.arange(len(self))[:, None, None]
        total = (self.linear[qubo, bits] * filled).sum(axis=-1, dtype=float)
        for slot in range(1, bits.shape[-1]):
            pairs = self.quadratic[qubo, bits[..., slot, None], bits[..., :slot]]
            total += (pairs * filled[..., :slot]).sum(axis=-1) * filled[..., slot]
        return total

    def spread(self, layout: Layout) -> np.ndarray:
        """How much the energy typically moves when one slot is redrawn, shape (qubos,)."""
        chance = np.repeat(np.divide(layout.most, layout.sizes), layout.sizes).astype(np.float32)
        field = self.linear + self.quadratic @ chance
        variances = []
        for bits, fewest, most in zip(layout.bits, layout.fewest, layout.most, strict=True):
            fixed = field[:, bits].var(axis=1) if fewest == most else (field[:, bits] ** 2).mean(1)
            variances.append(fixed + self.quadratic[:, bits].var(axis=1) @ chance)
        spread = np.sqrt(np.mean(variances, axis=0))
        return np.where(spread > 0, spread, 1.0)


class Annealer(Protocol):
    def __call__(
        self, layout: Layout, qubos: Qubos, replicas: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Allowed rows of low energy, shape (qubos, replicas, slots)."""
