"""Factors whose effects a plate's rows and columns leave impossible to tell apart."""

from itertools import permutations

import numpy as np

from platewise_agent.proposer.constraints.candidates import groups_of
from platewise_agent.proposer.situation import Situation


def confounded(now: Situation, rows: np.ndarray) -> list[tuple[str, str]]:
    """Pairs in which each level of the first has met one level of the second, here and before.

    Levels of one well each, and factors that the file ties together, are not the layout's doing.
    """
    layout, names, factors = now.space.layout, now.rules.names, now.spec.factors
    every = np.vstack([rows, now.feasible.taken])
    varied = [
        f for f in range(len(names)) if 1 < len(groups_of(layout, rows, [f])) <= len(rows) / 2
    ]
    found: list[tuple[str, str]] = []
    for f, g in permutations(varied, 2):
        one, other = names[f], names[g]
        tied = one in factors[other].only_with or other in factors[one].only_with
        nested = len(groups_of(layout, every, [f, g])) == len(groups_of(layout, every, [f]))
        if nested and not tied and (other, one) not in found:
            found.append((one, other))
    return found
