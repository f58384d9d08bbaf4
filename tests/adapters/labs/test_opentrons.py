"""The Opentrons lab, against the fake robot. Each `step` is as if by a new process."""

import json
from contextlib import suppress

import httpx
import pytest

from platewise_adapters.worklists import worklist
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Campaign
from platewise_agent.store.logbook import Logbook
from tests.bench import cli, declare
from tests.dosed import EVAPORATING, campaign_in, measure, write
from tests.fake_opentrons import FakeRobot, serving

FULL = {("D1", f"A{column}"): 100 for column in range(1, 5)}


class Crash(BaseException):
    pass


@pytest.fixture
def robot():
    with serving(FakeRobot(), checked=True) as robot:
        yield robot


def lab(robot, **keys):
    return {"kind": "opentrons", "url": robot.url, **keys}


@pytest.fixture
def folder(tmp_path, robot):
    """A campaign whose first plate is approved."""
    campaign_in(tmp_path, lab=lab(robot)).approve()
    return tmp_path


def step(folder):
    return Campaign.open(folder).step().waiting


def question(folder, number=1):
    return Campaign.open(folder).question(number)


def failed(folder):
    wells = Campaign.open(folder).state().wells(1)
    return [experiment.well.name for experiment in wells if experiment.failed]


def test_the_fake_answers_as_the_recorded_robot_did(robot, shared_file):
    recording = json.loads(shared_file("specs/opentrons/recorded-flex-exchange.json").read_bytes())
    good = b"def run(robot):\n robot.dispense(5, robot.load_labware('x', 'D2')['A1'])\n"
    uploads, ids = iter([good, good, b"not python!", good + b"#"]), {}
    for recorded in recording:
        path, body, expected = recorded["path"], recorded["request_json"], recorded["response"]
        for theirs, ours in ids.items():
            path, body = (
                path.replace(theirs, ours),
                json.loads(json.dumps(body).replace(theirs, ours)),
            )
        data = expected.get("data")
        if isinstance(data, dict) and data.get("status") in ("succeeded", "failed"):
            robot.work(stop_after=0 if data["status"] == "failed" else None)
        sent = {"files": {"files": next(uploads)}} if path == "/protocols" else {"json": body}
        headers = recorded["request_headers"]
        with httpx.Client(
            base_url=robot.url, headers=headers, trust_env=False, verify=False
        ) as client:
            reply = client.request(recorded["method"], path, **sent)
        assert reply.status_code == recorded["status"], path
        assert reply.json().keys() <= expected.keys()
        if "errors" in expected:
            assert reply.json()["errors"][0]["id"] == expected["errors"][0]["id"]
        elif isinstance(data, dict):
            ours = reply.json()["data"]
            assert ids.setdefault(data["id"], ours["id"]) == ours["id"]
            assert ours.keys() <= data.keys()
            assert all(ours.get(key) == data.get(key) for key in ("status", "current"))


@pytest.mark.parametrize("model", ["flex", "ot-2"])
def test_a_plate_goes_only_once_it_is_approved(tmp_path, model):
    with serving(FakeRobot(flex=model == "flex"), checked=True) as robot:
        campaign = campaign_in(tmp_path, {"robot": model}, lab=lab(robot))
        assert "approval" in step(tmp_path) and not robot.requests
        before = worklist(campaign, 1, "opentrons").data
        cli("approve", tmp_path)
        # What was approved is what is dosed, whatever the file says later.
        write(tmp_path, {"robot": model, "volume": 50}, lab=lab(robot))
        declare(tmp_path, "pooled")
        assert "is dosing it" in step(tmp_path) and not question(tmp_path)
        robot.work()
        assert "is dosed" in step(tmp_path)
        assert list(robot.dispensed.values()) == [100] * 4 and robot.current is None
        assert [one["source"] for one in robot.protocols.values()] == [before]
        assert worklist(campaign, 1, "opentrons").data == before
        measure(tmp_path, 1)
        assert "Plate 2 waits for your approval" in (step(tmp_path) or step(tmp_path))
        assert robot.plays == 1


@pytest.mark.parametrize("trouble", ["503", "lost reply"])
@pytest.mark.parametrize("at", ["health", "upload", "analysis", "listing", "create", "show", "act"])
def test_one_bad_reply_is_tried_again(folder, robot, at, trouble):
    troubles = [trouble]
    robot.trouble = lambda name: troubles.pop() if name == at and troubles else None
    assert "is dosing it" in step(folder)
    robot.work()
    assert (robot.plays, robot.dispensed, troubles) == (1, FULL, [])


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("503", "answered 503"), ("hang", "did not answer in time"), ("html", "check lab.url")],
)
def test_a_robot_that_stays_down_is_a_clear_state(folder, robot, trouble, message):
    write(folder, lab=lab(robot, timeout="0.3s"))
    robot.trouble = lambda name: trouble if name == "health" else None
    assert message in step(folder) and message in cli("status", folder)
    write(folder, lab=lab(robot))
    robot.trouble = lambda name: None
    assert "is dosing it" in step(folder) and robot.plays == 1


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("at", range(4))
def test_a_crash_around_any_entry_dispenses_once(folder, robot, monkeypatch, at, stored):
    keep, calls = Logbook.keep, []

    def crashing(*arguments):
        calls.append(None)
        if stored or len(calls) != at + 1:
            keep(*arguments)
        if len(calls) == at + 1:
            raise Crash

    monkeypatch.setattr(Logbook, "keep", crashing)
    for _ in range(4):
        with suppress(Crash):
            step(folder)
        robot.work()
    assert len(calls) > at and (robot.plays, robot.dispensed) == (1, FULL)
    assert "is dosed" in step(folder)


def test_a_database_from_before_the_run_does_not_dispense_again(folder, robot):
    before = (folder / "campaign.db").read_bytes()
    step(folder)
    robot.work()
    (folder / "campaign.db").write_bytes(before)
    assert "is dosed" in step(folder) and robot.plays == 1


def test_nor_does_a_plate_that_was_started_in_the_app(folder, robot):
    imported = worklist(Campaign.open(folder), 1, "opentrons").data + b"# edited"
    protocol = robot.upload({"files": imported})[1]["data"]["id"]
    run = robot.create({"data": {"protocolId": protocol}})[1]["data"]["id"]
    robot.act(run, {"data": {"actionType": "play"}})
    robot.work(stop_after=11)
    step(folder)
    assert (robot.plays, failed(folder)) == (1, ["A4"])


def test_a_person_who_is_setting_the_same_plate_up_is_not_displaced(folder, robot):
    imported = worklist(Campaign.open(folder), 1, "opentrons").data
    robot.create({"data": {"protocolId": robot.upload({"files": imported})[1]["data"]["id"]}})
    assert "another run open" in step(folder) and not robot.plays


def test_a_protocol_that_the_robot_faults_is_never_played(folder, robot):
    robot.verdict = "not-ok"
    step(folder)
    assert "Labware not found" in question(folder) and not robot.runs
    robot.verdict = "ok"
    step(folder)
    assert not robot.runs
    write(folder, {"volume": 50}, lab=lab(robot))
    declare(folder, "pooled")
    cli("answer", folder, "ready", "--plate", 1)
    step(folder)
    robot.work()
    assert set(robot.dispensed.values()) == {50}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda robot: robot.pipettes.pop("left"), "left mount has nothing"),
        (lambda robot: setattr(robot, "flex", False), "is an OT-2"),
        (lambda robot: robot.create({"data": {"protocolId": "other"}}), "another run open"),
    ],
)
def test_a_robot_that_is_not_as_planned_is_left_alone(folder, robot, change, message):
    change(robot)
    step(folder)
    assert message in question(folder) and "create" not in robot.requests


@pytest.mark.parametrize(
    ("mishap", "unfinished"),
    [
        ({"stop_after": 10}, ["A3", "A4"]),  # in the top-up, which is the third of three steps
        ({"stop_after": 9, "status": "stopped"}, ["A2", "A3", "A4"]),
        ({"skip": 9}, ["A2"]),
    ],
)
def test_an_aborted_run_fails_its_unfinished_wells(folder, robot, monkeypatch, mishap, unfinished):
    monkeypatch.setattr("platewise_adapters.labs.opentrons_api.PAGE", 7)
    step(folder)
    robot.work(**mishap)
    step(folder)
    assert failed(folder) == unfinished and f"failed: {len(unfinished)}" in question(folder)
    measure(folder, 1)
    step(folder)
    assert failed(folder) == unfinished and Campaign.open(folder).status().measured == 4 - len(
        unfinished
    )


def test_results_that_come_before_the_news_of_an_abort_are_superseded(folder, robot):
    step(folder)
    robot.work(stop_after=11)
    measure(folder, 1)
    Campaign.open(folder).ingest(folder / "results" / "plate-001.csv", plate=1)
    step(folder)
    assert failed(folder) == ["A4"]
    cli("correct", folder, "A4", 33, "--plate", 1)
    step(folder)
    assert failed(folder) == []


@pytest.mark.parametrize(
    ("said", "plays", "lost"), [("ready", 2, 0), ("dispensed", 1, 0), ("spoiled", 1, 4)]
)
def test_a_run_that_the_robot_forgot_is_asked_about(folder, robot, said, plays, lost):
    step(folder)
    robot.runs.clear()
    for _ in range(2):
        assert "no record of its run" in step(folder)
    assert all(
        f"answer {folder} {word} --plate 1" in question(folder) for word in ("ready", "spoiled")
    )
    cli("answer", folder, said, "--plate", 1)
    step(folder)
    assert (robot.plays, len(failed(folder))) == (plays, lost)


def test_a_run_that_lost_power_is_asked_about(folder, robot):
    step(folder)
    for plays in (1, 2):
        robot.current.update(status="stopped", current=False)
        assert "how far it got" in step(folder) and robot.plays == plays
        cli("answer", folder, "ready", "--plate", 1)
        assert "is dosing it" in step(folder)


def test_results_do_not_silence_the_question(folder, robot):
    step(folder)
    robot.runs.clear()
    measure(folder, 1)
    step(folder)
    assert "no record of its run" in cli("status", folder)
    assert "cannot start again" in cli("answer", folder, "ready", "--plate", 1, fails=True)
    cli("answer", folder, "spoiled", "--plate", 1)
    assert Campaign.open(folder).status().measured == 0


def test_a_pause_is_left_to_the_person_at_the_robot(tmp_path, robot):
    steps = [*EVAPORATING, {"do": "seal", "note": "At 60 °C."}]
    campaign_in(tmp_path, {"steps": steps}, lab=lab(robot)).approve()
    step(tmp_path)
    robot.work()
    step(tmp_path)
    assert "resume it there" in question(tmp_path) and robot.plays == 1
    assert "does not wait" in cli("answer", tmp_path, "ready", "--plate", 1, fails=True)
    robot.work()
    step(tmp_path)
    assert "is dosed. Still to do: Step 5: Seal. At 60 °C." in question(tmp_path)


def test_a_plate_that_was_run_by_hand_meanwhile_is_not_dosed(folder, robot):
    robot.trouble = lambda name: "503" if name == "act" else None
    step(folder)
    (folder / "some.csv").write_text("well,yield\nA1,50\n")
    cli("ingest", folder, folder / "some.csv", "--plate", 1)
    robot.trouble = lambda name: None
    step(folder)
    assert robot.plays == 0


def test_two_plates_cannot_be_approved_for_one_slot(folder, robot):
    Campaign.open(folder).propose()
    assert "plate 1 has the deck" in cli("approve", folder, "--plate", 2, fails=True)
    step(folder)
    robot.work()
    step(folder)
    cli("approve", folder, "--plate", 2)


def test_a_token_comes_from_the_environment_and_is_not_kept(folder, robot, monkeypatch):
    robot.token = "made-up-token"
    monkeypatch.setenv("OPENTRONS_TOKEN", "made-up-but-wrong")
    assert "set OPENTRONS_TOKEN" in step(folder)
    monkeypatch.setenv("OPENTRONS_TOKEN", robot.token)
    assert "is dosing it" in step(folder)
    assert not any(b"made-up" in file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "url", ["http://me:secret@127.0.0.1", "ftp://127.0.0.1", "", "127.0.0.1:x"]
)
def test_a_bad_address_is_refused(tmp_path, url):
    write(tmp_path, lab={"kind": "opentrons", "url": url})
    with pytest.raises(PlatewiseError, match=r"lab\.url") as caught:
        Campaign.open(tmp_path)
    assert "secret" not in str(caught.value)


def test_a_campaign_file_cannot_send_another_secret_to_the_robot(tmp_path):
    lab = {"kind": "opentrons", "url": "127.0.0.1", "token_variable": "PLATEWISE_TOKEN"}
    write(tmp_path, lab=lab)
    with pytest.raises(PlatewiseError, match=r"lab\.token_variable.*OPENTRONS_TOKEN_LAB2"):
        Campaign.open(tmp_path)
