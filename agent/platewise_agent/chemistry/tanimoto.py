"""The Tanimoto (Jaccard) similarity of sets, such as the substructures of molecules."""

from collections.abc import Hashable, Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Bags:
    """Sets, as the known tokens that each `holds`, and `sizes` that count unknown ones too."""

    holds: sparse.csr_array
    sizes: np.ndarray

    @classmethod
    def of(cls, bags: Sequence[AbstractSet[Hashable]], known: dict[Hashable, int]) -> "Bags":
        held = [[known[token] for token in bag if token in known] for bag in bags]
        ends = np.cumsum([0, *map(len, held)])
        columns = np.fromiter((column for row in held for column in row), int)
        holds = sparse.csr_array((np.ones(len(columns)), columns, ends), (len(bags), len(known)))
        return cls(holds, np.array([len(bag) for bag in bags]))

    @classmethod
    def of_padded(cls, sets: np.ndarray, known: np.ndarray) -> "Bags":
        """From a row of integers for each set, padded with 0. `known` has them all, sorted."""
        rows, places = np.nonzero(sets)
        held = np.ones(len(rows)), (rows, np.searchsorted(known, sets[rows, places]))
        return cls(sparse.csr_array(held, (len(sets), len(known))), np.count_nonzero(sets, axis=1))

    def __getitem__(self, indices: np.ndarray) -> "Bags":
        return Bags(self.holds[indices], self.sizes[indices])

    def tanimoto(self, other: "Bags") -> np.ndarray:
        shared = (self.holds @ other.holds.T).toarray()
        return shared / (self.sizes[:, None] + other.sizes - shared).clip(1)


def numbered(bags: Iterable[AbstractSet[Hashable]]) -> dict[Hashable, int]:
    return {token: index for index, token in enumerate(set().union(*bags))}
