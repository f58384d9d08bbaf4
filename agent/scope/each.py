"""The best conditions for each substrate. One model learns from all, and wells go where they may
gain most on a substrate's best so far.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agent.annealer import Qubos
from agent.proposer.frontier import Frontier
from agent.proposer.objective import Objective
from agent.proposer.outlook import MARGIN, Outlook
from agent.proposer.pool import Pool, scored
from agent.scope.answer import Answer
from agent.scope.split import Split, crossed
from agent.space import distinct, row_keys
from agent.surrogates import Belief

PAIRS = 12_000
CONTENDERS = 200
CROWDING = 0.25  # the charge for each better candidate on a substrate, in spreads of the results
UNTRIED = 1.0  # how far below its typical contender a substrate with no well is taken to stand


@dataclass(frozen=True, eq=False)
class Each(Objective):
    """`plain`, less the best that it believes has been run on a row's substrate."""

    plain: Objective
    split: Split

    @cached_property
    def pairs(self) -> np.ndarray:
        """Likely conditions on every substrate."""
        substrates, rng = self.split.substrates, np.random.default_rng(self.split.now.seed)
        count = int(np.clip(PAIRS // len(substrates), 5, CONTENDERS))
        return crossed(self.split.contenders(self.plain, count, rng), substrates)

    @cached_property
    def _standing(self) -> np.ndarray:
        count, run = len(self.split.substrates), self.split.now.frontier.taken
        run = run[self.split.now.space.layout.allows(run)]
        best = np.full(count + 1, -np.inf)
        if len(run):
            np.maximum.at(best, self.split.numbers(run), self.plain.belief(run).mean)
        typical = self.plain.belief(self.pairs[: 5 * count]).mean.reshape(-1, count).mean(axis=0)
        return np.where(np.isfinite(best), best, np.append(typical - UNTRIED, 0))

    def belief(self, rows: np.ndarray) -> Belief:
        belief = self.plain.belief(rows)
        return replace(belief, mean=belief.mean - self._standing[self.split.numbers(rows)])

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        """Each draw is held to one substrate, or the easiest would have all the minima."""
        draws, layout = self.plain.draws(count, rng), self.split.now.space.layout
        chosen = np.resize(rng.permutation(len(self.split.substrates)), count)
        linear = draws.linear.copy()
        for f in self.split.factors:
            levels = self.split.substrates[chosen, layout.slots[f].start]
            linear[np.arange(count), layout.bits[f].start + levels] -= 10 * draws.spread(layout)
        return Qubos(linear, draws.quadratic)

    def leaders(self, count: int) -> np.ndarray:
        best = self.plain.leaders(len(self.split.now.history.observations))
        return best[np.unique(self.split.numbers(best), return_index=True)[1]]

    def pool(self, frontier: Frontier, size: int | None = None) -> Pool:
        """Candidates on every substrate, in an order that shares the wells among them."""
        found = self.split.now.pool(frontier, size)
        more = scored(distinct(frontier.keep(self.pairs), set(row_keys(found.rows))), self)
        rows, promise = np.vstack([found.rows, more.rows]), np.append(found.promise, more.promise)
        numbers = self.split.numbers(rows)
        order = np.lexsort((-promise, numbers))
        promise[order] -= CROWDING * (
            np.arange(len(rows)) - numbers[order].searchsorted(numbers[order])
        )
        order = np.argsort(-promise, kind="stable")
        return Pool(rows[order], promise[order])

    def reasons(self, rows: np.ndarray) -> list[str]:
        """What each row is to do for its substrate."""
        ((_, training),) = self.trainings.items()
        target, numbers = training.target, self.split.numbers(training.rows)
        estimates, reasons = next(iter(self.predict(rows).values())), []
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

    def outlook(self) -> Outlook:
        """For each substrate the best conditions measured, or the likeliest if there are none."""
        ((name, training),) = self.trainings.items()
        split, target = self.split, training.target
        untried = self.pool(split.now.frontier).rows
        run = split.allowed.keep(planned := split.now.space.as_planned(training.rows))
        results: dict[bytes, list[float]] = {}
        for key, value in zip(row_keys(planned), training.values.tolist(), strict=True):
            results.setdefault(key, []).append(value)
        rows = np.vstack([run, untried])
        found, numbers = self.predict(rows)[name], split.numbers(rows)
        merit = target.sign * np.array([np.mean(results[key]) for key in row_keys(run)])
        hopes = target.sign * (found.high if target.sign > 0 else found.low)
        low, high = target.bounds or (training.values.min(), training.values.max())
        answers, open_ = [], 0
        wells = np.bincount(split.numbers(planned) + 1, minlength=len(split.substrates) + 1)[1:]
        for number in np.unique(numbers[numbers >= 0]).tolist():
            ours = np.flatnonzero(numbers == number)
            tried, left = ours[ours < len(run)], ours[ours >= len(run)]
            if len(tried):
                best = tried[merit[tried].argmax()]
                value = target.sign * merit[best]
                said = f"{target.text(value)} measured, the best of {wells[number]}"
                open_ += bool((hopes[left] > merit[best] + MARGIN * (high - low)).any())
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
                Answer(substrate, conditions, estimate, lowest, highest, count, None, text)
            )
        advice = "More plates are unlikely to pay: no substrate is likely to do clearly better."
        if open_:
            advice = f"Another plate may pay: {open_} of {len(answers)} substrates could do better."
        return Outlook(bool(open_), advice, scope=answers)
