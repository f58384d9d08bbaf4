"""Pairs of levels that may react with each other, between a layout's bits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from platewise_agent.space.layout import Forbidden, Layout


@dataclass(frozen=True, eq=False)
class Clashes:
    """`pairs` has shape (bits, bits), and marks two levels that may react with each other.

    `alone` marks a level that may react within itself or with what is in every well. Both have
    one bit to spare, for an empty slot.
    """

    layout: Layout
    alone: np.ndarray
    pairs: np.ndarray

    def count(self, rows: np.ndarray) -> np.ndarray:
        """How many each row holds, shape (rows,). A retired level counts for none."""
        offered = rows < np.repeat(self.layout.sizes, self.layout.widths)
        bits = np.where(offered, self.layout.bits_of(rows), len(self.alone) - 1)
        between = self.pairs[bits[:, :, None], bits[:, None]].sum(axis=(1, 2)) // 2
        return self.alone[bits].sum(axis=1) + between

    def free(self, rows: np.ndarray) -> np.ndarray:
        """Which rows hold none."""
        return self.count(rows) == 0

    def rules(self) -> Iterator[Forbidden]:
        """All that a layout can forbid, which is all but two members of one set."""
        for factor, bits in enumerate(self.layout.bits):
            if self.alone[bits].any():
                yield {factor: self.alone[bits]}
        for (first, rows), (second, columns) in combinations(enumerate(self.layout.bits), 2):
            block, alike = self.pairs[rows, columns], defaultdict(list)
            for level in np.flatnonzero(block.any(axis=1)):
                alike[block[level].tobytes()].append(level)
            for levels in alike.values():
                yield {first: np.isin(np.arange(len(block)), levels), second: block[levels[0]]}
