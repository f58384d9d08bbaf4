"""Whether an area of a plate is shifted, allowing for the reagents that its wells share.

A surrogate cannot tell: it fits a dead row as if it were chemistry. So each plate gets a linear
mixed model, with a random effect for each level and a fixed one for the area.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from platewise_agent.core.conditions import Condition

MOST_AREAS, FEWEST_WELLS = 6, 4
AGREEING = 0.75  # of an area's wells must be off the same way, so that one odd well is not enough
_RATIOS = (0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)  # of a level's variance to a well's


def shifted(
    conditions: Sequence[Condition], values: np.ndarray, areas: Mapping[str, np.ndarray], bar: float
) -> Iterator[tuple[str, float]]:
    """The areas whose shift passes `bar` standard deviations, the clearest first, and the shifts.

    `values` and each area's mask have shape (wells,). Each search leaves out the areas found.
    """
    kept = np.ones(len(values), dtype=bool)
    for _ in range(MOST_AREAS):
        masks = {name: mask[kept] for name, mask in areas.items() if divides(mask[kept])}
        if not masks:
            return
        rest = list(compress(conditions, kept))
        shifts, evidence = _test(rest, values[kept], np.array([*masks.values()], dtype=float).T)
        if evidence[best := int(evidence.argmax())] < bar:
            return
        name = list(masks)[best]
        yield name, float(shifts[best])
        kept &= ~areas[name]


def divides(mask: np.ndarray) -> bool:
    """Whether there are enough wells both in an area and outside it."""
    return min(mask.sum(), (~mask).sum()) >= FEWEST_WELLS


def _test(
    conditions: Sequence[Condition], values: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For `masks` of shape (wells, areas): each shift, and the root of its likelihood ratio."""
    basis, spread = _level_axes(conditions)
    columns = np.column_stack([values, masks])
    columns -= columns.mean(axis=0)
    along, count = basis.T @ columns, len(values)

    def misfit(ratio: float) -> float:
        left = columns[:, 0] @ columns[:, 0] - along[:, 0] ** 2 @ (1 - 1 / (1 + ratio * spread))
        return (count - 1) * np.log(max(left, 1e-300)) + np.log1p(ratio * spread).sum()

    # Whitened, so that least squares is right again.
    columns -= basis @ (along * (1 - (1 + min(_RATIOS, key=misfit) * spread) ** -0.5)[:, None])
    left, shapes = columns[:, 0], columns[:, 1:]
    sizes = (shapes**2).sum(axis=0)
    shifts = left @ shapes / sizes
    explained = (shifts**2 * sizes / max(left @ left, 1e-300)).clip(0, 1 - 1e-12)
    same_way = (np.sign(shifts) * left[:, None] > 0) * masks
    agree = same_way.sum(axis=0) >= AGREEING * masks.sum(axis=0)
    return shifts, np.sqrt(-(count - 3) * np.log1p(-explained)) * agree


def _level_axes(conditions: Sequence[Condition]) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which levels move the wells, shape (wells, k), and their variances."""
    levels = {item: n for n, item in enumerate({x: 0 for c in conditions for x in c.items()})}
    holds = np.zeros((len(conditions), len(levels)))
    for row, condition in zip(holds, conditions, strict=True):
        row[[levels[item] for item in condition.items()]] = 1
    basis, lengths, _ = np.linalg.svd(holds - holds.mean(axis=0), full_matrices=False)
    return basis, lengths**2
