"""Small random layouts, and an independent listing of their conditions."""

from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

from platewise_agent.space import EMPTY, Layout


@st.composite
def layouts(draw, factors=4, levels=4, rules=4):
    sizes = draw(st.lists(st.integers(1, levels), min_size=1, max_size=factors))
    most = [draw(st.sampled_from([1, 1, min(size, 2), min(size, 3)])) for size in sizes]
    fewest = [draw(st.sampled_from([top, top, top - 1, 0])) for top in most]
    forbidden = []
    for _ in range(draw(st.integers(0, rules))):
        named = draw(st.sets(st.integers(0, len(sizes) - 1), min_size=1))
        masks = (draw(st.lists(st.booleans(), min_size=sizes[f], max_size=sizes[f])) for f in named)
        forbidden.append(dict(zip(named, map(np.array, masks), strict=True)))
    return Layout(tuple(sizes), tuple(fewest), tuple(most), tuple(forbidden))


def listed(layout):
    options = [
        [c for n in range(low, high + 1) for c in combinations(reversed(range(size)), n)]
        for size, low, high in zip(layout.sizes, layout.fewest, layout.most, strict=True)
    ]
    rows = [
        [x for c, n in zip(sets, layout.most, strict=True) for x in (*c, *[EMPTY] * n)[:n]]
        for sets in product(*options)
        if not any(
            all(any(mask[level] for level in sets[f]) for f, mask in rule.items())
            for rule in layout.forbidden
        )
    ]
    return np.array(rows, dtype=int).reshape(-1, sum(layout.most))
