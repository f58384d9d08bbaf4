"""From the parameters of two molecules to their rate, its 90% interval and a verdict."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

THRESHOLD = -6.0
"""Below this log k, a reaction is too slow to matter: a half-life of 12 days at 1 mol/L."""

LEAST_MARGIN = 1.0  # Mayr's equation itself is no closer than a factor of ten


class RateVerdict(StrEnum):
    COMPATIBLE = "compatible"
    MAY_REACT = "may react"


@dataclass(frozen=True, eq=False)
class Parameters:
    """Arrays of shape (..., cases, parameters), the parameters being N and sN, or E.

    The first case is the answer. The others are what the interval must also hold, such as the
    same nucleophile in other solvents. `margins` are half-widths, and zero where measured.
    """

    values: np.ndarray
    margins: np.ndarray

    def __getitem__(self, index: np.ndarray) -> "Parameters":
        return Parameters(self.values[index], self.margins[index])


@dataclass(frozen=True, eq=False)
class Rates:
    """log k at 20 °C, with k in L/(mol s)."""

    log_k: np.ndarray
    low: np.ndarray
    high: np.ndarray


def rates(nucleophiles: Parameters, electrophiles: Parameters) -> Rates:
    """Mayr's equation for pairs, whose leading axes are broadcast together."""
    n, s = np.moveaxis(nucleophiles.values, (-1, -2), (0, 1))
    n_margin, s_margin = np.moveaxis(nucleophiles.margins, (-1, -2), (0, 1))
    e, e_margin = (
        np.moveaxis(part[..., 0], -1, 0) for part in (electrophiles.values, electrophiles.margins)
    )
    log_k = low = high = s[0] * (n[0] + e[0])
    for i, j in np.ndindex(len(n), len(e)):
        total = n[i] + e[j]
        squared = s[i] ** 2 * (n_margin[i] ** 2 + e_margin[j] ** 2) + (total * s_margin[i]) ** 2
        margin = np.sqrt(squared).clip(LEAST_MARGIN)
        low, high = np.minimum(low, s[i] * total - margin), np.maximum(high, s[i] * total + margin)
    return Rates(log_k, low, high)


def all_pairs(nucleophiles: Parameters, electrophiles: Parameters) -> Rates:
    """Rates of shape (nucleophiles, electrophiles)."""
    rows, columns = np.ix_(range(len(nucleophiles.values)), range(len(electrophiles.values)))
    return rates(nucleophiles[rows], electrophiles[columns])
