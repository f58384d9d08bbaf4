"""The PyLabRobot lab on PyLabRobot's real back ends, with only their wires replaced."""

import re
from unittest.mock import AsyncMock

import pytest

from tests.bench import cli
from tests.dosed import SMALL, campaign_in, spec_of, write

pytest.importorskip("pylabrobot")

from pylabrobot import resources
from pylabrobot.liquid_handling import backends
from pylabrobot.liquid_handling.backends.hamilton.STAR_chatterbox import STARChatterboxBackend
from pylabrobot.liquid_handling.backends.tecan.EVO_backend import LiHa
from pylabrobot.liquid_handling.liquid_classes.hamilton import star

from platewise_adapters.labs.pylabrobot_deck import deck_for
from platewise_agent.dosing.equipment import equipment_of

HAMILTON = {"robot": "hamilton"}
LIGAND, BASE = SMALL["dosing"]["steps"]
GRID = {"rows": 8, "columns": 12, "capacity": 1000}
EVO = {
    "robot": "tecan",
    "plate": {**GRID, "slots": ["plate"]},
    "stocks": {**GRID, "dead": 50, "slots": ["stocks"]},
    "pipettes": [{"name": "LiHa", "least": 3, "most": 100, "slots": ["tips"]}],
}


def lab(backend, **options):
    keys = {"kind": "pylabrobot", "backend": backend, "layout": "layout.json"}
    return {**keys, "backend_options": options}


def failed(campaign):
    return [experiment.well.name for experiment in campaign.state().wells(1) if experiment.failed]


@pytest.fixture
def star_folder(tmp_path):
    channel = {"name": "channel", "slots": ["tips1"]}
    sparse = HAMILTON | {"plate": {"slots": ["plate1"]}, "pipettes": [channel]}
    deck_for(equipment_of(spec_of(sparse)), None).save(tmp_path / "layout.json")
    return tmp_path


@pytest.fixture
def firmware(monkeypatch):
    """The commands that PyLabRobot's STAR back end sends."""
    sent = []

    async def write_and_read(self, id_, cmd, **_):
        sent.append(cmd)

    monkeypatch.setattr(STARChatterboxBackend, "_write_and_read_command", write_and_read)
    monkeypatch.setattr(backends, "STARChatterboxBackend", STARChatterboxBackend, raising=False)
    return sent


@pytest.mark.parametrize(
    ("dosing", "name", "mode"),
    [
        ({}, "DMSO_DispenseSurface_Part", 2),
        ({"new_tip": "stock"}, "DMSO_DispenseJet_Empty", 1),
        ({"solvent": "THF", "liquid_classes": {"THF": "ethanol"}}, "EtOH_DispenseJet_Empty", 1),
        (
            {
                "steps": [
                    {**LIGAND, "liquid_class": "StandardVolumeFilter_DMSO_DispenseJet_Part"},
                    BASE,
                ]
            },
            "DMSO_DispenseJet_Part",
            0,
        ),
    ],
)
def test_a_star_corrects_for_the_liquid(star_folder, firmware, dosing, name, mode):
    campaign = campaign_in(star_folder, HAMILTON | dosing, lab=lab("STARChatterboxBackend"))
    campaign.approve()
    assert "is dosed" in campaign.step().waiting
    drawn, given = (next(x for x in firmware if x.startswith(kind)) for kind in ("C0AS", "C0DS"))
    liquid = getattr(star, f"StandardVolumeFilter_{name}")
    assert int(re.search(r"av(\d+)", drawn)[1]) == round(10 * liquid.compute_corrected_volume(10))
    assert int(re.search(r"ds(\d+)", given)[1]) == 10 * liquid.dispense_flow_rate
    assert int(re.search(r"dm(\d)", given)[1]) == mode
    # The height of the liquid's surface, less that of the well's bottom, in tenths of a mm.
    surface, bottom = (int(re.search(rf"{key}(\d+)", given)[1]) for key in ("zl", "zx"))
    assert (surface - bottom > 300) == (mode < 2)


@pytest.mark.parametrize(
    ("backend", "dosing", "message"),
    [
        ("STARBackend", {"solvent": "toluene"}, "no liquid class 'toluene'"),
        ("VantageBackend", {"solvent": "toluene"}, "no liquid class 'toluene'"),
        ("STARBackend", {"liquid_classes": {"DMSO": "DMSO free"}}, "no liquid class 'DMSO free'"),
        ("STARBackend", {"liquid_classes": {"DMF": "DMSO"}}, "the robot moves no DMF"),
        ("simulator", {"liquid_classes": {"DMSO": "Viscous"}}, "no liquid class 'Viscous'"),
        (
            "STARBackend",
            {
                "new_tip": "stock",
                "liquid_classes": {"DMSO": "StandardVolumeFilter_DMSO_DispenseSurface_Part"},
            },
            "that dispenses from above",
        ),
        ("STARBackend", {"stocks": {"slots": ["rack"]}}, "nothing called 'rack'"),
        ("OpentronsOT2Backend", {"liquid_classes": {"DMSO": "x"}}, "OT-2 has no liquid classes"),
        ("EVOBackend", {}, "give diti_count"),
        ("EVOBackend", {"new_tip": "stock"}, "cannot dispense from above"),
        ("EVOBackend", {"steps": [LIGAND, {**BASE, "form": "slurry"}]}, "cannot stir base"),
        ("EVOBackend", {}, "cannot correct for DMSO"),
        ("EVOBackend", {"liquid_classes": {"DMSO": "x"}}, "cannot correct for x"),
        ("Star", {}, "PyLabRobot has no 'Star'"),
    ],
)
def test_what_a_back_end_would_ignore_is_refused(star_folder, backend, dosing, message):
    write(star_folder, HAMILTON | dosing, lab=lab(backend))
    assert message in cli("check", star_folder, fails=True)


def test_nor_is_it_approved(star_folder):
    campaign_in(star_folder, {**HAMILTON, "solvent": "toluene"}, lab=lab("STARBackend"))
    assert "no liquid class 'toluene'" in cli("approve", star_folder, fails=True)


@pytest.fixture
def ot2(tmp_path):
    deck = resources.OTDeck()
    for slot in (1, 4):
        deck.assign_child_at_slot(resources.cor_96_wellplate_2mL_Vb(name=str(slot)), slot)
    for slot, volume in ((7, 20), (10, 300)):  # PyLabRobot would download Opentrons' own racks
        spots = resources.create_ordered_items_2d(
            resources.TipSpot,
            **{"num_items_x": 12, "num_items_y": 8, "dx": 10, "dy": 7, "dz": 5},
            **{"item_dx": 9, "item_dy": 9, "size_x": 5, "size_y": 5},
            make_tip=lambda name, volume=volume: resources.Tip(False, 40, volume, 8, name=name),
        )
        deck.assign_child_at_slot(resources.TipRack(str(slot), 127, 85, 64, spots), slot)
    deck.save(tmp_path / "layout.json")
    stocks = {"labware": "cor_96_wellplate_2mL_Vb"}
    return {"robot": "ot-2", "stocks": stocks, "solvents": {"slots": []}}


@pytest.mark.parametrize("left", ["p20_single_gen2", "p300_single_gen2"])
def test_an_ot2_uses_the_channel_of_each_pipette(tmp_path, ot2, left):
    (right,) = {"p20_single_gen2", "p300_single_gen2"} - {left}
    mounts = lab("OpentronsOT2Simulator", left_pipette_name=left, right_pipette_name=right)
    (campaign := campaign_in(tmp_path, ot2, lab=mounts)).approve()
    assert "is dosed" in campaign.step().waiting and not failed(campaign)


def test_a_pipette_that_is_missing_is_found_before_the_first_transfer(tmp_path, ot2):
    mounts = lab(
        "OpentronsOT2Simulator",
        left_pipette_name="p20_single_gen2",
        right_pipette_name="p1000_single_gen2",
    )
    (campaign := campaign_in(tmp_path, ot2, lab=mounts)).approve()
    said = campaign.step().waiting
    assert "takes its 300 µL tips" in said and "Nothing was dispensed" in said
    assert not failed(campaign)


def test_an_evo_uses_a_channel_for_disposable_tips(tmp_path, monkeypatch):
    deck = resources.EVO150Deck()
    tips, plates = resources.DiTi_SBS_3_Pos_MCA96(name="a"), resources.MP_3Pos_PCR(name="b")
    tips[0] = resources.DiTi_100ul_Te_MO(name="tips")
    plates[0], plates[1] = (resources.DeepWell_96_Well(name=name) for name in ("plate", "stocks"))
    deck.assign_child_resource(tips, rails=10)
    deck.assign_child_resource(plates, rails=16)
    deck.save(tmp_path / "layout.json")
    wire = AsyncMock(return_value={"data": [0] * 8})

    async def setup(evo):
        evo._num_channels, evo._z_range, evo.liha = 8, 2000, LiHa(evo, evo.LIHA)

    for name, stand_in in {"setup": setup, "stop": AsyncMock(), "send_command": wire}.items():
        monkeypatch.setattr(backends.EVOBackend, name, stand_in)
    write(tmp_path, EVO, lab=(evo := lab("EVOBackend", diti_count=4)))
    assert "cannot correct for DMSO" in cli("check", tmp_path, fails=True)
    campaign = campaign_in(tmp_path, EVO | {"liquid_classes": {"DMSO": "water"}}, lab=evo)
    assert "replace the rack" in cli("approve", tmp_path)
    assert "is dosed" in campaign.step().waiting
    picks = [call.kwargs for call in wire.call_args_list if call.kwargs.get("command") == "AGT"]
    assert [pick["params"][0] for pick in picks] == [1 << 4] * 12
