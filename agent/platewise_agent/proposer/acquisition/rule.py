"""Acquisition rules."""

from abc import ABC, abstractmethod

import numpy as np

from platewise_agent.proposer.acquisition.batch import Scores, Shortlist
from platewise_agent.surrogates import Belief

EXPLORATION = 2.0


class Acquisition(ABC):
    """The entry point group `platewise.acquisitions` holds subclasses, built with no arguments."""

    @abstractmethod
    def score(self, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """What a condition is worth trying for, on the scale of `mean`. Higher is better."""

    def select(self, shortlist: Shortlist, size: int, rng: np.random.Generator) -> np.ndarray:
        """The indices of `size` different candidates that make the best plate together."""
        return shortlist.plate(size, rng)

    def scores(self, belief: Belief) -> Scores:
        value = self.score(belief.mean, belief.sd)
        return Scores(value, value - self.score(belief.mean, 0 * belief.sd), belief.covariance)


class UpperConfidenceBound(Acquisition):
    """The posterior mean plus two standard deviations (Srinivas et al., ICML 2010)."""

    def score(self, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        return mean + EXPLORATION * sd
