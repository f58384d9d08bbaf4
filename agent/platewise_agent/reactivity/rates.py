"""From the parameters of two molecules to their rate, its 90% interval and a verdict."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from platewise_agent.core.units import converted

THRESHOLD = -6.0
"""Below this log k, a reaction is too slow to matter: a half-life of 12 days at 1 mol/L."""

MEASURED_AT = 20.0
"""The temperature of Mayr's scales, in °C."""

_BOLTZMANN_OVER_PLANCK = 2.0837e10  # per kelvin and second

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


def threshold_for(threshold: float, celsius: float) -> float:
    """The log k at 20 °C that keeps a reaction below `threshold` up to a temperature.

    Mayr's parameters do not say how a rate grows with heat. By Eyring's equation it grows the
    faster, the more of its barrier is enthalpy. Two molecules lose entropy as they join, so the
    worst case is taken to be a barrier that is all enthalpy, and the same at every temperature.
    Ions that shed their solvent as they meet can gain entropy, and speed up more than this.
    """
    if celsius <= MEASURED_AT:
        return threshold
    cold, hot = (converted(x, "°C", "K") for x in (MEASURED_AT, celsius))
    barrier = hot * (np.log10(_BOLTZMANN_OVER_PLANCK * hot) - threshold)
    return float(np.log10(_BOLTZMANN_OVER_PLANCK * cold) - barrier / cold)
