"""Every proposed plate can be dosed, judged from its transfers alone."""

import json
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from platewise_agent.core.errors import InputError
from platewise_agent.domain.history import History, Observation
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.dosing.limits import report
from platewise_agent.dosing.plan import plan_plate
from platewise_agent.proposer import propose
from tests.bench import cli
from tests.dosed import spec_of, write

LIGANDS = ["XPhos", "SPhos", "RuPhos", "PPh3", "dppf", "BINAP", "PCy3", "Xantphos", "None"]
FACTORS = {
    "metal": {"substances": ["Pd(OAc)2", "Pd2(dba)3"]},
    "ligand": {"substances": LIGANDS},
    "additive": {"substances": ["LiCl", "KI", "TBAB"], "choose": [0, 2]},
    "solvent": {"substances": ["THF", "DMF", "toluene"]},
    "loading": {"values": [0.25, 1, 5, 10]},
    "molarity": {"values": [0.03, 0.1, 0.2]},
}


@st.composite
def campaigns(draw):
    one_of = lambda *options: draw(st.sampled_from(options))  # noqa: E731
    steps = [
        {"add": "metal", "mol_percent": "loading", "stock": one_of(0.02, 0.05), "solvent": "THF"},
        {"add": "ligand", "ratio": 2, "to": "metal", "stock": one_of(0.03, 0.1)},
        *[{"do": "evaporate"}] * draw(st.booleans()),
        {"add": "additive", "equivalents": one_of(0.5, 2), "stock": one_of(0.5, 1)},
    ]
    dosing = {
        "robot": "tecan",
        "volume": None,
        "concentration": "molarity",
        "solvent": "solvent",
        "steps": steps,
        "plate": {"capacity": one_of(120, 400)},
        "stocks": {"rows": one_of(3, 4), "columns": one_of(4, 6), "slots": ["S"]}
        | {"capacity": one_of(1500, 5000), "dead": one_of(20, 200)},
        "pipettes": [{"name": "tip", "least": one_of(1, 3, 8), "most": one_of(50, 900)}],
    }
    if draw(st.booleans()):
        dosing["solvents"] = {
            "rows": 1,
            "columns": 3,
            "capacity": 9000,
            "dead": 500,
            "slots": ["T"],
        }
    plate = {"size": one_of(8, 24), "format": 96, "replicates": one_of(1, 2)}
    return spec_of(dosing, factors=FACTORS, plate=plate, seed=draw(st.integers(0, 99)))


def assert_dosable(spec, wells):
    plan = plan_plate(spec, Plate(1, "id", PlateState.PROPOSED, spec, 0, wells))
    dosing, held, drawn = spec.dosing, Counter(), Counter()
    tubes = {tube.place: tube for recipe in plan.recipes for tube in recipe.tubes}
    for step in plan.steps:
        if step.action == "evaporate":
            held.clear()
        for transfer in step.transfers:
            assert dosing.pipettes[0].least <= transfer.volume <= dosing.pipettes[0].most
            assert tubes[transfer.source].stock == transfer.stock.name
            held[transfer.well] += transfer.volume
            drawn[transfer.source] += transfer.volume
        assert max(held.values(), default=0) <= dosing.plate.capacity + 1e-6
    for place, tube in tubes.items():
        rack = dosing.stocks if place.slot == "S" else dosing.solvents
        assert int(place.well[1:]) <= rack.columns and ord(place.well[0]) - 65 < rack.rows
        assert drawn[place] + rack.dead <= tube.volume <= rack.capacity
    for well in wells:
        assert held[well.name] == pytest.approx(10 / well.condition["molarity"], rel=0.051)


@settings(max_examples=10)
@given(campaigns())
def test_every_proposed_plate_can_be_dosed(spec):
    try:
        report(spec)
    except InputError:
        assume(False)
    first = propose(spec, History()).wells
    assert len(first) == spec.plate.size
    assert_dosable(spec, first)
    # The yields favour the most dilute wells with the least metal, which lie past the limits.
    conditions = [well.condition for well in first]
    seen = [
        Observation(c, "yield", 90 - 5 * c["loading"] - 150 * c["molarity"]) for c in conditions
    ]
    assert_dosable(spec, propose(spec, History(seen, conditions, next_plate=2)).wells)


def test_check_reports_the_limits_and_what_they_rule_out(tmp_path):
    steps = [
        {"add": "ligand", "mol_percent": 5, "stock": 0.05, "levels": {"dppf": {"stock": 1}}},
        {"add": "base", "equivalents": 2, "stock": 1},
    ]
    stocks = {
        "labware": "mine",
        "rows": 2,
        "columns": 3,
        "capacity": 900,
        "dead": 9,
        "slots": ["C1"],
    }
    write(tmp_path, {"steps": steps, "stocks": stocks})
    found = json.loads(cli("check", tmp_path, "--json"))
    assert "flex_1channel_50 moves 1 to 50 µL at a time" in found["dosing"]
    share, lost, room = found["warnings"]
    assert "25%" in share and "0.5 µL of dppf" in share
    assert "ligand dppf" in lost
    assert "room for 6 of the 8" in room
    assert "a well holds 2000 µL" in cli("check", tmp_path)


@pytest.mark.parametrize("command", ["check", "propose"])
@pytest.mark.parametrize(
    ("dosing", "message"),
    [
        ({"scale": 0.1}, "minimum of 1 µL"),
        (
            {"stocks": {"labware": "x", "rows": 1, "columns": 1, "capacity": 900, "dead": 9}},
            "stocks",
        ),
    ],
)
def test_a_campaign_that_cannot_be_dosed_says_why(tmp_path, command, dosing, message):
    if "stocks" in dosing:
        dosing["stocks"]["slots"] = ["C1"]
    write(tmp_path, dosing)
    assert message in cli(command, tmp_path, fails=True)
