from collections import Counter
from math import comb

import numpy as np
from hypothesis import assume, given

from platewise_agent.space import Layout, Space, row_keys
from platewise_agent.spec import Spec
from tests.layouts import layouts, listed


@given(layouts())
def test_the_count_is_that_of_a_listing(layout):
    assert layout.census.exact
    assert layout.census.size == len(listed(layout))


@given(layouts(factors=3, levels=3))
def test_samples_cover_the_allowed_conditions_evenly(layout):
    rows = listed(layout)
    assume(len(rows))
    counts = Counter(row_keys(layout.sample(200 * len(rows), np.random.default_rng(0))))
    assert set(counts) == set(row_keys(rows))
    assert min(counts.values()) > 130 and max(counts.values()) < 270


@given(layouts())
def test_allows_agrees_with_a_listing(layout):
    every = listed(Layout(layout.sizes, layout.fewest, layout.most))
    assert set(row_keys(every[layout.allows(every)])) == set(row_keys(listed(layout)))


def test_sets_are_counted_without_listing():
    size = Layout((111, 24), (1, 0), (4, 2)).census.size
    assert size == sum(comb(111, n) for n in range(1, 5)) * (1 + 24 + comb(24, 2))


def test_entangled_rules_give_a_close_estimate():
    rng = np.random.default_rng(0)
    free = Layout((10,) * 12, (1,) * 12, (1,) * 12)
    rules = [
        {int(f): np.arange(10) == rng.integers(10) for f in rng.choice(12, 2, replace=False)}
        for _ in range(120)
    ]
    layout = free.without(*rules)
    share = layout.allows(free.sample(20_000, rng)).mean()
    assert not layout.census.exact
    assert abs(layout.census.size / 1e12 / share - 1) < 0.15
    assert layout.allows(layout.sample(500, rng)).all()


def test_conditions_outside_todays_file_are_encoded_but_not_allowed():
    factors = {"salt": {"labels": ["a", "b", "c"], "choose": [0, 1]}, "t": {"values": [60, 80]}}
    spec = Spec.model_validate({"factors": factors, "targets": {"yield": {}}})
    seen = [
        {"salt": (), "t": 60.0},
        {"salt": ("a", "c"), "t": 80.0},
        {"salt": ("gone",), "t": 80.0},
        {"salt": ("b",), "t": 61.2},
    ]
    space = Space.of(spec, seen)
    rows = space.encode(seen)
    assert space.decode(rows) == seen
    assert space.layout.allows(rows).tolist() == [True, False, False, False]
    assert space.size == 8
