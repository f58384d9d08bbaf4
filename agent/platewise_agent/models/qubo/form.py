"""An ensemble of quadratic forms: equation 1 of the paper, with a constant and a linear part."""

from dataclasses import dataclass

import numpy as np

from platewise_agent.annealer import Qubos

CHUNK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Forms:
    """`constant + linear · x + x · quadratic · x` for each member.

    The shapes are (members,), (members, bits) and (members, bits, bits), the last symmetric.
    """

    constant: np.ndarray
    linear: np.ndarray
    quadratic: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Shape (members, n), for x of shape (n, bits)."""
        values = np.empty((len(self.constant), len(x)))
        step = 1 + CHUNK_CELLS // max(x.shape[1], 1)
        for member, quadratic in enumerate(self.quadratic):
            exact = quadratic.astype(float)  # single precision would vary with the batch
            for start in range(0, len(x), step):
                part = x[start : start + step].astype(float)
                slopes = part @ exact + self.linear[member]
                values[member, start : start + step] = np.einsum("ij,ij->i", slopes, part)
        return values + self.constant[:, None]

    def mixed(self, shares: np.ndarray) -> "Forms":
        """New members, each a weighted sum of these, by `shares` of shape (new, members)."""
        parts = self.constant, self.linear, self.quadratic
        return Forms(*(np.tensordot(shares.astype(np.float32), part, 1) for part in parts))

    def mean(self) -> "Forms":
        return self.mixed(np.full((1, len(self.constant)), 1 / len(self.constant)))

    def reduced(self, fixed: np.ndarray, levels: np.ndarray) -> Qubos:
        """The forms over bits b, less a constant, where x is `fixed + b · levels`.

        This is how substrates, as fingerprints or their differences, are folded into Q.
        """
        towards = levels @ self.quadratic
        pairs = towards @ levels.T
        diagonal = np.arange(len(levels))
        linear = self.linear @ levels.T + 2 * towards @ fixed + pairs[:, diagonal, diagonal]
        pairs[:, diagonal, diagonal] = 0
        return Qubos(linear, pairs + pairs.transpose(0, 2, 1))
