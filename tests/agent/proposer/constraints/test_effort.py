"""Plates within a budget of actions, and factors that share rows or columns."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from platewise import Campaign
from platewise_agent.core.errors import InputError
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.dosing.plan import plan_plate
from platewise_agent.loop.loading import parse_spec
from tests.agent.proposer.constraints.test_properties import campaigns, labels, plates_of
from tests.bench import cli, edit, sheet
from tests.dosed import plan_of, spec_of
from tests.plate_rules import check_plate


def by_hand(names, **keys):
    steps = [{"add": name, "volume": 10} for name in names]
    return {"scale": 10, "channels": 8, "plate": {"capacity": 300}, "steps": steps, **keys}


def actions(raw, proposal):
    spec = parse_spec(raw, Path())
    return plan_plate(
        spec, Plate(1, "P", PlateState.PROPOSED, spec, 0, proposal.wells)
    ).effort.actions


def four_factors(**dosing):
    factors = {name: {"labels": labels(name, 6)} for name in "abcd"}
    raw = {"factors": factors, "plate": {"size": 48}, "targets": {"yield": {}}}
    return raw | {"dosing": by_hand("abcd", **dosing)}


@settings(max_examples=12)
@given(campaigns(), st.integers(40, 60))
def test_a_plate_within_a_budget_obeys_every_other_rule(raw, budget):
    raw["dosing"] = by_hand("abcd", max_actions=budget)
    try:
        parse_spec(raw, Path())
    except InputError:
        assume(False)
    for plate, earlier in plates_of(raw, 2):
        check_plate(raw, plate.wells, plate.note, earlier)
        assert actions(raw, plate) <= budget


def test_channels_alone_halve_the_work_and_fill_whole_columns():
    ((free, _),) = plates_of(four_factors(channels=1), 1)
    ((plate, _),) = plates_of(raw := four_factors(), 1)
    assert {well.name for well in plate.wells} == {r + c for r in "ABCDEFGH" for c in "123456"}
    assert actions(raw, plate) < actions(four_factors(channels=1), free) / 2
    assert all(len({well.condition[name] for well in plate.wells}) >= 5 for name in "abcd")


def test_a_budget_too_small_for_a_full_plate_leaves_wells_empty():
    ((plate, _),) = plates_of(raw := four_factors(max_actions=25), 1)
    assert actions(raw, plate) <= 25 and 8 <= len(plate.wells) < 48
    assert "no fuller plate was found within max_actions" in plate.note


def test_the_example_keeps_to_its_kit_and_budget_and_shows_the_trade_off(tmp_path):
    cli("init", tmp_path, "--example", "suzuki-kit")
    campaign = Campaign.open(tmp_path)
    first = campaign.propose()
    yields = [len(w.condition["catalyst"]) * len(w.condition["base"]) / 2 for w in first.wells]
    campaign.ingest(sheet(first, yields), plate=1)
    for plate in (first, campaign.propose()):
        assert campaign.plan(plate.number).effort.actions <= 120
        assert list(Counter(plate.to_frame()["catalyst"]).values()) == [4] * 24
    options = json.loads(cli("effort", tmp_path, "--plate", 2, "--json"))["options"]
    assert all(2 * 20 * 96 / 768 < option["finds"] <= 20 for option in options)  # twice chance
    cheaper = campaign.redo(2, options[0]["max_actions"])
    assert campaign.plan(cheaper.number).effort.actions == options[0]["actions"] < 100
    assert {dose.micromoles for _, dose in campaign.plan(3).steps[0].doses} == {0.5}
    edit(
        tmp_path,
        "[[dosing.steps]]",
        '[[dosing.steps]]\nadd = "catalyst"\nmol_percent = 2\n[[dosing.steps]]',
    )
    with pytest.raises(InputError, match=r"vial holds 0\.5 µmol"):
        Campaign.in_memory(campaign.spec, campaign.lab).propose()


def test_a_step_takes_its_structure_from_the_reaction():
    steps = [{"add": "halide", "equivalents": 1, "form": "solid"}]
    factors, reaction = {"n": {"values": [1]}}, {"substrates": {"halide": "Brc1ccccc1"}}
    plan = plan_of(spec_of({"steps": steps}, factors=factors, reaction=reaction), {"n": 1.0})
    assert plan.steps[0].doses[0][1].mass == pytest.approx(1.57, abs=0.001)


def in_columns(solvents, size):
    factors = {
        "solvent": {"labels": labels("s", solvents), "per": "column"},
        "amount": {"values": [1, 2, 3], "per": "column"},
        "ligand": {"labels": labels("l", 12)},
    }
    return {"factors": factors, "plate": {"size": size, "format": 96}, "targets": {"yield": {}}}


@pytest.mark.parametrize("seed", range(4))
def test_factors_that_share_columns_are_crossed(seed):
    ((plate, _),) = plates_of(in_columns(6, 96) | {"seed": seed}, 1)
    pairs = {(well.condition["solvent"], well.condition["amount"]) for well in plate.wells}
    assert list(Counter(solvent for solvent, _ in pairs).values()) == [2] * 6
    assert not plate.note


def test_factors_that_stay_confounded_are_named():
    ((plate, _),) = plates_of(in_columns(6, 48), 1)
    assert "Each solvent meets only one amount" in plate.note
