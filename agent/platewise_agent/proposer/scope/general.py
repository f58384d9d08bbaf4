"""General conditions: the best on average, or on the worst substrate, without running every pair.

Wells are chosen one after another, each to tell most about the differences among the conditions
that may be the best.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.domain.answer import BestCondition
from platewise_agent.domain.gauge import Gauge
from platewise_agent.domain.outlook import Outlook
from platewise_agent.proposer.acquisition.batch import SHORTLIST, Scores
from platewise_agent.proposer.pool import Pool, scored
from platewise_agent.proposer.scope.scores import Generality
from platewise_agent.proposer.scope.split import Scoped, crossed
from platewise_agent.proposer.stopping import FEW_RESULTS
from platewise_agent.space import distinct, row_keys
from platewise_agent.space.feasible import FeasibleSet
from platewise_agent.surrogates import Training
from platewise_agent.surrogates.scale import Z_90

CANDIDATES = 3000
HUMILITY = 1.5  # widens the scores' spread, so that a condition with bad luck stays in contention
REGRET = 0.05  # steps, of which one is 10 points: a smaller expected gain is not worth a plate
SHOWN = 5


@dataclass(frozen=True, eq=False)
class General(Scoped):
    """Its score is what a well would tell about which conditions are best."""

    worst: bool

    @property
    def _training(self) -> Training:
        return next(iter(self.fitted.trainings.values()))

    @cached_property
    def generality(self) -> Generality:
        return Generality.of(self.inner, self.split, self.worst)

    @cached_property
    def _contention(self) -> np.ndarray:
        """How much each condition's score matters. The runner-up always does."""
        contention = self.generality.chances(HUMILITY)
        contention[np.argsort(-self.generality.mean)[:3]] += 0.01
        return contention / contention.sum()

    def _lessons(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weighted covariance of rows with each score's lead, shape (contenders, rows); the
        variance of their results; and the part of their kernel that results explain.
        """
        kernel, contention = self.generality.process.kernel, self._contention
        joint, explained = self.generality.against(rows)
        leads = (np.sqrt(contention)[:, None] * (joint - contention @ joint))[contention > 0]
        return leads, kernel.diagonal(rows) - (explained**2).sum(axis=0) + kernel.noise, explained

    def scores(self, rows: np.ndarray) -> Scores:
        belief, (leads, variance, _) = self.generality.process.belief(rows), self._lessons(rows)
        doubt = np.sqrt(self._contention @ self.generality.samples.var(axis=0)) or 1.0
        score = 5 * np.sqrt((leads**2).sum(axis=0) / variance) / doubt
        return replace(self.acquisition.scores(belief), value=score)

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        return self.split.averaged(self.inner.draws(count, rng))

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        """The open pairs of the conditions in contention, and others if those are few."""
        size = size or self.now.spec.plate.size
        order = np.lexsort((-self.generality.mean, -self._contention))
        rows = feasible.keep(crossed(self.generality.conditions[order], self.generality.substrates))
        if len(rows) < 2 * size:
            rows = distinct(np.vstack([rows, super().pool(feasible, size).rows]))
        return scored(rows[: max(CANDIDATES, 2 * size)], self)

    def select(self, pool: Pool, pending: np.ndarray, size: int) -> np.ndarray:
        """The `size` rows of a pool that tell most together, beside the `pending` wells."""
        pending = pending[-SHORTLIST:]
        rows, kernel = np.vstack([pending, pool.rows]), self.generality.process.kernel
        leads, variance, explained = self._lessons(rows)
        told = np.empty((len(pending) + size, len(rows)))
        chosen: list[int] = []
        for step in range(len(told)):
            gain = (leads**2).sum(axis=0) / variance.clip(kernel.noise)
            gain[chosen] = -1
            chosen.append(best := step if step < len(pending) else int(gain.argmax()))
            column = kernel.between(rows[[best]], rows)[0] - explained[:, best] @ explained
            spread = np.sqrt(max(variance[best], kernel.noise))
            told[step] = (column - told[:step, best] @ told[:step]) / spread
            leads = leads - np.outer(leads[:, best] / spread, told[step])
            variance = variance - told[step] ** 2
        return rows[chosen[len(pending) :]]

    def reasons(self, rows: np.ndarray) -> list[str]:
        """What each row's conditions have for them."""
        index = {key: n for n, key in enumerate(row_keys(self.generality.conditions))}
        chances, reasons = self.generality.chances(), []
        for key in row_keys(self.split.conditions_of(rows)):
            if (n := index.get(key)) is not None and chances[n] >= 0.01:
                claim = f"{self._about(n)}, and a {chances[n]:.0%} chance to be the best"
                reasons.append(f"Tests general conditions on another substrate: {claim}.")
            else:
                reasons.append("Helps to tell the best general conditions apart.")
        return reasons

    def answers(self) -> Outlook:
        """The best general conditions, and whether the first is likely to be overtaken."""
        scores, target, chances = self.generality, self._training.target, self.generality.chances()
        rows = self.now.space.as_planned(self._training.rows)
        run = row_keys(self.split.conditions_of(rows[self.split.numbers(rows) >= 0]))
        gauge = Gauge.of(target, self._training.values.tolist())
        order, answers = np.argsort(-scores.mean, kind="stable")[:SHOWN], []
        for n in order.tolist():
            conditions, mean = (
                self.split.named(scores.conditions[n])[1],
                target.sign * scores.mean[n],
            )
            ends = mean + Z_90 * self.generality.samples[:, n].std() * np.array([0, -1, 1])
            ends = ends.clip(min(gauge.low, mean), max(gauge.high, mean))
            mean, lowest, highest = (float(f"{x:.4g}") for x in ends)
            wells = run.count(row_keys(scores.conditions[[n]])[0])
            text = (
                f"{self.split.text(conditions)}: {self._about(n)} ({target.text(lowest)} to"
                f" {target.text(highest)}), {chances[n]:.0%} likely the best, run in {wells}"
                f" well{'s' * (wells != 1)}"
            )
            answers.append(
                BestCondition({}, conditions, mean, lowest, highest, wells, chances[n], text)
            )
        drawn = scores.mean + HUMILITY * self.generality.samples
        regret = float((drawn.max(axis=1) - drawn[:, order[0]]).mean())
        dead = not np.ptp(self._training.values) or len(run) < FEW_RESULTS
        best = target.sign * scores.mean[order[0]]
        if dead or gauge.steps(best + target.sign * regret) - gauge.steps(best) > REGRET:
            advice = "Another plate may pay: other general conditions could still prove better."
            return Outlook(True, advice, scope=answers)
        advice = "More plates are unlikely to pay: no other general conditions look clearly better."
        return Outlook(False, advice, scope=answers)

    def _about(self, n: int) -> str:
        target = self._training.target
        score = target.text(target.sign * self.generality.mean[n])
        return f"about {score} {'on the worst substrate' if self.worst else 'on average'}"
