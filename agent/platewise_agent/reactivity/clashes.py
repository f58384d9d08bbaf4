"""Pairs that may react, as the proposer sees them: between a layout's bits."""

import numpy as np
from scipy.sparse import vstack

from platewise_agent.reactivity.contents import holding
from platewise_agent.reactivity.screening import Compatibility, Compatible
from platewise_agent.space import Space
from platewise_agent.space.clashes import Clashes
from platewise_agent.spec import Spec


def find_clashes(spec: Spec, space: Space) -> Clashes:
    factors, layout = space.factors, space.layout
    found = Compatibility.of(spec)
    reacting = (found.outcomes == Compatible.MAY_REACT).astype(np.float32)
    held = vstack([holding(spec, found.contents, f.name, f.levels[: f.offered]) for f in factors])
    threatened = held @ reacting
    pairs = held @ threatened.T > 0
    fixed = np.array([not one.factor for one in found.contents], dtype=bool)
    alone = pairs.diagonal() | threatened[:, fixed].any(axis=1)
    np.fill_diagonal(pairs, False)
    return Clashes(layout, np.pad(alone, (0, 1)), np.pad(pairs, (0, 1)))
