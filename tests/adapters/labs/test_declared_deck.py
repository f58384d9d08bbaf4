"""`approve --plates N`: a weekend on the fake robot."""

import json
import re
from collections import Counter

import pytest

from platewise_agent.dosing.deck_file import read_deck
from platewise_agent.loop import Campaign, robots
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import Writer
from platewise_agent.store.logbook import Logbook
from tests.bench import cli
from tests.dosed import campaign_in, measure
from tests.fake_opentrons import FakeRobot, serving


@pytest.fixture
def robot():
    with serving(FakeRobot()) as robot:
        yield robot


@pytest.fixture
def folder(tmp_path, robot):
    campaign_in(tmp_path, lab={"kind": "opentrons", "url": robot.url})
    cli("deck", tmp_path, "--draft", "--plates", 3)
    return tmp_path


def edit(folder, pattern, new):
    path = folder / "deck.csv"
    text, count = re.subn(pattern, new, path.read_text("utf-8-sig"))
    assert count
    path.write_text(text, "utf-8")


def weekend(folder, robot, **mishap):
    """Step, dose and measure until the campaign waits for a person. Returns what it says."""
    while True:
        plays, waiting = robot.plays, Campaign.open(folder).step().waiting
        if robot.plays > plays:
            robot.work(**mishap)
            measure(folder, len(Campaign.open(folder).plates()))
        elif waiting:
            return waiting


def test_each_run_debits_the_deck(folder, robot):
    cli("approve", folder, "--plates", 3)
    assert "Plate 4 waits for your approval" in weekend(folder, robot)
    assert robot.dispensed == {
        (f"D{slot}", f"A{n}"): 100 for slot in (1, 2, 3) for n in (1, 2, 3, 4)
    }

    work = Workspace.open(folder)
    transfers = [one for number in (1, 2, 3) for one in robots.plan_of(work, number).transfers]
    assert len({transfer.tip for transfer in transfers}) == len(transfers) == 36
    declared, _ = read_deck(work.spec, folder / "deck.csv")
    left, drawn = Logbook(work.store).standing().deck, Counter()
    for transfer in transfers:
        drawn[transfer.source] += 1.1 * transfer.volume
    for before, after in zip(declared.tubes, left.tubes, strict=True):
        assert before.volume - after.volume == pytest.approx(drawn[before.place])
    shown = json.loads(cli("deck", folder, "--json"))
    assert (shown["plates_left"], shown["used_by"]) == (0, [1, 2, 3])
    assert {"slot": "B1", "well": "", "holds": "tips", "amount": 96 - 24} in shown["left"]


@pytest.mark.parametrize(
    ("pattern", "new", "reason"),
    [
        (r"(D[23],,empty plate),1", r"\1,0", "no empty plate is left"),
        (r"(A\d,,tips),96", r"\1,3", "too few tips for flex_1channel_1000"),
        (r"(,DMSO),\d+", r"\1,2000", "too little DMSO"),
    ],
)
def test_the_campaign_waits_when_the_deck_is_spent(folder, robot, pattern, new, reason):
    edit(folder, pattern, new)
    cli("approve", folder, "--plates", 3)
    assert reason in weekend(folder, robot) and robot.plays == 1
    assert reason in Campaign.open(folder).question(2)

    cli("approve", folder, "--plates", 3)  # saying it again fills nothing up
    assert reason in weekend(folder, robot) and robot.plays == 1
    edit(folder, "slot,", "Slot,")
    assert "--reloaded" in cli("approve", folder, "--plates", 1, fails=True)
    cli("approve", folder, "--plates", 1, "--reloaded")
    assert "Plate 3 waits for your approval" in weekend(folder, robot) and robot.plays == 2


def test_the_proposer_keeps_to_what_is_left(tmp_path, robot):
    (campaign := campaign_in(tmp_path, lab={"kind": "opentrons", "url": robot.url})).cancel(1)
    cli("deck", tmp_path, "--draft", "--plates", 3)
    # 10 µL and its excess, over 50 µL of dead volume: one well of SPhos, and none of two others.
    edit(tmp_path, r"(,(?:XPhos|dppf) [^,]*),\d+", r"\1,0")
    edit(tmp_path, r"(,SPhos [^,]*),\d+", r"\1,65")
    cli("approve", tmp_path, "--plates", 3)
    ligands = Counter(well.condition["ligand"] for well in campaign.propose().wells)
    assert ligands in ({"PPh3": 4}, {"PPh3": 3, "SPhos": 1})
    assert "is covered by the declared deck" in campaign.robot_news(2)
    campaign.step()
    robot.work()
    assert list(robot.dispensed.values()) == [100] * 4


def test_a_plate_from_before_the_deck_is_not_said_to_be_covered(folder, robot):
    campaign = Campaign.open(folder)
    ligand = campaign.plate(1).wells[0].condition["ligand"]
    edit(folder, rf"(,{ligand} [^,]*),\d+", r"\1,0")
    said = cli("approve", folder, "--plates", 3)
    assert f"too little {ligand}" in said and "is covered" not in said
    campaign.cancel(1)
    campaign.step()
    assert robot.plays == 1 and all(
        w.condition["ligand"] != ligand for w in campaign.plate(2).wells
    )


def test_an_aborted_run_ends_the_weekend(folder, robot):
    cli("approve", folder, "--plates", 3)
    assert "plate 1 did not run to its end" in weekend(folder, robot, stop_after=10)
    assert robot.plays == 1


def test_so_does_somebody_elses_run(folder, robot):
    cli("approve", folder, "--plates", 3)
    Campaign.open(folder).step()
    robot.work()
    other = robot.create({"data": {"protocolId": "other"}})[1]["data"]
    other.update(status="succeeded", startedAt=other["createdAt"])
    measure(folder, 1)
    assert "something else since plate 1" in weekend(folder, robot) and robot.plays == 1
    cli("answer", folder, "ready", "--plate", 2)
    weekend(folder, robot)
    assert set(robot.dispensed.values()) == {100} and robot.plays == 3


def test_the_approval_can_be_withdrawn_and_a_plate_set_alone_voids_the_deck(folder, robot):
    cli("approve", folder, "--plates", 3)
    Campaign.open(folder).step()
    assert "plate 1 has the deck" in cli("approve", folder, "--plates", 3, "--reloaded", fails=True)
    cli("approve", folder, "--plates", 0)
    robot.work()
    measure(folder, 1)
    assert "Plate 2 waits for your approval" in weekend(folder, robot)
    cli("approve", folder)
    weekend(folder, robot)
    assert "--reloaded" in cli("approve", folder, "--plates", 1, fails=True) and robot.plays == 2


def test_a_crash_after_the_debit_does_not_debit_again(folder, robot, monkeypatch):
    cli("approve", folder, "--plates", 1)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Writer, "move", lambda *_: 1 / 0)
        Campaign.open(folder).step()
    weekend(folder, robot)
    assert {slot for slot, _ in robot.dispensed} == {"D1"} and robot.plays == 1


def test_every_fault_of_the_file_is_named(folder):
    rows = ["D1,,empty plate,1", "d1,,Empty Plate,1", "B1,,tips,97", "C1,A1,XPhos 0.5 M in DMSO,9"]
    rows += ["C1,E1,DMSO,9", "C1,A2,DMSO,2001", "D2,A1,DMSO,9", "C3,A1,DMSO,1.710"]
    rows += ["c1,a03,dbu 1 m in dmso,900"]
    (folder / "deck.csv").write_text("\n".join(["slot,well,holds,amount", *rows]))
    said = cli("approve", folder, "--plates", 1, fails=True)
    assert re.findall(r"row (\d)", said) == list("3456789")
    assert "did you mean 'XPhos 0.05 M in DMSO'" in said
    assert "already exists" in cli("deck", folder, "--draft", fails=True)
    assert "no deck is declared" in cli("deck", folder, fails=True)


def test_a_weekend_on_postgresql(tmp_path, robot, postgres_url):
    campaign_in(tmp_path, lab={"kind": "opentrons", "url": robot.url}, database=postgres_url)
    cli("deck", tmp_path, "--draft", "--plates", 2)
    cli("approve", tmp_path, "--plates", 3)
    assert "no empty plate is left" in weekend(tmp_path, robot)
    assert list(robot.dispensed.values()) == [100] * 8
