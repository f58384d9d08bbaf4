"""The Pareto front."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def undominated(points: ArrayLike) -> list[int]:
    """The points that no other equals in every way and beats in one, by falling first column.

    `points` has shape (points, goals), and higher is better.
    """
    import numpy as np

    values = np.asarray(points, dtype=float)
    if not len(values):
        return []
    left, front = np.lexsort(-values.T[::-1]), []
    while len(left):
        best, left = left[0], left[1:]
        front.append(int(best))
        rest = values[left]
        left = left[(rest > values[best]).any(axis=1) | (rest == values[best]).all(axis=1)]
    return front
