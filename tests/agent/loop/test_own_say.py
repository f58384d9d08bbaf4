"""Plates that a chemist designs or edits, and wells that they want run again."""

from collections import Counter

import pytest

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.plates import PlateState, Role, Well
from tests.bench import SMALL, cli, conditions, edit, run_plate, start

HEATED = SMALL.replace("100]", '100]\nunit = "°C"')
OWN = "well,ligand,base,temperature\nA1:B1,PMe3,DBU,60\nc02,pph3,K3PO4,73\n"


def repeats(plate):
    return Counter(well.reason for well in plate.wells if well.reason.startswith("Rerun"))


def test_a_designed_plate_gets_predictions_and_a_sample_list(tmp_path):
    campaign = start(tmp_path, HEATED)
    run_plate(campaign)
    (tmp_path / "own.csv").write_text(OWN)
    assert "one temperature per plate" in cli("propose", tmp_path, "--from", tmp_path / "own.csv")
    plate = campaign.plate(2)
    assert [well.name for well in plate.wells] == ["A1", "B1", "C2"]
    assert plate.wells[1].role is Role.REPLICATE
    assert plate.wells[2].condition == {"ligand": "PPh3", "base": "K3PO4", "temperature": 73}
    frame = plate.to_frame()
    expected = campaign.predict(frame[["ligand", "base", "temperature"]])["yield_predicted"]
    assert list(frame["yield_predicted"]) == pytest.approx(list(expected), rel=1e-3)
    assert plate.id in (tmp_path / "samples" / "samples-002.csv").read_text()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("c02", "B1", "B1 is also in row 2"),
        ("c02", "H12", "has no well H12"),
        ("c02", "here", "'here' is no well"),
        ("K3PO4", "K3P04", "row 3, column 'base'"),
        ("K3PO4", "NA", "well C2 is ruled out by forbid (item 1)"),
        ("well,", "no,", "has no column 'well'"),
    ],
)
def test_a_faulty_design_is_refused_and_nothing_is_stored(tmp_path, old, new, fault):
    campaign = start(tmp_path, f'{SMALL}\n[[forbid]]\nbase = "NA"')
    (tmp_path / "own.csv").write_text(OWN.replace(old, new))
    assert fault in cli("propose", tmp_path, "--from", tmp_path / "own.csv", fails=True)
    assert not campaign.plates()


def test_a_plate_edited_where_it_lies_is_replaced(tmp_path):
    campaign = start(tmp_path, top="plates = 1")
    first, file = campaign.propose(), tmp_path / "plates" / "plate-001.csv"
    first.to_frame().iloc[1:].to_csv(file, index=False)
    assert "Replaces plate 1" in cli("propose", tmp_path, "--from", file)
    assert campaign.plate(1).state is PlateState.CANCELLED
    assert campaign.plate(2).wells == first.wells[1:]


def test_an_edit_is_kept_though_the_plates_file_is_still_open(tmp_path, monkeypatch):
    def in_use(path, _):
        raise PermissionError(13, "The file is being used by another process", str(path))

    campaign = start(tmp_path)
    first, file = campaign.propose(), tmp_path / "plates" / "plate-001.csv"
    first.to_frame().iloc[1:].to_csv(file, index=False)
    with monkeypatch.context() as patch:
        patch.setattr(type(file), "rename", in_use)
        said = cli("propose", tmp_path, "--from", file, fails=True)
    assert "plate 2 is stored" in said and "could not be renamed" in said
    assert campaign.plate(2).wells == first.wells[1:]
    campaign.cancel(1)
    assert not file.exists()


def test_wells_without_names_take_the_free_places(tmp_path):
    condition = {"ligand": "PMe3", "base": "DBU", "temperature": 62.5}
    plate = start(tmp_path).propose_wells([Well("", condition, "Mine."), Well("A1", condition)])
    assert [(w.name, w.reason) for w in plate.wells][1] == ("A2", "Mine.")


def test_a_swap_changes_only_its_wells_and_keeps_the_rules(tmp_path):
    campaign = start(tmp_path, HEATED)
    run_plate(campaign)
    old = campaign.propose()
    new = campaign.swap(2, "A1:A2")
    assert new.wells[2:] == old.wells[2:]
    assert len(conditions(new) - conditions(old)) == 2
    assert len({well.condition["temperature"] for well in new.wells}) == 1
    cli("swap", tmp_path, "A3", "--plate", 3, "--to", "base=dbu")
    assert campaign.plate(4).wells[2].condition == {**old.wells[2].condition, "base": "DBU"}
    assert [plate.number for plate in campaign.state().open_plates] == [4]
    with pytest.raises(PlatewiseError, match="plate 1 has been run"):
        campaign.swap(1, "A1")


def test_a_rerun_is_on_the_next_plate_once_and_survives_a_cancel(tmp_path):
    campaign = start(tmp_path, HEATED)
    first = run_plate(campaign)
    for _ in range(2):
        assert "will repeat 4 wells" in cli("rerun", tmp_path, "A1:D1", "--plate", 1, "--times", 2)
    campaign.cancel(campaign.propose().number)
    plate = run_plate(campaign)
    assert repeats(plate) == {"Rerun of plate 1 A1.": 2, "Rerun of plate 1 B1.": 2}
    assert [well.condition for well in plate.wells].count(first.wells[0].condition) == 2
    assert not repeats(campaign.propose())


def test_a_rerun_at_another_temperature_waits_and_says_why(tmp_path):
    campaign = start(tmp_path, HEATED)
    run_plate(campaign), run_plate(campaign)
    campaign.rerun("A1", 1), campaign.rerun("A1:A2", 2), campaign.rerun("A2", 2, times=0)
    plate = run_plate(campaign)
    assert list(repeats(plate)) == ["Rerun of plate 1 A1."]
    assert 'plate 2 A1", which cannot hold together with one temperature' in plate.note
    assert list(repeats(campaign.propose())) == ["Rerun of plate 2 A1."]


def test_a_pin_that_is_dropped_says_why_once(tmp_path):
    campaign = start(tmp_path)
    run_plate(campaign)
    edit(tmp_path, "size = 8", 'size = 8\npinned = [{ condition = { base = "DBU" } }]')
    assert "plate.pinned (item 1), as plate 1 " in run_plate(campaign).note
    assert not campaign.propose().note
