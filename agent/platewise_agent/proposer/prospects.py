"""What two more plates are expected to gain in a target, in the steps of its `Gauge`.

A surrogate knows nothing of a peak that it has not touched, and is most sure of itself just before
it finds one. So its expected improvement is only one of three signs. The others are how much the
best result has lately risen, and how thinly the best results are spread, which says how heavy the
tail is that they come from. The weights are fitted to what campaigns in hard labs went on to gain.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from platewise_agent.domain.gauge import Gauge
from platewise_agent.surrogates import Belief, Model, Training
from platewise_agent.surrogates.scale import Z_90, Scale

BY_MODEL, BY_RISE, BY_TAIL = 0.7, 0.35, 0.25
LATELY = 24  # wells, in whole plates
TAIL = 5  # gaps between the best results
LEADERS, SAMPLES, MOST_CANDIDATES = 12, 500, 300
GRID = np.linspace(-12, 12, 600)  # of the belief's scale


@dataclass(frozen=True, eq=False)
class Prospect:
    """Only the results that are `eligible`, a mask, can be the best."""

    training: Training
    model: Model
    eligible: np.ndarray

    @cached_property
    def gauge(self) -> Gauge:
        return Gauge.of(self.training.target, self.training.values.tolist())

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.training.target, self.training.values)

    @cached_property
    def limit(self) -> float | None:
        """The best bound among the results, such as `<0.05`, past which no gain could be seen."""
        training, sign = self.training, self.training.target.sign
        if training.censored is None or training.limits is None:
            return None
        limits = sign * training.limits[(training.censored == sign) & self.eligible]
        exact = sign * training.values[(training.censored == 0) & self.eligible]
        return sign * limits.max() if len(limits) and (exact <= limits.max()).all() else None

    @cached_property
    def _leaders(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their mean results, best first."""
        rows, values = self.training.rows[self.eligible], self.training.values[self.eligible]
        rows, group, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
        means = np.bincount(group.ravel(), values) / counts
        order = np.argsort(-self.training.target.sign * means, kind="stable")
        return rows[order], means[order]

    @property
    def conditions(self) -> int:
        return len(self._leaders[0])

    @property
    def best(self) -> float:
        """The best mean result of a condition."""
        return float(self._leaders[1][0]) if self.limit is None else self.limit

    def steps(self, values: np.ndarray) -> np.ndarray:
        steps = np.array([self.gauge.steps(value) for value in values.tolist()])
        return steps if self.limit is None else steps.clip(None, self.gauge.steps(self.limit))

    @property
    def room(self) -> float:
        """The steps between the best result and the best that is possible."""
        top = self.steps(self.scale.backward(GRID[[0, -1]])).max()
        return max(float(top - self.gauge.steps(self.best)), 0.0)

    def after(self, gain: float) -> float:
        """The best result, once it is so many steps better."""
        values = self.scale.backward(self.training.target.sign * GRID)
        return float(np.interp(self.gauge.steps(self.best) + gain, self.steps(values), values))

    def gain(self, untried: np.ndarray, usable: np.ndarray, wells: int) -> float:
        """From so many more `wells` among `untried` rows, each `usable` with some chance."""
        improvement = self._improvement(untried, usable, wells)
        return self.gain_given(improvement, wells, min(1.0, usable.sum() / wells))

    def gain_given(self, improvement: float, wells: int, share: float = 1.0) -> float:
        """The same, if the model expects this `improvement` and a `share` of wells is usable."""
        signs = (improvement, self._rise(), self._tail(wells))
        gain = float(np.dot((BY_MODEL, BY_RISE, BY_TAIL), signs))
        return float(np.clip(gain * share, 0, self.room))

    def chance_to_meet(self, rows: np.ndarray, widened: float = 1.0) -> np.ndarray:
        """The chance that a result at each row meets the target's thresholds."""
        belief = self.model.belief(rows)
        sd = widened * np.hypot(belief.sd, self._noise(rows, belief))
        limits = np.array(self.training.target.limits)
        low, high = np.where(np.isfinite(limits), self.scale.forward(limits), limits)
        return ndtr((high - belief.mean) / sd) - ndtr((low - belief.mean) / sd)

    def _noise(self, rows: np.ndarray, belief: Belief) -> float:
        """On the belief's scale, from the side of each interval that no bound has cut."""
        found = self.model.predict(rows)
        low, high = (np.abs(self.scale.forward(x) - belief.mean) for x in (found.low, found.high))
        return float(np.sqrt(max(np.median((np.maximum(low, high) / Z_90) ** 2 - belief.sd**2), 0)))

    def _improvement(self, untried: np.ndarray, usable: np.ndarray, wells: int) -> float:
        """Expected, over draws of the best so far too, so that one lucky well sets no bar."""
        belief, leaders = self.model.belief(untried), self._leaders[0][:LEADERS]
        hope = self.training.target.sign * belief.mean + 2.5 * belief.sd + np.log(usable + 1e-9)
        top = np.argsort(-hope, kind="stable")[: min(3 * wells // 2, MOST_CANDIDATES)]
        rows, rng = np.vstack([leaders, untried[top]]), np.random.default_rng(0)
        belief = self.model.belief(rows)
        variances, axes = np.linalg.eigh(belief.covariance(np.arange(len(rows))))
        white = rng.standard_normal((2, SAMPLES, len(rows)))
        drawn = belief.mean + (white[0] * np.sqrt(variances.clip(0))) @ axes.T
        drawn[:, len(leaders) :] += self._noise(rows, belief) * white[1, :, len(leaders) :]
        steps = np.interp(drawn, GRID, self.steps(self.scale.backward(GRID)))
        gains = steps[:, len(leaders) :] - steps[:, : len(leaders)].max(axis=1, keepdims=True)
        return float((gains * (rng.random(gains.shape) < usable[top])).max(axis=1).clip(0).mean())

    def _rise(self) -> float:
        """Over the latest plates. Results that came all at once have none, but for their tail."""
        plates, steps = self.training.plates, self.steps(self.training.values)
        if plates is None or len(plates) <= LATELY:
            return self._tail(LATELY)
        before = self.eligible & (plates < np.sort(plates)[-LATELY])
        if not before.any():
            return self._tail(LATELY)
        return float(steps[self.eligible].max() - steps[before].max())

    def _tail(self, wells: int) -> float:
        """The gain from wells like those so far, if the tail is exponential (Rényi's spacings)."""
        gaps = -np.diff(self.steps(self._leaders[1][: TAIL + 1]))
        spacing = float(np.mean(gaps * np.arange(1, len(gaps) + 1))) if len(gaps) else 0.0
        return spacing * float(np.log1p(wells / self.conditions))
