"""How alike two molecules' parameters should be, before either is measured.

The same lines serve NumPy, to predict without loading torch, and torch, to fit.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from platewise_agent.reactivity.descriptions import Descriptions, tanimoto

Array = Any  # of NumPy or of torch

_FARTHEST = 5  # standard deviations; a descriptor beyond them is not extrapolated on


class Compared(NamedTuple):
    """Two lists' standardized descriptors, and likenesses of shape (first, second)."""

    first: Array
    second: Array
    family: Array
    whole: Array
    near: Array
    solvent: Array

    @classmethod
    def of(
        cls,
        first: Descriptions,
        second: Descriptions,
        solvents: tuple[np.ndarray, np.ndarray],
    ) -> "Compared":
        """`second` is the training set, which gives the descriptors their scale."""
        mean, spread = second.numbers.mean(axis=0), second.numbers.std(axis=0)
        scaled = [
            ((one.numbers - mean) / np.maximum(spread, 0.1)).clip(-_FARTHEST, _FARTHEST)
            for one in (first, second)
        ]
        parts = (
            *scaled,
            first.family[:, None] == second.family,
            tanimoto(first.whole, second.whole),
            tanimoto(first.near, second.near),
            solvents[0][:, None] == solvents[1],
        )
        return cls(*(part.astype(float) for part in parts))

    def own(self) -> "Compared":
        """Each of the first with itself, as a stack of (1, 1) matrices."""
        same = np.ones((len(self.first), 1, 1))
        return Compared(self.first[:, None], self.first[:, None], same, same, same, same)


def starting_weights(descriptors: int) -> dict[str, np.ndarray]:
    """The logarithms of the kernel's weights, which are also the centre of their prior."""
    return {
        "terms": np.log([0.1, 0.1, 0.02, 0.02, 0.02, 0.02, 0.02, 0.01, 0.01]),
        "lengths": np.full(descriptors, np.log(0.1)),
        "slopes": np.full(descriptors, np.log(0.1)),
        "family_slopes": np.full(descriptors, np.log(0.03)),
        "noise": np.log([0.01]),
    }


def covariance(pair: Compared, weights: Mapping[str, Array], xp: Any = np) -> Array:
    """Of standardized values, without noise. `xp` is the module that the arrays belong to."""
    term = xp.exp(weights["terms"])

    def product(name: str) -> Array:
        return (pair.first * xp.exp(2 * weights[name])) @ pair.second.swapaxes(-1, -2)

    scale = xp.exp(2 * weights["lengths"])
    squared = (pair.first**2 @ scale)[..., None] + (pair.second**2 @ scale)[..., None, :]
    distance = xp.sqrt(3 * (squared - 2 * product("lengths")).clip(1e-9))
    smooth = (1 + distance) * xp.exp(-distance)  # Matérn 3/2
    return (
        1
        + product("slopes")
        + pair.family * (term[0] + product("family_slopes") + term[2] * pair.whole)
        + smooth * (term[1] + term[3] * pair.whole + term[4] * pair.near)
        + term[5] * pair.whole
        + term[6] * pair.near
        + pair.solvent * (term[7] + term[8] * smooth)
    )
