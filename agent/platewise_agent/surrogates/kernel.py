"""The covariance of two conditions: a product with one term for each factor."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from platewise_agent.space import Space

STRIP = 64


@dataclass(frozen=True, eq=False)
class Term:
    """`constant + matrix[a, b]` for levels a and b. For sets, `matrix` is summed over members."""

    factor: int
    slots: slice
    constant: float
    matrix: np.ndarray

    @cached_property
    def _padded(self) -> np.ndarray:
        return np.pad(self.matrix, (0, 1))  # an empty slot, -1, reads the zeros

    def towards(self, rows: np.ndarray) -> np.ndarray:
        """What each level, and last an empty slot, adds with each row: shape (levels + 1, n)."""
        first, *others = rows[:, self.slots].T
        return sum((self._padded[:, slot] for slot in others), self._padded[:, first])

    def between(
        self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None
    ) -> np.ndarray:
        towards = np.ascontiguousarray(self.towards(right))
        first, *others = left[:, self.slots].T
        total = (towards + self.constant).take(first, axis=0, out=out, mode="wrap")
        for slot in others:
            total += towards[slot]
        return total

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        part = rows[:, self.slots]
        return self.constant + self._padded[part[:, :, None], part[:, None, :]].sum(axis=(1, 2))


@dataclass(frozen=True, eq=False)
class Kernel:
    """`variance` times the product of the terms, which holds interactions of every order."""

    variance: float
    noise: float
    terms: tuple[Term, ...]

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Shape (left, right), in the precision of the terms."""
        precision = self.terms[0].matrix.dtype if self.terms else float
        product = np.empty((len(left), len(right)), precision)
        # A few columns at a time stay in the processor's cache, and need no second whole matrix.
        for start in range(0, len(right), STRIP):
            some = right[start : start + STRIP]
            strip = np.full((len(left), len(some)), self.variance, precision)
            for term in self.terms:
                strip *= term.between(left, some)
            product[:, start : start + STRIP] = strip
        return product

    def in_single_precision(self) -> "Kernel":
        terms = (
            replace(term, constant=float(term.constant), matrix=term.matrix.astype(np.float32))
            for term in self.terms
        )
        return replace(self, terms=tuple(terms))

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        return self.variance * np.prod([term.diagonal(rows) for term in self.terms], axis=0)


def term_factors(space: Space) -> list[int]:
    """The factor of each term. A set has two, so that its members can interact."""
    return [f for f, most in enumerate(space.layout.most) for _ in range(1 + (most > 1))]
