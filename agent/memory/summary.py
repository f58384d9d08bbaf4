"""All that the proposer knows of a source: its prediction for any of the campaign's conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agent.annealer import Qubos
from agent.conditions import Level
from agent.space import EMPTY, Space
from agent.surrogates.draws import expansion
from agent.surrogates.kernel import Kernel, Term
from agent.surrogates.process import CHUNK


@dataclass(frozen=True, eq=False)
class Part:
    """One factor's term: `constant + towards[level, kinds[well]]`, for the campaign's `levels`."""

    factor: str
    levels: tuple[Level, ...]
    constant: float
    towards: np.ndarray
    kinds: np.ndarray


@dataclass(frozen=True, eq=False)
class Summary:
    """The sum, over some of the source's wells, of `weights` times the product of the `parts`.

    It is in spreads of the source's results. `spread` is that spread on the arcsine scale, if the
    results have bounds. `results` and `precedents` have each well's, in spreads and in words.
    """

    name: str
    wells: int
    parts: Sequence[Part]
    weights: np.ndarray
    spread: float | None
    results: np.ndarray
    precedents: Sequence[str]


@dataclass(frozen=True, eq=False)
class Recollection:
    """A summary, for the rows of a space."""

    summary: Summary
    space: Space

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Shape (rows,)."""
        chunks = np.array_split(rows, len(rows) // CHUNK + 1)
        return np.concatenate(
            [self._kernel.between(chunk, self._wells) @ self.summary.weights for chunk in chunks]
        )

    def qubo(self) -> Qubos:
        """The same, cut to main and pair terms."""
        return expansion(self._kernel, self.space.layout, self._wells, self.summary.weights[None])

    def precedents(self, rows: np.ndarray, sign: int) -> tuple[list[str], np.ndarray]:
        """For each row, the good earlier well most like it, and how many levels the two share."""
        terms = [term.between(rows, self._wells) for term in self._kernel.terms]
        shared = np.sum([term > 1 - 1e-9 for term in terms], axis=0)
        merit = (sign * self.summary.results).clip(0)
        wells = (merit * np.prod(terms, axis=0) ** 3 * 2.0**shared).argmax(axis=1)
        return [self.summary.precedents[well] for well in wells], shared[
            np.arange(len(rows)), wells
        ]

    @cached_property
    def _wells(self) -> np.ndarray:
        """The source's wells as rows, whose levels are the kinds of each part."""
        layout = self.space.layout
        wells = np.full((len(self.summary.weights), sum(layout.widths)), EMPTY)
        for part, term in zip(self.summary.parts, self._kernel.terms, strict=True):
            wells[:, term.slots.start] = part.kinds
        return wells

    @cached_property
    def _kernel(self) -> Kernel:
        numbers = {factor.name: f for f, factor in enumerate(self.space.factors)}
        terms = []
        for part in self.summary.parts:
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
