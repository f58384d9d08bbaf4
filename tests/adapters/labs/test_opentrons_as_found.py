"""The robot is read before a plate is approved, and again before it starts."""

from string import ascii_lowercase

import pytest

from platewise import Campaign, PlatewiseError
from platewise_adapters.labs import opentrons
from tests.bench import cli
from tests.dosed import SMALL, campaign_in, measure, write
from tests.fake_opentrons import FakeRobot, serving

FULL = {("D1", f"A{column}"): 100 for column in range(1, 5)}
CHUTE = {"D3": "wasteChuteRightAdapterNoCover"}
PLATE, TIPS = "opentrons/nest_96_wellplate_2ml_deep", "opentrons/opentrons_flex_96_tiprack_50ul/1"


@pytest.fixture
def robot():
    with serving(FakeRobot()) as robot:
        yield robot


@pytest.fixture
def campaign(tmp_path, robot):
    return campaign_in(tmp_path, lab={"kind": "opentrons", "url": robot.url})


def failed(campaign):
    return [experiment.well.name for experiment in campaign.state().wells(1) if experiment.failed]


def dose(campaign, robot):
    campaign.step()
    robot.work()
    return campaign.step().waiting


def offsets(robot):
    return {
        one["location"]["slotName"]: one["vector"]["z"] for one in robot.current["labwareOffsets"]
    }


@pytest.mark.parametrize(
    "fixtures", [CHUTE, {"A1": "trashBinAdapter", "D3": "temperatureModuleV2"}]
)
def test_another_trash_is_used(campaign, robot, fixtures):
    robot.fixtures = fixtures
    if "A1" in fixtures:  # a tip rack has to move
        assert "print its bench sheet again" in cli("approve", campaign.folder, fails=True)
    campaign.approve()
    assert "is dosed" in dose(campaign, robot) and robot.dispensed == FULL


def test_a_module_in_the_plates_slot_lays_it_out_anew(campaign, robot):
    robot.fixtures["D1"] = "heaterShakerModuleV1"
    with pytest.raises(PlatewiseError, match="laid out anew"):
        campaign.approve()
    assert campaign.plan(1).slot == "D2"
    campaign.approve()
    dose(campaign, robot)
    assert robot.dispensed == {("D2", well): 100 for _, well in FULL}


def test_a_deck_is_drafted_for_the_real_one(campaign, robot):
    robot.fixtures = CHUTE
    cli("deck", campaign.folder, "--draft", "--plates", 3)
    assert campaign.approve_deck(3).deck.plates == ("D1", "D2", "A3")
    assert "is dosed" in dose(campaign, robot)


@pytest.mark.parametrize(
    ("dosing", "change", "message"),
    [
        ({"plate": {"slots": ["D3"]}}, {"fixtures": CHUTE}, "wasteChuteRightAdapterNoCover in D3"),
        ({"trash": "A3"}, {"fixtures": CHUTE}, "its trash is the waste chute, not a bin in A3"),
        ({}, {"fixtures": {}}, "it has no trash"),
        ({}, {"pipettes": {"left": "p50_multi_flex"}}, "left mount has p50_multi_flex"),
        ({}, {"flex": False}, "is an OT-2"),
        ({}, {"access_control": True}, "access control on, which platewise does not support"),
    ],
)
def test_a_difference_is_named_at_approval(campaign, robot, dosing, change, message):
    write(campaign.folder, dosing, lab={"kind": "opentrons", "url": robot.url})
    vars(robot).update(change)
    assert message in cli("approve", campaign.folder, fails=True)
    assert campaign.plate(1).state == "proposed" and "upload" not in robot.requests


def test_a_robot_that_was_down_at_approval_is_read_before_it_starts(campaign, robot):
    robot.trouble, robot.fixtures = lambda name: "503", CHUTE
    assert "could not be read" in cli("approve", campaign.folder)
    robot.trouble = lambda name: None
    assert "its trash is the waste chute" in dose(campaign, robot) and not robot.runs
    campaign.answer(1, "ready")
    assert "is dosed" in dose(campaign, robot) and robot.dispensed == FULL


def test_stored_offsets_reach_the_run(campaign, robot):
    old = {"definitionUri": TIPS, "location": {"slotName": "B1"}, "vector": {"z": 9}}
    robot.create({"data": {"labwareOffsets": [old]}})[1]["data"].update(status="stopped")
    for uri, z, slot in [
        (f"{PLATE}/2", 0.1, "D1"),
        (f"{PLATE}/2", 0.2, "D1"),
        (f"{PLATE}/2", 0.3, None),
        (f"{PLATE}/5", 0.4, "D1"),
        (TIPS, 0.5, None),
        (TIPS, 0.6, "B2"),
    ]:
        robot.store_offset(uri, z, slot)
    said = cli("approve", campaign.folder)
    assert "no offsets for" in said and "nest_12_reservoir" in said and "nest_96" not in said
    campaign.step()
    assert offsets(robot) == {"D1": 0.2, "B1": 0.5}


@pytest.mark.parametrize("store", [None, []])
def test_without_stored_offsets_those_of_past_runs_are_carried_over(campaign, robot, store):
    robot.offsets = store
    for z, place in [(0.4, {}), (0.7, {}), (3, {"moduleModel": "heaterShakerModuleV1"})]:
        offset = {"definitionUri": f"{PLATE}/2", "location": {"slotName": "D1", **place}}
        run = {"labwareOffsets": [{**offset, "vector": {"z": z}}]}
        robot.create({"data": run})[1]["data"].update(status="stopped")
    campaign.approve()
    campaign.step()
    assert offsets(robot) == {"D1": 0.7}


def test_an_offset_for_another_version_is_named(campaign, robot):
    robot.store_offset(f"{PLATE}/5", 0.4)
    with pytest.raises(PlatewiseError, match=f"{PLATE}/5 does not apply to {PLATE}/2"):
        campaign.approve()


@pytest.mark.parametrize(
    ("at", "state"),
    [("health", "notPresent"), ("create", "logicallyEngaged"), ("act", "physicallyEngaged")],
)
def test_a_cleared_emergency_stop_starts_nothing(campaign, robot, at, state):
    campaign.approve()
    robot.trouble = lambda name: setattr(robot, "estop", state) if name == at else None
    campaign.step()
    assert "emergency stop" in campaign.question(1) and "token" not in campaign.question(1)
    robot.trouble, robot.estop = lambda name: None, "disengaged"
    dose(campaign, robot)
    assert not robot.plays and campaign.replies(1) == ("ready",)
    campaign.answer(1, "ready")
    assert "is dosed" in dose(campaign, robot) and robot.dispensed == FULL


def test_an_answer_that_settles_nothing_is_alerted_again(campaign, robot):
    robot.estop = "notPresent"
    assert "emergency stop" in cli("approve", campaign.folder)
    campaign.step()
    (first,) = campaign.needs()
    assert "emergency stop" in cli("answer", campaign.folder, "ready", "--plate", 1)
    campaign.step()
    (second,) = campaign.needs()
    assert first.text == second.text and first.key != second.key and not robot.plays


def test_a_held_run_that_a_person_plays_is_not_dosed_again(campaign, robot):
    campaign.approve()
    robot.trouble = lambda name: setattr(robot, "estop", "notPresent") if name == "act" else None
    campaign.step()
    robot.trouble, robot.estop = lambda name: None, "disengaged"
    robot.act(robot.current["id"], {"data": {"actionType": "play"}})
    robot.work()
    campaign.answer(1, "ready")
    assert "is dosed" in dose(campaign, robot) and robot.dispensed == FULL


@pytest.mark.parametrize(
    ("model", "at"), [("flex", "health"), ("flex", "show"), ("ot-2", "health")]
)
def test_a_calibration_is_not_cut_short(tmp_path, model, at):
    with serving(FakeRobot(flex=model == "flex"), checked=True) as robot:
        lab = {"kind": "opentrons", "url": robot.url}
        (campaign := campaign_in(tmp_path, {"robot": model}, lab=lab)).approve()
        robot.trouble = lambda name: setattr(robot, "calibrating", True) if name == at else None
        assert "calibration" in dose(campaign, robot) and robot.calibrating
        robot.trouble, robot.calibrating = lambda name: None, False
        dose(campaign, robot)
        assert not robot.plays
        campaign.answer(1, "ready")
        assert "is dosed" in dose(campaign, robot)


@pytest.mark.parametrize(
    ("happen", "message"),
    [
        (lambda robot: robot.door(True), "door is open"),
        (lambda robot: robot.restart(), "has been restarted"),
        (lambda robot: setattr(robot, "access_control", True), "access control"),
        (
            lambda robot: robot.create({"data": {}})[1]["data"].update(
                status="failed", startedAt=1
            ),
            "something else since the plate was approved",
        ),
    ],
)
def test_what_happens_after_approval_holds_the_plate(campaign, robot, happen, message):
    campaign.approve()
    happen(robot)
    dose(campaign, robot)
    assert message in campaign.question(1) and not robot.plays


def test_a_slow_analysis_is_waited_for_without_another_upload(campaign, robot, monkeypatch):
    write(campaign.folder, lab={"kind": "opentrons", "url": robot.url, "timeout": "5s"})
    clock = iter(range(0, 10**6, 10))
    monkeypatch.setattr(opentrons, "monotonic", lambda: next(clock))
    robot.analysing = 3
    campaign.approve()
    for _ in range(3):
        assert "still analysing" in campaign.step().waiting and not campaign.question(1)
    assert "is dosing it" in campaign.step().waiting and robot.requests.count("upload") == 1


def test_nor_is_the_apps_pending_analysis_a_fault(campaign, robot, tmp_path):
    campaign.approve()
    cli("worklist", campaign.folder, "--plate", 1, "--format", "opentrons", "--out", tmp_path / "p")
    robot.analysing = 3
    robot.upload({"files": (tmp_path / "p").read_bytes()})
    assert "still analysing" in campaign.step().waiting and not campaign.question(1)


def test_a_closed_door_is_not_taken_for_a_step_by_hand(campaign, robot):
    campaign.approve()
    campaign.step()
    robot.work(stop_after=2, status="running")
    robot.door(True)
    assert "its door is open" in campaign.step().waiting
    robot.door(False)
    said = campaign.step().waiting
    assert "its door was opened" in said and "step" not in said and robot.plays == 1
    assert campaign.question(1) and campaign.replies(1) == ()


def test_a_robot_that_stays_silent_comes_to_need_a_person(campaign, robot, monkeypatch):
    campaign.approve()
    robot.trouble = lambda name: "503"
    campaign.step()
    assert not campaign.question(1)
    later = opentrons.time() + opentrons.SILENT_SECONDS
    monkeypatch.setattr(opentrons, "time", lambda: later)
    campaign.step()
    assert "answered 503" in campaign.question(1)


@pytest.mark.parametrize("at", ["home", "aspirate"])
def test_a_run_that_fails_before_its_first_dispense_loses_no_well(campaign, robot, at):
    campaign.approve()
    campaign.step()
    robot.work(stop_after=0, at=at, why="No tip detected")
    assert "failed (No tip detected) before its first dispense" in dose(campaign, robot)
    assert (failed(campaign), len(campaign.plates()), robot.plays) == ([], 1, 1)
    campaign.answer(1, "ready")
    assert "is dosed" in dose(campaign, robot) and robot.dispensed == FULL


@pytest.mark.parametrize(
    ("at", "spoilt", "new_tip"), [("aspirate", 0, "well"), ("dispense", 1, "stock")]
)
def test_a_stop_with_wells_still_empty_is_gone_on_from(tmp_path, robot, at, spoilt, new_tip):
    factors = {"ligand": {"substances": ["XPhos"]}, "base": {"labels": list("abcd")}}
    lab = {"kind": "opentrons", "url": robot.url}
    (campaign := campaign_in(tmp_path, {"new_tip": new_tip}, lab=lab, factors=factors)).approve()
    campaign.step()
    robot.work(stop_after=1, at=at)
    said = dose(campaign, robot)
    tip = "A1" if new_tip == "stock" else "B1"
    assert f"still empty: {3 - spoilt}" in said and f"a clean tip in B1:{tip}" in said
    assert (failed(campaign), robot.plays) == ([], 1)
    before = (tmp_path / "campaign.db").read_bytes()
    campaign.answer(1, "ready")
    dose(campaign, robot)
    assert failed(campaign) == ["A2"] * spoilt
    assert robot.dispensed == FULL | {("D1", "A2"): 100 - 10 * spoilt}
    # Nor is any well dosed again by a database from before the answer.
    (tmp_path / "campaign.db").write_bytes(before)
    (campaign := Campaign.open(tmp_path)).answer(1, "ready")
    dose(campaign, robot)
    assert robot.plays == 2 and failed(campaign) == ["A2"] * spoilt


@pytest.mark.parametrize("how", ["ingest", "watched", "spoiled"])
def test_nothing_is_learnt_from_the_empty_wells_of_a_stopped_run(campaign, robot, how):
    campaign.approve()
    campaign.step()
    robot.work(stop_after=2, at="aspirate")
    campaign.step()
    if how == "spoiled":
        campaign.answer(1, "spoiled")
    measure(campaign.folder, 1)
    if how == "ingest":
        campaign.ingest(campaign.folder / "results" / "plate-001.csv", plate=1)
    else:
        campaign.step()
    assert len(failed(campaign)) == 4 and not campaign.history().observations


@pytest.mark.parametrize(("at", "spoilt"), [("aspirate", 0), ("dispense", 8)])
def test_a_multichannels_stroke_counts_for_its_whole_column(tmp_path, robot, at, spoilt):
    robot.pipettes["right"] = "p50_multi_flex"
    pipettes = [{"name": "flex_1channel_50"}, {"name": "flex_8channel_50"}]
    steps = [{"do": "top up"}, SMALL["dosing"]["steps"][0]]
    factors = {"ligand": {"substances": ["XPhos"]}, "run": {"labels": list(ascii_lowercase)}}
    campaign = campaign_in(
        tmp_path,
        {"pipettes": pipettes, "steps": steps, "volume": 50},
        lab={"kind": "opentrons", "url": robot.url},
        factors=factors,
        plate={"size": 24, "format": 96},
    )
    campaign.approve()
    campaign.step()
    robot.work(stop_after=1, at=at)
    assert f"Transfers made: {8 + spoilt} of 48" in campaign.step().waiting
    campaign.answer(1, "ready")
    dose(campaign, robot)
    lost = sorted(well for (_, well), volume in robot.dispensed.items() if volume != 50)
    assert lost == sorted(failed(campaign)) and (len(lost), len(robot.dispensed)) == (spoilt, 24)


def test_the_commands_of_a_run_that_lost_power_are_not_trusted(campaign, robot):
    campaign.approve()
    campaign.step()
    robot.work(stop_after=3, status="running")
    robot.restart(saved=3)
    assert "no record of how far it got" in campaign.step().waiting


def test_a_fault_after_the_last_dispense_loses_no_well_and_holds_the_next_plate(campaign, robot):
    cli("deck", campaign.folder, "--draft", "--plates", 2)
    campaign.approve_deck(2)
    campaign.step()
    robot.work(stop_after=12, at="moveToAddressableArea")
    assert "is dosed" in campaign.step().waiting and not failed(campaign)
    assert any("plate 1 failed at its very end" in need.text for need in campaign.needs())
    measure(campaign.folder, 1)
    campaign.step()
    assert "at its very end" in campaign.question(2) and robot.plays == 1
