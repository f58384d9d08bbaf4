"""What the fake Flex is sent, played on the engine of Opentrons 10."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from platewise_adapters.labs.opentrons_offsets import SECOND_VERSIONS
from platewise_adapters.worklists.opentrons import API_LEVEL
from tests.dosed import campaign_in
from tests.fake_opentrons import FakeRobot, serving

VENV = Path(__file__).parents[3] / ".venv-opentrons10"
PYTHON = Path(os.environ.get("PLATEWISE_OPENTRONS10_VENV", VENV)) / "bin" / "python"
PLATE, TIPS = "opentrons/nest_96_wellplate_2ml_deep/2", "opentrons/opentrons_flex_96_tiprack_50ul/1"

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="run `make .venv-opentrons10`")


def in_opentrons(folder, *arguments, given=None):
    environment = {**os.environ, "OT_API_CONFIG_DIR": str(folder)}
    done = subprocess.run(
        [PYTHON, *arguments],
        input=json.dumps(given),
        capture_output=True,
        text=True,
        env=environment,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def sent(robot, path):
    """The current run, as the engine is given it."""
    run = robot.current
    path.write_bytes(robot.protocols[run["protocolId"]]["source"])
    keys = ("definitionUri", "location", "vector")
    return {
        "path": str(path),
        "fixtures": robot.deck_configuration()[1]["data"]["cutoutFixtures"],
        "offsets": [{key: offset[key] for key in keys} for offset in run["labwareOffsets"]],
    }


def test_a_waste_chute_offsets_and_the_rest_of_a_stopped_run(tmp_path):
    with serving(FakeRobot()) as robot:
        robot.fixtures = {"D3": "wasteChuteRightAdapterCovered", "B3": "magneticBlockV1"}
        robot.store_offset(PLATE, 0.25, "D1")
        robot.store_offset(TIPS, 0.5)
        lab = {"kind": "opentrons", "url": robot.url}
        (campaign := campaign_in(tmp_path / "c", {"new_tip": "stock"}, lab=lab)).approve()
        campaign.step()
        whole = sent(robot, tmp_path / "whole.py")
        robot.work(stop_after=2, at="aspirate")
        uris = {
            one["location"]["slotName"]: one["definitionUri"] for one in robot.current["labware"]
        }
        campaign.step()
        campaign.answer(1, "ready")
        campaign.step()
        rest = sent(robot, tmp_path / "rest.py")
        robot.fixtures = {"A3": "trashBinAdapter"}
        elsewhere = sent(robot, tmp_path / "rest.py")
        robot.work()
        faked = robot.current["status"]

    script = Path(__file__).with_name("real_engine.py")
    first, second, third = in_opentrons(tmp_path, script, given=[whole, rest, elsewhere])
    volumes = [transfer.volume for transfer in campaign.plan(1).transfers]
    assert (first["status"], first["dispensed"]) == ("succeeded", volumes), first["errors"]
    assert (first["uris"], first["offsets"]) == (uris, {"D1": 0.25, "B1": 0.5})
    assert (second["status"], second["dispensed"]) == ("succeeded", volumes[2:])
    assert (third["status"], third["dispensed"]) == (faked, []) and faked == "failed"


def test_the_versions_of_labware_are_opentrons_own(tmp_path):
    code = (
        "import json; from opentrons.protocol_api.core.engine._default_labware_versions import *;"
        f" level = APIVersion.from_string({API_LEVEL!r});"
        " print(json.dumps([v for k, v in DEFAULT_LABWARE_VERSIONS.items() if k <= level]))"
    )
    assert in_opentrons(tmp_path, "-c", code) == [dict.fromkeys(SECOND_VERSIONS, 2)]
