"""Protocols go through Opentrons' own analyzer, which needs a Python of its own."""

import json
import os
import shutil
import subprocess
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

from platewise_adapters.worklists import worklist
from platewise_agent.core.formats import well_name
from platewise_agent.loop import Campaign
from tests.bench import cli
from tests.dosed import SMALL, campaign_in
from tests.fake_opentrons import FakeRobot, serving

ROOT = Path(__file__).parents[3]
VENV = Path(os.environ.get("PLATEWISE_OPENTRONS_VENV", ROOT / ".venv-opentrons"))
PYTHON = shutil.which("python", path=os.pathsep.join(str(VENV / d) for d in ("bin", "Scripts")))

pytestmark = pytest.mark.skipif(not PYTHON, reason="needs Opentrons; run `make .venv-opentrons`")

STEPS = [
    {"add": "ligand", "mol_percent": "loading", "stock": 0.05},
    {"do": "evaporate", "note": "Under N₂;\n'); exit() #"},
    {"add": "base", "equivalents": 2, "stock": 1, "form": "slurry"},
]
FACTORS = {**SMALL["factors"], "loading": {"values": [1, 5, 20]}}


def analysed(campaign, folder):
    """Checks the analyzer's account of a protocol against the plan, and returns its commands."""
    path, out = folder / "protocol.py", folder / "analysis.json"
    path.write_bytes(worklist(campaign, 1, "opentrons").data)
    command = [PYTHON, "-m", "opentrons.cli", "analyze", "--check", "--json-output", out, path]
    environment = {**os.environ, "OT_API_CONFIG_DIR": str(folder)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert out.exists(), done.stderr
    found = json.loads(out.read_bytes())
    assert (found["errors"], found["result"], done.returncode) == ([], "ok", 0)

    plan = campaign.plan(1)
    slots = {one["id"]: one["location"]["slotName"] for one in found["labware"]}
    multi = {one["id"]: "multi" in one["pipetteName"] for one in found["pipettes"]}
    expected, given, source = defaultdict(list), defaultdict(list), None
    for transfer in plan.transfers:
        expected[transfer.well].append((transfer.source, transfer.volume))
    for command in found["commands"]:
        kind, params = command["commandType"], command["params"]
        if kind == "aspirate":
            source = (slots[params["labwareId"]], params["wellName"])
        elif kind == "dispense" and slots[params["labwareId"]] == plan.slot:
            well = params["wellName"]
            for name in (
                [row + well[1:] for row in "ABCDEFGH"] if multi[params["pipetteId"]] else [well]
            ):
                given[name].append((source, params["volume"]))
    assert given == expected and len(given) == len(campaign.plate(1).wells)
    return [command["commandType"] for command in found["commands"]]


def test_the_example_on_a_flex(tmp_path):
    cli("init", tmp_path, "--example", "opentrons")
    cli("propose", tmp_path)
    kinds = analysed(Campaign.open(tmp_path), tmp_path)
    assert kinds.count("pickUpTip") == kinds.count("dispense") == 48 * 6
    assert "waitForResume" not in kinds


def test_an_ot2_with_a_pause_a_slurry_and_too_few_tips(tmp_path):
    pipettes = [{"name": "p20_single_gen2", "slots": [7]}, {"name": "p300_single_gen2"}]
    dosing = {"robot": "ot-2", "steps": STEPS, "pipettes": pipettes}
    campaign = campaign_in(tmp_path, dosing, factors=FACTORS, plate={"size": 60, "format": 96})
    assert analysed(campaign, tmp_path).count("waitForResume") == 2


@pytest.mark.parametrize(
    ("robot", "pipettes"),
    [
        ("flex", ["flex_1channel_50", "flex_8channel_50"]),
        ("ot-2", ["p20_single_gen2", "p300_multi_gen2"]),
    ],
)
def test_a_multichannel_fills_whole_columns(tmp_path, robot, pipettes):
    steps = [SMALL["dosing"]["steps"][0], {"add": "DBU", "equivalents": 4, "stock": 1}]
    dosing = {"robot": robot, "steps": steps, "pipettes": [{"name": name} for name in pipettes]}
    factors = {"ligand": SMALL["factors"]["ligand"], "time": {"values": list(range(1, 9))}}
    campaign = campaign_in(tmp_path, dosing, factors=factors, plate={"size": 26, "format": 96})
    analysed(campaign, tmp_path)
    by_columns = [t.stock.substance for t in campaign.plan(1).transfers if t.channels == 8]
    assert by_columns == ["DBU"] * 3 + ["DMSO"] * 3


def test_a_flex_with_custom_labware_and_shared_tips_on_a_declared_deck(tmp_path):
    order = [[well_name(row, column) for row in range(4)] for column in range(6)]
    vial = {"depth": 30, "totalLiquidVolume": 750, "shape": "circular", "diameter": 7, "z": 5}
    definition = {
        "schemaVersion": 2,
        "version": 1,
        "namespace": "custom_beta",
        "metadata": {
            "displayName": "Vials",
            "displayCategory": "tubeRack",
            "displayVolumeUnits": "µL",
        },
        "brand": {"brand": "generic"},
        "parameters": {"format": "irregular", "isTiprack": False, "loadName": "vials_24"}
        | {"isMagneticModuleCompatible": False},
        "dimensions": {"xDimension": 127.76, "yDimension": 85.48, "zDimension": 35},
        "cornerOffsetFromSlot": {"x": 0, "y": 0, "z": 0},
        "ordering": order,
        "groups": [],
        "wells": {
            name: {**vial, "x": 15 + 19 * x, "y": 70 - 19 * y}
            for x, column in enumerate(order)
            for y, name in enumerate(column)
        },
    }
    (tmp_path / "vials.json").write_text(json.dumps(definition))
    dosing = {"steps": STEPS, "new_tip": "stock", "plate": {"definition": "vials.json"}}
    with serving(FakeRobot()) as robot:
        lab = {"kind": "opentrons", "url": robot.url}
        campaign = campaign_in(tmp_path, dosing, factors=FACTORS, plate={"size": 20}, lab=lab)
        cli("deck", tmp_path, "--draft", "--plates", 2)
        cli("approve", tmp_path, "--plates", 2)
    kinds = analysed(campaign, tmp_path)
    assert (kinds.count("loadLabware"), kinds.count("pickUpTip")) == (11, 4 + 5 + 1)


def test_the_usual_labware_and_pipettes_are_as_opentrons_defines_them():
    usual = tomllib.loads((ROOT / "agent/platewise_agent/dosing/equipment.toml").read_text("utf-8"))
    data = next(VENV.glob("[lL]ib/**/site-packages/opentrons_shared_data/data"))
    compared = 0
    for name, ours in usual["labware"].items():
        for file in sorted((data / "labware/definitions/2" / name).glob("*.json"))[-1:]:
            theirs = json.loads(file.read_bytes())
            shape = len(theirs["ordering"][0]), len(theirs["ordering"])
            assert (ours["rows"], ours["columns"]) == shape
            assert ours["capacity"] == theirs["wells"]["A1"]["totalLiquidVolume"]
            compared += 1
    assert compared == 10
    pipettes = json.loads((data / "pipette/definitions/1/pipetteNameSpecs.json").read_bytes())
    for name in (name for name in usual["pipettes"] if name.endswith("gen2")):
        ours, theirs = usual["pipettes"][name], pipettes[name]
        assert (ours["least"], ours["most"]) == (theirs["minVolume"], theirs["maxVolume"])
