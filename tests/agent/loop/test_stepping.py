"""The loop: its order of work, its ends, and crashes and rivals along the way."""

import shutil
import subprocess
import sys

import pytest

from platewise import BudgetSpentError, Campaign, PlateState, PlatewiseError
from platewise_agent.loop import files
from platewise_agent.store import Store
from tests.bench import SMALL, Robot, cli, conditions, edit, learnt, run_plate, sheet, start


@pytest.fixture
def spec(tmp_path):
    return start(tmp_path).spec


def states(campaign):
    return [plate.state for plate in campaign.plates()]


def test_run_completes_an_unfinished_plate_first_and_starts_no_extra(spec):
    lab = Robot()
    campaign = Campaign.in_memory(spec, lab)
    campaign.propose()
    assert [step.completed.number for step in campaign.run(2)] == lab.given == [1, 2]
    assert states(campaign) == ["complete", "complete"]


def test_one_step_collects_a_plate_and_submits_the_next(spec):
    lab = Robot(ready=False)
    campaign = Campaign.in_memory(spec, lab)
    assert campaign.step().submitted.number == 1
    idle = campaign.step()
    assert (idle.submitted, idle.completed, bool(idle.waiting)) == (None, None, True)
    lab.ready = True
    step = campaign.step()
    assert (step.completed.number, step.submitted.number, lab.given) == (1, 2, [1, 2])


def test_run_can_wait_for_a_slow_lab(spec):
    lab = Robot(ready=False)
    steps = Campaign.in_memory(spec, lab).run(1, lambda _: setattr(lab, "ready", True), wait=0)
    assert [bool(step.completed) for step in steps] == [False, True]


def test_hardware_gets_a_plate_only_once_it_is_approved(spec):
    lab = Robot(needs_approval=True)
    campaign = Campaign.in_memory(spec, lab)
    assert "platewise approve" in campaign.run(3)[-1].waiting
    assert (lab.given, states(campaign)) == ([], ["proposed"])
    assert campaign.approve().state is PlateState.APPROVED
    campaign.run(3)
    assert (lab.given, states(campaign)) == ([1], ["complete", "proposed"])
    moves = [entry.action for entry in campaign.log(plate=1)]
    assert moves == ["proposed", "approved", "submitted", "results", "complete"]


def test_a_plate_that_was_run_by_hand_is_never_dispensed(spec):
    lab = Robot(needs_approval=True)
    campaign = Campaign.in_memory(spec, lab)
    plate = campaign.propose()
    campaign.approve()
    campaign.ingest(sheet(plate, [40, 50]), plate=1)
    assert "6 of its 8 wells" in campaign.step().waiting
    assert lab.given == []


def test_a_submission_is_stored_first_and_repeated_after_a_crash(spec):
    store, broken, lab = Store.in_memory(), Robot(), Robot(ready=False)
    broken.submit = lambda plate: 1 / 0
    with pytest.raises(ZeroDivisionError):
        Campaign(spec, broken, store).step()
    campaign = Campaign(spec, lab, store)
    assert states(campaign) == ["submitted"]
    campaign.step()
    campaign.step()
    assert lab.given == [1]


def test_the_budget_ends_a_campaign_and_spares_cancelled_plates(tmp_path):
    campaign = Campaign.in_memory(start(tmp_path, top="plates = 2").spec, Robot())
    campaign.cancel(campaign.propose().number)
    assert [step.completed.number for step in campaign.run()] == [2, 3]
    assert "budget of 2 plates" in campaign.run(1)[-1].finished
    assert "raise `plates`" in campaign.status().next
    with pytest.raises(BudgetSpentError):
        campaign.propose()


def test_lost_files_come_back_and_a_typed_one_is_left_alone(tmp_path, monkeypatch):
    campaign = start(tmp_path)
    campaign.propose()
    typed = tmp_path / "plates" / "plate-001.csv"
    typed.write_text("well,yield\nA1,50\n", encoding="ascii")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(files, "write_files", lambda *_: 1 / 0)
        campaign.propose()
    Campaign.open(tmp_path).step()
    assert len((tmp_path / "plates" / "plate-002.csv").read_bytes().splitlines()) == 9
    assert typed.read_text(encoding="ascii") == "well,yield\nA1,50\n"


def test_a_lost_database_does_not_lead_to_another_plate_of_the_same_number(tmp_path):
    campaign = start(tmp_path)
    campaign.propose()
    (tmp_path / "campaign.db").unlink()
    edit(tmp_path, "", "seed = 5")
    assert "restore the database" in cli("propose", tmp_path, fails=True)
    shutil.rmtree(tmp_path / "plates")
    plate = campaign.propose()
    assert plate.id in (tmp_path / "samples" / "samples-001.csv").read_text(encoding="ascii")


def test_two_processes_never_duplicate_a_plate(tmp_path):
    start(tmp_path)
    code = "import sys, platewise as p; c = p.Campaign.open(sys.argv[1]); c.propose(); c.propose()"
    processes = [subprocess.Popen([sys.executable, "-c", code, tmp_path]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    plates = Campaign.open(tmp_path).plates()
    assert [plate.number for plate in plates] == [1, 2, 3, 4]
    assert len(set().union(*map(conditions, plates))) == 32


@pytest.mark.parametrize("simulated", [True, False])
def test_simulated_and_real_results_never_mix(spec, simulated):
    store, first, second = Store.in_memory(), Robot(), Robot()
    first.simulated, second.simulated = simulated, not simulated
    Campaign(spec, first, store).run(1)
    campaign = Campaign(spec, second, store)
    for call in (campaign.step, campaign.propose):
        with pytest.raises(PlatewiseError, match="put the old lab back"):
            call()
    assert campaign.status().simulated is simulated
    assert set(campaign.results().get("origin", [])) == ({"simulated"} if simulated else set())


def test_a_simulated_lab_leaves_an_entered_value_alone(spec):
    lab = Robot()
    lab.simulated = True
    campaign = Campaign.in_memory(spec, lab)
    campaign.ingest(sheet(campaign.propose(), [99]), plate=1)
    lab.given.append(1)
    assert campaign.run(1)[0].completed
    assert learnt(campaign)[-1] == 99
    assert list(campaign.results().origin) == ["entered"] + ["simulated"] * 7


def test_a_plate_stops_waiting_for_a_target_that_left_the_file(tmp_path):
    campaign = start(tmp_path, SMALL + "[targets.ee]")
    run_plate(campaign)
    assert "no ee yet" in campaign.status().next
    edit(tmp_path, "[targets.ee]", "")
    assert campaign.step().completed.number == 1
