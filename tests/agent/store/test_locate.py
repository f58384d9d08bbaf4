"""A campaign's folder and its database: moved, copied, shared and backed up."""

import os
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from pandas.testing import assert_frame_equal

from platewise import Campaign, PlatewiseError
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.database import PASSWORD_VARIABLE
from tests.bench import cli, conditions, edit, run_plate, sheet, start


@pytest.fixture(params=["own", "sqlite", "postgresql"])
def top(request, tmp_path):
    """The lines that put a campaign in each kind of database."""
    if request.param == "own":
        return ""
    if request.param == "sqlite":
        return shared(f"sqlite:///{tmp_path / 'lab.db'}")
    return shared(request.getfixturevalue("postgres_url"))


def shared(url):
    return f"name = 'suzuki'\ndatabase = '{url}'"


def test_a_folder_keeps_its_results_when_moved_or_copied(tmp_path, top):
    campaign = start(tmp_path / "first", top=top)
    run_plate(campaign)
    results = campaign.results()
    moved = (tmp_path / "first").rename(tmp_path / "änother name")
    copied = shutil.copytree(moved, tmp_path / "copy")
    for folder in (moved, copied):
        assert_frame_equal(Campaign.open(folder).results(), results)
    assert Campaign.open(moved).propose().number == 2


def test_a_backup_is_a_campaign_of_its_own_and_waits_for_no_lock(tmp_path, top):
    campaign = start(tmp_path / "a", top=top)
    run_plate(campaign)
    campaign.correct("A1", 55, note="reintegrated")
    (tmp_path / "a" / ".env").write_text("TOKEN=1", encoding="ascii")
    with Workspace.open(campaign.folder).locked():
        cli("backup", tmp_path / "a")
    (file,) = (tmp_path / "a" / "backups").iterdir()
    with zipfile.ZipFile(campaign.backup(tmp_path / "b.zip")) as archive:
        assert {"plates/plate-001.csv", "campaign.db", "campaign.toml"} <= set(archive.namelist())
        assert not [name for name in archive.namelist() if name.endswith((".env", ".zip"))]
    shutil.unpack_archive(file, tmp_path / "restored")
    restored = Campaign.open(tmp_path / "restored")
    assert_frame_equal(restored.results(details=True), campaign.results(details=True))
    assert restored.log() == campaign.log()
    restored.propose()
    assert len(campaign.plates()) == 1
    assert "replaces nothing" in cli("backup", tmp_path / "a", file, fails=True)


def test_backups_made_during_a_run_hold_whole_plates(tmp_path):
    campaign, stop = start(tmp_path / "a"), threading.Event()
    run_plate(campaign)

    def back_up():
        files = []
        while not files or not stop.wait(0.05):
            files.append(Campaign.open(tmp_path / "a").backup(tmp_path / f"{len(files)}.zip"))
        return files

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(back_up)
        try:
            for _ in range(3):
                run_plate(campaign)
        finally:
            stop.set()
    for file in running.result():
        shutil.unpack_archive(file, file.with_suffix(""))
        plates = Campaign.open(file.with_suffix("")).status().plates
        assert {(p.state, p.wells, p.measured) for p in plates} <= {
            ("complete", 8, 8),
            ("proposed", 8, 0),
        }


def test_two_computers_on_one_server_take_turns(tmp_path, postgres_url):
    start(tmp_path / "a", top=shared(postgres_url))
    folders = [tmp_path / "a", shutil.copytree(tmp_path / "a", tmp_path / "b")]
    with ThreadPoolExecutor(2) as pool:
        plates = list(pool.map(lambda folder: Campaign.open(folder).propose(), folders * 2))
    assert sorted(plate.number for plate in plates) == [1, 2, 3, 4]
    assert len(set().union(*map(conditions, plates))) == 32


def test_a_campaign_moves_to_a_server_with_its_results(tmp_path, postgres_url):
    campaign = start(tmp_path)
    run_plate(campaign)
    pending, results = campaign.propose(), campaign.results()
    edit(tmp_path, "", shared(postgres_url))
    assert_frame_equal(campaign.results(), results)
    assert campaign.ingest(sheet(pending)).completed == (2,)
    assert not (tmp_path / "campaign.db").exists()
    edit(tmp_path, "database =", "# database =")
    with pytest.raises(PlatewiseError, match="shared database"):
        campaign.propose()


def test_a_namesake_or_a_renamed_copy_cannot_write_to_a_shared_campaign(tmp_path):
    top = shared("sqlite:///../lab.db")
    start(tmp_path / "a", top=top).propose()
    with pytest.raises(PlatewiseError, match="already has a campaign called 'suzuki'"):
        start(tmp_path / "b", top=top)
    edit(tmp_path / "b", "suzuki", "heck")
    assert Campaign.open(tmp_path / "b").propose().number == 1
    edit(shutil.copytree(tmp_path / "a", tmp_path / "c"), "suzuki", "amide")
    assert "is the campaign 'suzuki'" in cli("propose", tmp_path / "c", fails=True)


def test_the_password_reaches_no_file_table_or_message(tmp_path, postgres_url, monkeypatch):
    password = os.environ[PASSWORD_VARIABLE]
    campaign = start(tmp_path, top=shared(postgres_url))
    run_plate(campaign)
    shutil.unpack_archive(campaign.backup(), tmp_path / "unzipped")
    said = cli("export", tmp_path, tmp_path / "out.csv") + cli("status", tmp_path, "--json")
    monkeypatch.setenv(PASSWORD_VARIABLE, password + "x")
    said += cli("status", tmp_path, fails=True)
    assert PASSWORD_VARIABLE in said
    assert password not in said
    assert not any(password.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1/lab",
        "postgresql://me:hunter2/x@127.0.0.1/lab",
        "postgresql://me:1/hunter2@127.0.0.1/lab",
        "postgresql://me:1?hunter2@127.0.0.1/lab",
        "postgresql://me@127.0.0.1/lab?password=hunter2",
        "mysql://me:hunter2@127.0.0.1/lab",
    ],
)
def test_a_password_in_the_campaign_file_is_refused_and_not_repeated(tmp_path, url):
    with pytest.raises(PlatewiseError, match="database: ") as caught:
        start(tmp_path, top=shared(url))
    assert "hunter2" not in str(caught.value)
