"""How to blend the two kinds of member and how far to trust them, from rows they did not see."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from platewise_agent.surrogates.calibration import conformal_margin
from platewise_agent.surrogates.scale import Z_90

PRIOR_ROWS = 100
"""An even blend counts for as much as this many held-out rows."""


@dataclass(frozen=True, eq=False)
class Opinions:
    """About n rows, in units of the results' spread. Each is of shape (n,).

    `variance` is a process's, with noise. `discord` is the squared gap between a process and its
    network.
    """

    processes: np.ndarray
    networks: np.ndarray
    variance: np.ndarray
    discord: np.ndarray

    @property
    def doubts(self) -> np.ndarray:
        """Shape (n, 3)."""
        return np.stack([self.variance, self.discord, np.full_like(self.variance, 0.01)], axis=1)


@dataclass(frozen=True)
class Calibration:
    """`share` is the networks' part of the blend. `weights` turn doubts into a squared margin."""

    share: float
    weights: tuple[float, ...]

    @classmethod
    def fit(cls, held_out: Opinions, results: np.ndarray) -> "Calibration":
        count, gap = len(results), held_out.networks - held_out.processes
        best = gap @ (results - held_out.processes) / (gap @ gap + 1e-12)
        share = float((count * best.clip(0, 1) + PRIOR_ROWS / 2) / (count + PRIOR_ROWS))
        errors = np.abs(results - cls(share, ()).blend(held_out))
        doubts = held_out.doubts

        def loss(logs: np.ndarray) -> float:
            """Laplace's likelihood, which a few wild results sway less than the normal's."""
            scale = np.sqrt(doubts @ np.exp(logs))
            return (errors / scale + np.log(scale)).sum() + 0.25 * ((logs + 1) ** 2).sum()

        weights = np.exp(minimize(loss, np.full(3, -1.0), bounds=[(-12, 6)] * 3).x)
        factor = conformal_margin(errors / np.sqrt(doubts @ weights))
        if factor is None:
            return cls(share, ((2 * Z_90) ** 2, 1.0, 1.0))
        return cls(share, tuple((factor**2 * weights).tolist()))

    def blend(self, opinions: Opinions) -> np.ndarray:
        return self.share * opinions.networks + (1 - self.share) * opinions.processes

    def margin(self, opinions: Opinions) -> np.ndarray:
        """Half the width of the 90% interval."""
        return np.sqrt(opinions.doubts @ self.weights)
