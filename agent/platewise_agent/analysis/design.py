"""What the wells so far cannot tell: factors that were not varied, or only together."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from platewise_agent.core.conditions import Level
from platewise_agent.surrogates import Training

WELLS_FOR_A_LEVEL = 2  # with fewer, any factor is a function of one that has many levels


@dataclass(frozen=True)
class Blind:
    """`unvaried` gives the one level of each factor that could have had others.

    Of each pair that is `confounded`, the level of the first decides that of the second.
    """

    unvaried: dict[str, Level]
    confounded: list[tuple[str, str]]

    @property
    def factors(self) -> set[str]:
        """The factors that get no verdict."""
        return {*self.unvaried, *(name for pair in self.confounded for name in pair)}


def blind_spots(training: Training) -> Blind:
    space, rows = training.space, training.space.as_planned(training.rows)
    unvaried, codes = {}, {}
    for factor, slots in zip(space.factors, space.layout.slots, strict=True):
        levels, code = np.unique(rows[:, slots], axis=0, return_inverse=True)
        if len(levels) > 1:
            codes[factor.name] = code.ravel()
        elif factor.offered > 1 or factor.spec.choose:
            unvaried[factor.name] = factor.decode(levels[0].tolist())
    confounded = []
    for fine, coarse in combinations(sorted(codes, key=lambda name: -codes[name].max()), 2):
        levels_of_fine = codes[fine].max() + 1
        pairs = len(np.unique(codes[fine] + levels_of_fine * codes[coarse]))
        if pairs == levels_of_fine and len(rows) >= WELLS_FOR_A_LEVEL * levels_of_fine:
            confounded.append((fine, coarse))
    return Blind(unvaried, confounded)
