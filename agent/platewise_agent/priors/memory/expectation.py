"""Memory as a prior: each source's prediction for any of the campaign's conditions."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.core.conditions import Level
from platewise_agent.domain.history import History
from platewise_agent.domain.precedent import MEMORY, Part, Summary
from platewise_agent.priors.protocol import Expectation
from platewise_agent.space import EMPTY, Space
from platewise_agent.spec import Spec
from platewise_agent.surrogates.draws import expansion
from platewise_agent.surrogates.explained import CHUNK
from platewise_agent.surrogates.kernel import Kernel, Term

LEAST_SLOPE = 0.2
CLOSENESS = (
    4.0  # a source on the campaign's own substrates counts e^4 times one on wholly unlike ones
)


def memory(spec: Spec, history: History, space: Space) -> list["Recollection"]:
    """The sources share one weight, by how well each predicts and how like its substrates are."""
    if not (history.observations or spec.targets[spec.leading].directed):
        return []  # neither more nor less is better, and the source's own level does not carry over
    sources = [Recollection(summary, space) for summary in history.memory]
    claims = np.array([one.weight * np.exp(CLOSENESS * one.summary.likeness) for one in sources])
    for source, share in zip(sources, (claims / claims.sum()).tolist(), strict=True):
        source.weight *= share
        source.weight_sd *= np.sqrt(max(share, 1 / len(sources)))
    return sources


class Recollection(Expectation):
    """A summary, for the rows of a space."""

    kind = MEMORY
    weight_sd = 0.35

    def __init__(self, summary: Summary, space: Space) -> None:
        self.summary, self.space = summary, space
        self.name, self.wells, self.spread = summary.name, summary.wells, summary.spread
        self.weight, self.skill = max(summary.slope, LEAST_SLOPE), summary.skill
        names = {factor.name for factor in space.factors}
        self._parts = [part for part in summary.parts if part.factor in names]
        self.hyperparameters = {part.factor: part.hyperparameters for part in self._parts}
        # The other parts are the substrates of `[reaction]`, which every well has.
        fixed = [x.constant + x.towards[0, x.kinds] for x in summary.parts if x.factor not in names]
        self._nearness = np.prod(fixed, axis=0)
        self._pull = summary.weights * self._nearness

    def mean(self, rows: np.ndarray) -> np.ndarray:
        chunks = np.array_split(rows, len(rows) // CHUNK + 1)
        return np.concatenate(
            [self._kernel.between(chunk, self._wells) @ self._pull for chunk in chunks]
        )

    def qubo(self, space: Space) -> Qubos:
        return expansion(self._kernel, self.space.layout, self._wells, self._pull[None])

    def evidence(self, rows: np.ndarray, sign: int) -> tuple[list[str], np.ndarray]:
        """For each row, the good earlier well most like it, and how many levels the two share."""
        terms = [term.between(rows, self._wells) for term in self._kernel.terms]
        shared = np.sum([term > 1 - 1e-9 for term in terms], axis=0)
        merit = (sign * self.summary.results).clip(0)
        wells = (merit * (self._nearness * np.prod(terms, axis=0)) ** 3 * 2.0**shared).argmax(
            axis=1
        )
        sentences = [f"Precedent: {self.summary.precedents[well]}." for well in wells]
        return sentences, shared[np.arange(len(rows)), wells]

    @cached_property
    def _wells(self) -> np.ndarray:
        """The source's wells as rows, whose levels are the kinds of each part."""
        layout = self.space.layout
        wells = np.full((len(self.summary.weights), sum(layout.widths)), EMPTY)
        for part, term in zip(self._parts, self._kernel.terms, strict=True):
            wells[:, term.slots.start] = part.kinds
        return wells

    @cached_property
    def _kernel(self) -> Kernel:
        numbers = {factor.name: f for f, factor in enumerate(self.space.factors)}
        terms = []
        for part in self._parts:
            f = numbers[part.factor]
            matrix = _for_levels(part, self.space.factors[f].levels)
            terms.append(Term(f, self.space.layout.slots[f], part.constant, matrix))
        return Kernel(1.0, 0.0, tuple(terms))


def _for_levels(part: Part, levels: Sequence[Level]) -> np.ndarray:
    """A logged number reads as the nearest level, and a retired name as the average one."""
    index = {level: n for n, level in enumerate(part.levels)}
    table = np.vstack([part.towards, part.towards.mean(axis=0)])

    def place(level: Level) -> int:
        if level not in index and isinstance(level, float):
            return int(np.abs(np.array(part.levels, dtype=float) - level).argmin())
        return index.get(level, -1)

    return table[[place(level) for level in levels]]
