"""The commands on a campaign, as a chemist and as a script use them."""

import json
import subprocess
import sys

import pytest

from platewise import __version__
from platewise_agent.tables import read_table
from tests.bench import SMALL, cli, run_plate, sheet, start


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "platewise", *arguments]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return {line.split("|")[-1].strip() for line in log.splitlines()}


def test_help_and_status_leave_the_heavy_libraries_alone(tmp_path):
    run_plate(start(tmp_path))
    heavy = {"torch", "pandas", "scipy", "alembic"}
    assert not imported_by("--help") & {*heavy, "sqlalchemy", "numpy", "rdkit"}
    assert imported_by("status", tmp_path) & {*heavy, "sqlalchemy"} == {"sqlalchemy"}


def test_the_version():
    assert cli("--version") == f"platewise {__version__}\n"


def test_looking_and_mistakes_store_nothing(tmp_path):
    start(tmp_path)
    assert "45 allowed conditions" in cli("check", tmp_path)
    assert "platewise propose" in cli("status", tmp_path)
    assert "Nothing has happened" in cli("history", tmp_path)
    assert "missing.csv" in cli("ingest", tmp_path, tmp_path / "missing.csv", fails=True)
    assert "has no campaign.toml" in cli("status", tmp_path / "elsewhere", fails=True)
    assert "is a file" in cli("status", tmp_path / "campaign.toml", fails=True)
    assert [file.name for file in tmp_path.iterdir()] == ["campaign.toml"]


def test_every_report_is_json_on_request(tmp_path):
    campaign = start(tmp_path)

    def ask(command, *more):
        return json.loads(cli(command, tmp_path, *more, "--json"), parse_constant=pytest.fail)

    assert ask("check")["size"] == 45
    assert ask("propose")["wells"][0]["yield_predicted"] is None
    sheet(campaign.plate(1)).to_csv(tmp_path / "in.csv", index=False)
    assert ask("ingest", tmp_path / "in.csv")["completed"] == [1]
    assert ask("status")["best"][0]["mean"] == {"yield": 31.25}
    assert "plate 2" in ask("run")["waiting"]
    assert ask("history", "A1", "--plate", 1)[0]["source"] == "in.csv"


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json"])
def test_an_export_has_the_current_results_and_reads_back_as_no_change(tmp_path, suffix):
    campaign, out = start(tmp_path), tmp_path / f"out{suffix}"
    run_plate(campaign, [None, "<5", *range(20, 26)])
    campaign.correct("A3", 77)
    campaign.propose()
    cli("export", tmp_path, out)
    table = read_table(out)
    assert table.column(table.require("yield"))[:4] == ("", "5", "77", "21")
    assert {"None", "NA", "0012"} <= set(table.column(table.require("base")))
    assert not campaign.ingest(out).changed


def test_names_are_shown_as_they_are_written(tmp_path):
    run_plate(start(tmp_path, SMALL.replace("DBU", "[/bold] :cat:"), "name = '[red]x'"))
    shown = cli("status", tmp_path, "--best", 8)
    assert "[/bold] :cat:" in shown
    assert "[red]x" in shown


def test_the_heat_map_tells_a_zero_from_a_failure_and_a_pending_well(tmp_path):
    run_plate(start(tmp_path), [0, None, "<5", 98.4])
    lines = cli("status", tmp_path, "--plate", 1).splitlines()
    assert lines[2].split()[:6] == ["A", "0", "x", "<5", "98", "."]


def test_a_plate_can_be_decided_about_from_the_command_line(tmp_path):
    campaign = start(tmp_path)
    plate = campaign.propose()
    assert "Plate 1 is approved" in cli("approve", tmp_path)
    campaign.ingest(sheet(plate, [30, 40]))
    assert "is now 45, and was 40" in cli("correct", tmp_path, "A2", "45")
    assert "is now -2" in cli("correct", tmp_path, "A1", "-2", "--plate", 1)
    for command in ("close", "reject", "accept"):
        cli(command, tmp_path, "--plate", 1, "--note", f"my {command}")
    history = cli("history", tmp_path)
    assert all(text in history for text in ("40 -> 45", "my close", "my reject", "my accept"))


def test_an_export_replaces_neither_raw_data_nor_a_plates_file(tmp_path):
    campaign, raw = start(tmp_path), tmp_path / "uplc.csv"
    sheet(campaign.propose()).to_csv(raw, index=False)
    campaign.ingest(raw)
    unread = tmp_path / "results" / "plate-002.csv"
    unread.parent.mkdir(exist_ok=True)
    unread.write_bytes(b"well,yield\nA1,50\n")
    for file in (raw, unread, tmp_path / "plates" / "plate-001.csv"):
        before = file.read_bytes()
        assert "another name" in cli("export", tmp_path, file, fails=True)
        assert file.read_bytes() == before
