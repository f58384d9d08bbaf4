"""Log ranges, rules between factors, and classes of solvents."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from platewise import InputError, PlatewiseError, Space, Well
from platewise_agent.chemistry.reagents import reagents
from platewise_agent.chemistry.solvents import find_solvent
from platewise_agent.loop.loading import parse_spec
from platewise_agent.spec.prices import Prices
from tests.bench import cli, start

AMOUNTS = {"acid": {"values": [1, 2, 3]}, "base": {"values": [1, 2, 3, 4]}}
SOLVENTS = {"solvent": {"substances": ["EtOH", "toluene", "dioxane", "DCE", "HFIP"]}}


def spec_of(factors, **more):
    return parse_spec({"factors": factors, "targets": {"yield": {}}, **more}, Path())


def size(factors, rule):
    return Space.of(spec_of(factors, require=[{"rule": rule}])).size


@given(st.floats(1e-6, 1e3), st.floats(1.05, 1e8))
def test_a_log_range_has_both_ends_and_nearly_equal_ratios(low, times):
    low, high = float(f"{low:.3g}"), float(f"{low * times:.3g}")
    levels = spec_of({"x": {"range": [low, high], "scale": "log"}}).factors["x"].levels
    assert (levels[0], levels[-1]) == (low, high)
    assert min(ratios := np.diff(np.log(levels))) > 0 and max(ratios) < 6 * min(ratios)
    assert len(levels) < 50


def test_a_first_plate_visits_every_decade_of_a_log_range(tmp_path):
    text = '[plate]\nsize = 12\n[factors.loading]\nrange = [0.001, 10]\nscale = "log"\n'
    loadings = start(tmp_path, text + "[targets.yield]").propose().to_frame().loading
    assert min(np.histogram(np.log10(loadings), [-3, -2, -1, 0, 1])[0]) >= 2


def test_a_range_ends_at_its_highest_number():
    assert spec_of({"x": {"range": [0.5, 5]}}).factors["x"].levels[-2:] == (4.9, 5)


@pytest.mark.parametrize(
    "table", [{"range": [0, 1]}, {"range": [1, 9], "step": 1}, {"labels": ["a", "b"]}]
)
def test_a_log_scale_that_cannot_be_meant_is_refused(table):
    with pytest.raises(InputError, match="scale"):
        spec_of({"x": {**table, "scale": "log"}})


@settings(max_examples=40)
@given(st.lists(st.integers(-3, 3), min_size=4, max_size=4), st.sampled_from(["<", ">=", "=="]))
def test_a_rule_leaves_exactly_the_conditions_that_meet_it(numbers, relation):
    a, b, c, limit = numbers
    levels = [-0.2, 0.1, 0.3, 0.5, 1]
    totals = [round(a * x + b * y + c * z - limit / 10, 9) for x, y, z in product(levels, repeat=3)]
    met = sum({"<": t < 0, ">=": t >= 0, "==": t == 0}[relation] for t in totals)
    factors = {name: {"values": levels} for name in ("x", "base eq", "base")}
    if a or b or c:
        assert size(factors, f"{a} * x + base eq * {b} + ({c}) * base {relation} {limit}/10") == met


@pytest.mark.parametrize(
    ("rule", "count"), [("base >= acid", 9), ("base ≥ acid + 0.5", 6), ("3 <= acid + base <= 4", 5)]
)
def test_a_rule_between_factors(rule, count):
    assert size(AMOUNTS, rule) == count


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("bsae >= acid", "did you mean 'base'"),
        ("base / acid >= 2", "not linear"),
        ("base >= 2 equiv", "without units"),
        ("base + acid", "not one comparison"),
        ("base >= base", "depends on no factor"),
        ("solvent >= 1", "not a number"),
        ("print(base) > 0", "not linear"),
        ("(" * 140 + "base >= 1e999" + ")" * 140, "not linear"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(rule, fault):
    with pytest.raises(InputError, match=rf"require \(item 1\).*{fault}"):
        size(AMOUNTS | SOLVENTS, rule)


def test_no_well_breaks_a_rule_and_no_given_one_may(tmp_path):
    text = "[plate]\nsize = 12\n[factors.acid]\nrange = [1, 3]\n[factors.base]\nrange = [1, 4]\n"
    campaign = start(tmp_path, text + '[targets.yield]\n[[require]]\nrule = "base >= acid + 0.5"')
    for _ in range(2):
        frame = (plate := campaign.propose()).to_frame()
        assert (frame.base - frame.acid).min() >= 0.4999
        results = frame[["well"]].assign(**{"yield": 80 - 20 * (frame.base - frame.acid)})
        campaign.ingest(results, plate=plate.number)
    with pytest.raises(PlatewiseError, match=r"require \(item 1\)"):
        campaign.propose_wells([Well("", {"acid": 2.03, "base": 2.51})])


def test_every_built_in_solvent_is_known_and_says_what_is_unchecked():
    assert all(find_solvent(one.name) for one in reagents() if one.role == "solvent")
    assert find_solvent("1,4-dioxane").text == "CHEM21 hazardous, ICH class 2"
    assert find_solvent("mine", "O1CCOCC1") is find_solvent("dioxane")
    assert "(unchecked)" in cli("reagents", "anisole", "--json") + find_solvent("anisole").text


@pytest.mark.parametrize(
    ("classes", "left"),
    [
        ({"chem21": ["hazardous", "highly hazardous"]}, {"EtOH", "toluene", "HFIP"}),
        ({"ich": [1, 2, "unlisted"]}, {"EtOH"}),
    ],
)
def test_a_rule_forbids_classes_of_solvents_also_in_mixtures(classes, left):
    spec = spec_of({"solvent": {**SOLVENTS["solvent"], "mix": 2}}, forbid=[{"solvent": classes}])
    assert type(spec).model_validate_json(spec.model_dump_json(by_alias=True)).rules == spec.rules
    parts = spec.factors["solvent"].parts
    assert {name for one in Space.of(spec).sample() for name in parts(one["solvent"])} == left


def test_check_names_a_solvent_that_has_no_class(tmp_path):
    text = '[factors.solvent]\nsubstances = ["EtOH", "DMF", "HFIP"]\n[targets.yield]\n'
    campaign = start(tmp_path, text + '[[forbid]]\nsolvent = { chem21 = "hazardous" }')
    assert any("allows HFIP" in warning for warning in campaign.check().warnings)


def test_a_class_can_be_charged_for():
    prices = Prices(
        spec_of(SOLVENTS, cost={"classes": {"solvent": {"hazardous": 2, "class 2": 1}}})
    )
    assert [prices.of({"solvent": x}) for x in ("EtOH", "toluene", "dioxane")] == [0, 1, 3]
