"""The chemist's `prefer` and `avoid` as a prior, with a source for each factor that has them."""

import numpy as np
from scipy.special import ndtr

from platewise_agent.core.conditions import level_text
from platewise_agent.domain.history import History
from platewise_agent.domain.precedent import OPINION
from platewise_agent.priors.protocol import Expectation
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_agent.spec.opinion import leaning, opinion_text
from platewise_agent.surrogates import Model

STRENGTHS = {"weak": (0.2, 0.15), "moderate": (0.4, 0.3), "strong": (1.0, 0.6)}
"""How much better a preferred level is first taken to be, in spreads, and `boldness`."""
PAIRS = 400
CAUTION = 3.0  # times the model's variance, so that a verdict is seldom given too early
NEGLIGIBLE = 0.15  # in spreads: a smaller difference settles nothing, however sure it is


def opinion(spec: Spec, history: History, space: Space) -> list["Preference"]:
    target = spec.targets[spec.leading]
    if history.observations and not target.directed:  # good is then neither more nor less
        return []
    stated = [
        Preference(space, f, target.sign) for f, x in enumerate(space.factors) if x.spec.opinions
    ]
    return [one for one in stated if np.ptp(one.leaning[: one.factor.offered])]


class Preference(Expectation):
    """The chemist's opinion on one factor's levels."""

    kind = OPINION

    def __init__(self, space: Space, factor: int, sign: int) -> None:
        self.factor, self._slots, self._sign = (
            space.factors[factor],
            space.layout.slots[factor],
            sign,
        )
        self._layout = space.layout
        self.name = f"{self.factor.name}: {opinion_text(self.factor.spec)}"
        self.weight, self.boldness = STRENGTHS[self.factor.spec.strength]
        self.weight_sd = max(0.5, 0.6 * self.weight)
        # An empty slot, -1, reads the last.
        self.leaning = np.array([*leaning(self.factor.spec, self.factor.levels), 0], dtype=float)

    def mean(self, rows: np.ndarray) -> np.ndarray:
        return self._sign * self.leaning[rows[:, self._slots]].sum(axis=1).clip(-1, 1)

    def trust(self, model: Model, by_weight: float) -> float:
        """The chance that the favoured levels are better on average, all else being the same."""
        rows = self._layout.sample(PAIRS, np.random.default_rng(0))
        swapped = rows.copy()
        swapped[:, self._slots] = np.roll(rows[:, self._slots], 1, axis=0)
        if not (gap := self.mean(rows) - self.mean(swapped)).any():
            return by_weight
        contrast, belief = (
            np.r_[gap, -gap] / abs(gap).sum(),
            model.belief(np.vstack([rows, swapped])),
        )
        used = np.flatnonzero(contrast)
        variance = contrast[used] @ belief.covariance(used) @ contrast[used]
        return float(ndtr(contrast @ belief.mean / np.sqrt(CAUTION * variance + NEGLIGIBLE**2)))

    def evidence(self, rows: np.ndarray, sign: int) -> tuple[list[str], np.ndarray]:
        factor, sentences = self.factor, []
        for held in rows[:, self._slots]:
            liked = [level_text(factor.levels[n]) for n in held if self.leaning[n] > 0]
            level = f"{factor.name} {' + '.join(liked)} {factor.spec.unit}".rstrip()
            sentences.append(f"Opinion: {level} is preferred." if liked else "")
        return sentences, np.zeros(len(rows))
