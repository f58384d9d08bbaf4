"""The best conditions for each substrate. One model learns from all, and wells go where they may
gain most on a substrate's best so far.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.domain.answer import BestCondition
from platewise_agent.domain.gauge import Gauge
from platewise_agent.domain.outlook import Outlook
from platewise_agent.proposer.acquisition.batch import Scores
from platewise_agent.proposer.pool import Pool, scored
from platewise_agent.proposer.scope.split import Scoped, crossed
from platewise_agent.space import distinct, row_keys
from platewise_agent.space.feasible import FeasibleSet

MARGIN = 0.3  # steps, of which one is 10 points: less on one substrate is not worth a plate
PAIRS = 12_000
CONTENDERS = 200
CROWDING = 0.25  # the charge for each better candidate on a substrate, in spreads of the results
UNTRIED = 1.0  # how far below its typical contender a substrate with no well is taken to stand


@dataclass(frozen=True, eq=False)
class Each(Scoped):
    """`inner`, less the best that it believes has been run on a row's substrate."""

    @cached_property
    def pairs(self) -> np.ndarray:
        """Likely conditions on every substrate."""
        substrates, rng = self.split.substrates, np.random.default_rng(self.now.seed)
        count = int(np.clip(PAIRS // len(substrates), 5, CONTENDERS))
        return crossed(self.split.contenders(self.inner, count, rng), substrates)

    @cached_property
    def _standing(self) -> np.ndarray:
        count, run = len(self.split.substrates), self.now.feasible.taken
        run = run[self.now.space.layout.allows(run)]
        best = np.full(count + 1, -np.inf)
        if len(run):
            np.maximum.at(best, self.split.numbers(run), self.inner.scores(run).expected)
        typical = (
            self.inner.scores(self.pairs[: 5 * count]).expected.reshape(-1, count).mean(axis=0)
        )
        return np.where(np.isfinite(best), best, np.append(typical - UNTRIED, 0))

    def scores(self, rows: np.ndarray) -> Scores:
        return self.inner.scores(rows).less(self._standing[self.split.numbers(rows)])

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        """Each draw is held to one substrate, or the easiest would have all the minima."""
        draws, layout = self.inner.draws(count, rng), self.now.space.layout
        chosen = np.resize(rng.permutation(len(self.split.substrates)), count)
        linear = draws.linear.copy()
        for f in self.split.factors:
            levels = self.split.substrates[chosen, layout.slots[f].start]
            linear[np.arange(count), layout.bits[f].start + levels] -= 10 * draws.spread(layout)
        return Qubos(linear, draws.quadratic)

    def leaders(self, count: int) -> np.ndarray:
        best = self.inner.leaders(len(self.now.history.observations))
        return best[np.unique(self.split.numbers(best), return_index=True)[1]]

    def pool(self, feasible: FeasibleSet, size: int | None = None) -> Pool:
        """Candidates on every substrate, in an order that shares the wells among them."""
        found = super().pool(feasible, size)
        more = scored(distinct(feasible.keep(self.pairs), set(row_keys(found.rows))), self)
        rows, score = np.vstack([found.rows, more.rows]), np.append(found.score, more.score)
        numbers = self.split.numbers(rows)
        order = np.lexsort((-score, numbers))
        score[order] -= CROWDING * (
            np.arange(len(rows)) - numbers[order].searchsorted(numbers[order])
        )
        order = np.argsort(-score, kind="stable")
        return Pool(rows[order], score[order])

    def reasons(self, rows: np.ndarray) -> list[str]:
        """What each row is to do for its substrate."""
        if not self.fitted.models:
            return self.inner.reasons(rows)
        ((_, training),) = self.fitted.trainings.items()
        target, numbers = training.target, self.split.numbers(training.rows)
        estimates, reasons = next(iter(self.fitted.predict(rows).values())), []
        hopes = estimates.high if target.sign > 0 else estimates.low
        for number, expected, hope in zip(
            self.split.numbers(rows), estimates.predicted, hopes, strict=True
        ):
            chance = f"about {target.text(expected)} expected, and could reach {target.text(hope)}"
            if len(merit := target.sign * training.values[numbers == number]):
                best = target.text(target.sign * merit.max())
                reasons.append(f"Tries to beat {best}, the best on this substrate: {chance}.")
            else:
                reasons.append(f"A first result for this substrate: {chance}.")
        return reasons

    def answers(self) -> Outlook:
        """For each substrate the best conditions measured, or the likeliest if there are none."""
        ((name, training),) = self.fitted.trainings.items()
        split, target = self.split, training.target
        untried = self.pool(split.now.feasible).rows
        run = split.allowed.keep(planned := split.now.space.as_planned(training.rows))
        results: dict[bytes, list[float]] = {}
        for key, value in zip(row_keys(planned), training.values.tolist(), strict=True):
            results.setdefault(key, []).append(value)
        rows = np.vstack([run, untried])
        found, numbers = self.fitted.predict(rows)[name], split.numbers(rows)
        merit = target.sign * np.array([np.mean(results[key]) for key in row_keys(run)])
        hopes = target.sign * (found.high if target.sign > 0 else found.low)
        steps = Gauge.of(target, training.values.tolist()).steps
        answers, open_ = [], 0
        wells = np.bincount(split.numbers(planned) + 1, minlength=len(split.substrates) + 1)[1:]
        for number in np.unique(numbers[numbers >= 0]).tolist():
            ours = np.flatnonzero(numbers == number)
            tried, left = ours[ours < len(run)], ours[ours >= len(run)]
            if len(tried):
                best = tried[merit[tried].argmax()]
                value = target.sign * merit[best]
                said = f"{target.text(value)} measured, the best of {wells[number]}"
                hope = target.sign * hopes[left].max(initial=merit[best])
                open_ += bool(steps(hope) - steps(value) > MARGIN)
            else:
                best = left[(target.sign * found.predicted[left]).argmax()]
                value, open_ = found.predicted[best], open_ + 1
                said = f"about {target.text(value)} predicted, not measured"
            substrate, conditions = split.named(rows[best])
            text = f"{split.text(substrate)}: {said}, with {split.text(conditions)}"
            numbers_ = (float(f"{x:.4g}") for x in (value, found.low[best], found.high[best]))
            estimate, lowest, highest = numbers_
            count = int(wells[number])
            answers.append(
                BestCondition(substrate, conditions, estimate, lowest, highest, count, None, text)
            )
        advice = "More plates are unlikely to pay: no substrate is likely to do clearly better."
        if open_:
            advice = f"Another plate may pay: {open_} of {len(answers)} substrates could do better."
        return Outlook(bool(open_), advice, scope=answers)
