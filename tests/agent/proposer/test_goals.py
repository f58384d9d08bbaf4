from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise import Campaign
from platewise_agent.core.errors import InputError, SpaceExhaustedError
from platewise_agent.core.pareto import undominated
from platewise_agent.domain.history import History, Observation
from platewise_agent.loop.loading import parse_spec
from platewise_agent.proposer import outlook, propose
from platewise_agent.proposer.costs import Costs
from platewise_agent.space import Space
from platewise_agent.spec.prices import Prices

FACTORS = {name: {"labels": [f"{name}{n}" for n in range(8)]} for name in "abcd"}
PRICES = {"a": {f"a{n}": 1 + n for n in range(8)}}


def spec_of(targets, factors=FACTORS, **more):
    raw = {"factors": factors, "targets": targets, "plate": {"size": 24}, **more}
    return parse_spec(raw, Path())


def measure(condition):
    """Factor a trades yield against ee and impurity; b helps the yield, and c the others."""
    a, b, c, _ = (int(level[1]) for level in condition.values())
    return {"yield": 20 + 6 * a + 5 * b, "ee": 60 - 6 * a + 5 * c, "impurity": 900 + 90 * (a - c)}


def run(spec, plates):
    taken, plate = [], None
    for number in range(1, plates + 1):
        seen = [Observation(c, name, measure(c)[name]) for c in taken for name in spec.targets]
        plate = propose(spec, History(seen, taken, next_plate=number))
        taken = [*taken, *(well.condition for well in plate.wells)]
    return taken, plate


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), max_size=30))
def test_the_front_is_what_nothing_dominates(points):
    def beaten(point):
        return any(other != point and min(np.subtract(other, point)) >= 0 for other in points)

    assert sorted(undominated(points)) == [n for n, p in enumerate(points) if not beaten(p)]


@pytest.mark.parametrize("other", [{"ee": {}}, {"impurity": {"goal": "min", "unit": "ppm"}}])
def test_plates_spread_along_the_front(other):
    taken, plate = run(spec_of({"yield": {}, **other}), 3)
    on_front = {c["a"] for c in taken if (c["b"], c["c"]) == ("b7", "c7")}
    assert len(on_front) >= 6  # of 8, where chance finds one
    assert all(well.estimates.keys() == {"yield", *other} for well in plate.wells)


def test_a_threshold_is_met_and_no_more():
    taken, plate = run(spec_of({"ee": {"at_least": 70}, "yield": {}}), 4)
    results = [measure(condition) for condition in taken]
    assert max(one["yield"] for one in results if one["ee"] >= 70) == 79
    assert np.median([measure(well.condition)["yield"] for well in plate.wells]) > 65


def test_cost_is_traded_and_its_limit_is_never_passed():
    spec = spec_of({"yield": {}}, cost={"prices": PRICES, "at_most": 5})
    taken, _ = run(spec, 3)
    assert {c["a"] for c in taken if c["b"] == "b7"} == {f"a{n}" for n in range(5)}
    assert max(c["a"] for c in taken) == "a4"


def test_a_cheaper_way_to_the_same_yield_is_worth_a_plate():
    first = propose(spec_of({"yield": {}}, plate={"size": 200}), History())
    taken = [well.condition for well in first.wells if well.condition["a"] > "a0"]
    seen = [Observation(condition, "yield", 99 + n % 2) for n, condition in enumerate(taken)]
    assert not outlook(spec_of({"yield": {}}), History(seen, taken)).worthwhile
    assert outlook(spec_of({"yield": {}}, cost={"prices": PRICES}), History(seen, taken)).worthwhile


def test_the_three_forms_of_a_cost_agree():
    factors = {
        "ligand": {"labels": ["x", "y", "none"]},
        "salts": {"labels": ["p", "q"], "choose": [0, 2]},
        "solvent": {"labels": ["A", "B"], "mix": 2, "step": 25},
        "loading": {"values": [1, 4]},
        "molarity": {"values": [0.1, 0.5]},
    }
    prices = {"ligand": {"x": 2, "y": 3}, "salts": {"p": 10, "q": 20}, "solvent": {"A": 1, "B": 5}}
    cost = {"prices": prices | {"loading": 100}, "times": {"ligand": "loading"}}
    spec = spec_of({"yield": {}}, factors, cost=cost | {"over": {"solvent": "molarity"}})
    levels = "y", ("p", "q"), "A/B 25:75", 4.0, 0.5
    assert Prices(spec).of(dict(zip(factors, levels, strict=True))) == 12 + 30 + 8 + 400
    space = Space.of(spec)
    rows, costs = space.layout.sample(50, np.random.default_rng(0)), Costs(spec, space)
    exact = [Prices(spec).of(condition) for condition in space.decode(rows)]
    assert costs(rows) == pytest.approx(exact)
    assert costs.qubo().energies(space.layout, rows)[0] == pytest.approx(exact)


@pytest.mark.parametrize(
    ("targets", "cost", "fault"),
    [
        ({"yield": {}}, {}, "nothing has a price"),
        ({"yield": {}}, {"prices": {"a": {"a0": 1}}}, "no price for a1, a2"),
        ({"yield": {}}, {"prices": {"a": 3}}, "write it as { name"),
        ({"yield": {}}, {"prices": PRICES, "times": {"a": "b"}}, "another numeric factor"),
        ({"yield": {}, "cost": {}}, {"prices": PRICES}, "worked out from prices"),
        ({"yield": {"goal": "max", "at_most": 5}}, None, "at_least goes with"),
        ({"yield": {"at_least": 150}}, None, "outside the bounds"),
    ],
)
def test_goals_that_cannot_be_meant_are_refused(targets, cost, fault):
    with pytest.raises(InputError, match=fault):
        spec_of(targets, cost=cost)


def test_status_keeps_what_misses_a_threshold_off_the_top_and_the_front(tmp_path):
    text = '[factors.a]\nlabels = ["p", "q", "r", "s", "t"]\n[targets.ee]\nat_least = 90\n'
    text += '[targets.yield]\n[targets.time]\ngoal = "min"\nunit = "min"\nbounds = [0, 600]'
    (tmp_path / "campaign.toml").write_text(text, encoding="utf-8")
    campaign = Campaign.open(tmp_path)
    results = {"ee": [50, 91, 99, 95], "yield": [99, 80, 70, 60], "time": [10, 300, 400, 200]}
    campaign.ingest(pd.DataFrame({"a": list("pqrs"), **results}))
    status = campaign.status()
    assert [one.condition["a"] for one in status.best] == list("qrsp")
    assert [one.condition["a"] for one in status.front] == list("qs")
    assert status.best[-1].scores == "ee 50% (misses 90%), yield 99%, time 10 min"
    (well,) = campaign.propose().wells
    assert 0 <= well.estimates["time"].low < well.estimates["time"].high <= 600


def test_renaming_a_solvent_renames_its_mixtures(tmp_path):
    def opened(names, more=""):
        text = f"[factors.solvent]\nlabels = {names}\nmix = 2\n{more}\n[targets.yield]"
        (tmp_path / "campaign.toml").write_text(text, encoding="utf-8")
        return Campaign.open(tmp_path)

    opened(["H2O", "THF"]).ingest(pd.DataFrame({"solvent": ["THF/H2O 9:1"], "yield": [40]}))
    renamed = opened(["water", "THF"], 'renamed = { H2O = "water" }')
    assert renamed.results()["solvent"].tolist() == ["THF/water 90:10"]


@pytest.mark.parametrize(("most", "counts"), [(2, [24, 24]), (1, [13])])
def test_a_tight_cost_limit_in_a_huge_space_is_not_taken_for_its_end(most, counts):
    """Of 10^12 conditions, 91 cost up to 2, and 13 up to 1."""
    factors = {name: {"labels": [f"{name}{n}" for n in range(10)]} for name in "abcdefghijkl"}
    prices = {name: {f"{name}{n}": n for n in range(10)} for name in factors}
    spec = spec_of({"yield": {}}, factors, cost={"prices": prices, "at_most": most})
    taken = []
    for number, count in enumerate(counts, start=1):
        seen = [Observation(one, "yield", 10.0 + n) for n, one in enumerate(taken)]
        plate = propose(spec, History(seen, taken, next_plate=number))
        taken = [*taken, *(well.condition for well in plate.wells)]
        assert len(plate.wells) == count
        assert ("a search found no other" in plate.note) == (count < 24)
    assert len({tuple(one.values()) for one in taken}) == sum(counts)
    assert max(sum(int(level[1]) for level in one.values()) for one in taken) == most


def test_a_limit_that_nothing_keeps_to_is_named():
    factors = {name: {"labels": [f"{name}{n}" for n in range(8)]} for name in "abcdef"}
    spec = spec_of({"yield": {}}, factors, cost={"prices": PRICES, "at_most": 0.5})
    with pytest.raises(SpaceExhaustedError, match="limits of cost"):
        propose(spec, History())
