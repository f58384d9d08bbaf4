import time
from pathlib import Path

import pytest

from platewise import Campaign, PlatewiseError
from platewise_adapters.labs import folder
from platewise_agent.intake import inbox, sample_name
from platewise_agent.tables import table_bytes
from tests.unattended import csv_for, drop, start, yields


@pytest.fixture
def campaign(tmp_path):
    campaign = start(tmp_path)
    campaign.step()
    return campaign


def aside(campaign):
    return {file.name: reason for file, reason in campaign.lab.inbox.aside().items()}


def by_sample(plate):
    rows = [f"{sample_name(plate, well.name)},{50 + n}\n" for n, well in enumerate(plate.wells)]
    return ("sample,yield\n" + "".join(rows)).encode()


def test_files_named_after_a_plate_complete_it_in_parts(campaign):
    header, *rows = csv_for(campaign.plate(1)).splitlines(keepends=True)
    drop(campaign, "plate-001 morning.csv", b"".join([header, *rows[:3]]))
    assert "1 of its 4 wells" in campaign.step().waiting
    drop(campaign, "Plate 1 evening.CSV", header + rows[3])
    done = campaign.step()
    assert (done.completed.number, done.submitted.number) == (1, 2)
    assert yields(campaign) == [11, 21, 31, 41]


def test_a_file_of_any_name_is_known_by_its_samples(campaign):
    drop(campaign, "export 0417.csv", by_sample(campaign.plate(1)))
    assert campaign.step().completed.number == 1


@pytest.mark.parametrize("kind", [".csv", ".xlsx"])
def test_no_part_of_a_file_that_is_being_written_is_misread(tmp_path, kind):
    campaign = start(tmp_path, '[lab]\nsettle = "0s"')
    campaign.step()
    values = [75.5, 100, 12, 85]
    whole = table_bytes(campaign.plate(1).to_frame()[["well"]].assign(**{"yield": values}), kind)
    for size in range(0, len(whole) - 2, 1 if kind == ".csv" else 500):
        drop(campaign, f"plate-001{kind}", whole[:size], age=0)
        campaign.step()
        assert yields(campaign) == values[: len(yields(campaign))]
    assert not aside(campaign)
    drop(campaign, f"plate-001{kind}", whole, age=0)
    campaign.step()
    assert yields(campaign) == values


@pytest.mark.parametrize("age", [0, -3600])
def test_a_new_file_is_read_only_if_it_stays_the_same(campaign, monkeypatch, age):
    plate, clock = campaign.plate(1), [0.0]
    file = drop(campaign, "plate-001.csv", csv_for(plate, [7]), age)
    writes = [csv_for(plate, [75])]

    def sleep(seconds):
        clock[0] += seconds + 1e-6
        if writes:
            file.write_bytes(writes.pop())

    monkeypatch.setattr(inbox.time, "sleep", sleep)
    monkeypatch.setattr(inbox.time, "monotonic", lambda: clock[0])
    campaign.step()
    assert yields(campaign) == []
    campaign.step()
    assert yields(campaign) == [75]


def test_a_wrong_clock_on_this_computer_makes_no_file_look_old(tmp_path, monkeypatch):
    campaign = start(tmp_path, '[lab]\nsettle = "10m"')
    campaign.step()
    drop(campaign, "plate-001.csv", csv_for(campaign.plate(1)), age=0)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 7200)
    assert "is still being written" in campaign.step().waiting


def test_temporary_and_open_files_are_left_alone(campaign):
    data = csv_for(campaign.plate(1))
    for name in ("plate-001.csv.part", ".plate-001.csv", "~$plate-001.csv", "plate-001.csv"):
        drop(campaign, name, data)
    assert "is open in a spreadsheet" in campaign.step().waiting
    assert not yields(campaign) and not aside(campaign)
    (campaign.folder / "results" / "~$plate-001.csv").unlink()
    assert campaign.step().completed


def test_a_locked_file_is_read_once_it_is_free(campaign, monkeypatch):
    file = drop(campaign, "plate-001.csv", csv_for(campaign.plate(1)))

    def as_on_windows(path, *arguments, opening=Path.open, **options):
        if path == file:
            raise PermissionError(13, "Permission denied", str(path))
        return opening(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", as_on_windows)
        assert "plate-001.csv cannot be read (Permission denied)" in campaign.step().waiting
    assert campaign.step().completed and not aside(campaign)


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("plate-001.csv", b"well,yield\nA1,12\nA2,7.2.1\n", "row 3"),
        ("plate-001.csv", b"well,yield\nH12,12\n", "H12 is not a filled well"),
        ("plate-001.csv", b"well,yield\nA1,\nA2,\n", "no result"),
        ("plate-001.csv", b"well,yield\nA1,12\nA2,7", "seems cut off"),
        ("plate-001.csv", b"", "is empty"),
        ("plate-001.xlsx", b"PK\x03\x04 and no more", "plate-001.xlsx"),
        ("plate-001.xls", b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        ("plate-002.csv", b"well,yield\nA1,12\n", "plate 2 does not exist yet"),
        ("results.csv", b"well,yield\nA1,12\n", "names no plate"),
        ("plate-001.csv", b"sample,yield\nbcdfgh-P001-A01,12\n", "another campaign"),
    ],
)
def test_a_bad_file_is_set_aside_with_the_reason(campaign, name, data, reason):
    file = drop(campaign, name, data)
    assert reason in campaign.step().waiting
    assert not file.exists() and not yields(campaign)
    assert (file.parent / "set-aside" / name).read_bytes() == data
    assert reason in (file.parent / "set-aside" / f"{name}.reason.txt").read_text("utf-8")
    assert reason in " ".join(Campaign.open(campaign.folder).status().notes)
    assert campaign.log()[-1].action == "set aside"
    drop(campaign, "plate-001.csv", csv_for(campaign.plate(1)))
    assert campaign.step().completed


@pytest.mark.parametrize(
    ("header", "cells", "last"),
    [
        ("yield", ["11", "21", "31", "7"], None),
        ("yield", ["1", "2", "3", "10"], None),
        ("yield", ["11.5", "21.0", "31.5", "75"], None),
        ("yield", ["0.25", "21.00", "31.50", "0.7"], None),
        ("yield", ["11", "21", "31", ""], None),
        ("yield,injection", ["11,1", "21,2", "31,3", "7"], None),
        ("yield", ["11", "21", "31", "75"], 75),
        ("yield", ["11.5", "100.0", "31.5", "7.5"], 7.5),
        ("yield", ["11%", "21%", "31%", "7%"], 7),
        ("yield,injection", ["11,1", "21,2", "31,3", "7,4"], 7),
    ],
)
def test_a_last_line_without_an_end_is_read_only_if_its_result_is_whole(
    campaign, header, cells, last
):
    rows = [f"{w.name},{cell}" for w, cell in zip(campaign.plate(1).wells, cells, strict=True)]
    drop(campaign, "plate-001.csv", "\n".join([f"well,{header}", *rows]).encode())
    campaign.step()
    assert yields(campaign)[3:] == ([last] if last else [])
    assert ("may be cut off" in aside(campaign).get("plate-001.csv", "")) == (last is None)


def test_a_second_bad_file_of_one_name_replaces_none(campaign):
    for data in (b"first", b"second"):
        drop(campaign, "plate-001.csv", data)
        campaign.step()
    assert sorted(file.read_bytes() for file in campaign.lab.inbox.aside()) == [b"first", b"second"]


def test_a_changed_value_and_a_copy_of_another_plate_are_not_taken(campaign):
    data = csv_for(campaign.plate(1))
    drop(campaign, "plate-001.csv", data)
    campaign.step()
    drop(campaign, "plate-001.csv", csv_for(campaign.plate(1), [99]))
    drop(campaign, "plate-002.csv", data)
    Campaign.open(campaign.folder).step()
    assert "--correct" in aside(campaign)["plate-001.csv"]
    assert "copy of the file for plate 1" in aside(campaign)["plate-002.csv"]
    assert yields(campaign) == [11, 21, 31, 41]


def test_a_corrected_result_outlives_the_file_that_is_still_there(campaign):
    drop(campaign, "plate-001.csv", csv_for(campaign.plate(1)))
    campaign.step()
    campaign.correct(campaign.plate(1).wells[0].name, 50, plate=1)
    Campaign.open(campaign.folder).step()
    assert yields(campaign)[0] == 50 and not aside(campaign)


def test_each_step_reports_one_completed_plate(campaign):
    for plate in (campaign.propose(), campaign.plate(1)):
        drop(campaign, f"plate-{plate.number:03}.csv", csv_for(plate))
    assert [step.completed.number for step in campaign.run(2)] == [1, 2]
    assert len(campaign.plates()) == 2


def test_in_a_shared_folder_only_files_with_our_ids_are_touched(tmp_path):
    campaign = start(tmp_path, "[lab]\nshared = true")
    campaign.step()
    theirs = drop(campaign, "plate-001.csv", csv_for(campaign.plate(1)))
    drop(campaign, "run 7.csv", by_sample(campaign.plate(1)))
    campaign.step()
    assert yields(campaign) == [50, 51, 52, 53] and theirs.exists()


def test_the_campaigns_own_files_cannot_be_watched(tmp_path):
    with pytest.raises(PlatewiseError, match=r"lab\.results"):
        start(tmp_path, '[lab]\nresults = "."')


@pytest.mark.parametrize("writes_before_crash", [0, 1, 2])
def test_the_outbox_gets_an_approved_plate_once(tmp_path, monkeypatch, writes_before_crash):
    campaign, outbox = start(tmp_path, '[lab]\noutbox = "robot"'), tmp_path / "robot"
    outbox.mkdir()
    assert "approval" in campaign.step().waiting and not any(outbox.iterdir())
    plate, left = campaign.approve(), [writes_before_crash]

    def write_or_crash(path, data, write=folder.write_atomically):
        if left[0]:
            write(path, data)
            left[0] -= 1
        if not left[0]:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder, "write_atomically", write_or_crash)
        campaign.step()
    campaign.step()
    assert [file.name for file in outbox.iterdir()] == [f"{plate.id}.csv"]
    (outbox / f"{plate.id}.csv").unlink()
    Campaign.open(tmp_path).lab.submit(plate)
    assert not any(outbox.iterdir())
