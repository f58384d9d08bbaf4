"""Choosing and explaining wells by memory, before the campaign has a result and after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.annealer import Qubos
from agent.memory.summary import Recollection, Summary
from agent.memory.trust import Informed, Remembered
from agent.proposer.objective import Objective
from agent.proposer.situation import Situation
from agent.space import Space
from agent.spec import TargetSpec
from agent.surrogates import Belief
from agent.surrogates.process import Process
from agent.surrogates.scale import Scale
from agent.surrogates.weights import Family

UNFORESEEN = 0.5  # how far conditions stray from what the sources predict, in their spreads
SAMPLED = 300
PROMISING = "Promising by memory, with no results of this campaign's own yet."
EXPLORING = "Explores beyond what memory favours, with no results of this campaign's own yet."


@dataclass(frozen=True, eq=False)
class Foresight(Objective):
    """The sources in equal parts. It has no models: another's results predict no value here."""

    remembered: Remembered
    prior: Process
    sign: int

    @classmethod
    def of(cls, memory: Sequence[Summary], space: Space, target: TargetSpec) -> "Foresight":
        family, sources = Family(space), [Recollection(summary, space) for summary in memory]
        kernel = replace(family.kernel(family.prior), variance=UNFORESEEN**2)
        # Given one result of infinite noise, a process is its prior.
        row = np.zeros((1, sum(space.layout.widths)), dtype=int)
        prior = Process(space.layout, Scale(None), kernel, row, np.zeros(1), doubt=1e12)
        weights = np.full(len(sources), 1 / len(sources))
        return cls({}, {}, Remembered(sources, weights), prior, target.sign)

    def belief(self, rows: np.ndarray) -> Belief:
        return replace(self.prior.belief(rows), mean=self.sign * self.remembered(rows))

    def draws(self, count: int, rng: np.random.Generator) -> Qubos:
        draws = self.remembered.added_to(self.prior.draws(count, rng), 1.0)
        return Qubos(-self.sign * draws.linear, -self.sign * draws.quadratic)

    def leaders(self, count: int) -> np.ndarray:
        return self.prior.rows[:0]


def with_precedents(why: list[str], rows: np.ndarray, now: Situation) -> list[str]:
    """The reasons, with an earlier well for each row that a trusted source speaks for."""
    memory = now.objective.models.get(now.spec.leading, now.expected)
    if not isinstance(memory, Foresight | Informed):
        return why
    remembered, sign = memory.remembered, now.spec.targets[now.spec.leading].sign
    usual = now.space.layout.sample(SAMPLED, np.random.default_rng(0))
    support = sign * (remembered.each(rows) - remembered.each(usual).mean(axis=0))
    if isinstance(memory, Informed):
        support *= [one.trust >= 0.4 and one.weight > 0 for one in memory.standings]
    precedents, shared = zip(
        *(one.precedents(rows, sign) for one in remembered.sources), strict=True
    )
    support *= 3.0 ** np.column_stack(shared)  # a chemist is convinced by the same reagents
    reasons = []
    for n, (reason, source) in enumerate(zip(why, support.argmax(axis=1), strict=True)):
        precedent = precedents[source][n] if support[n, source] > 0 else ""
        if isinstance(memory, Foresight):
            reason = PROMISING if precedent else EXPLORING
        reasons.append(f"{reason} Precedent: {precedent}." if precedent else reason)
    return reasons
