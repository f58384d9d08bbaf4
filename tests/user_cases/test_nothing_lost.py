"""No command replaces somebody's work, and nothing stored is trusted blindly."""

import errno
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

from platewise import Campaign
from platewise.cli import app
from platewise_agent.store.database import Database, StoreError
from tests.agent.loop.test_changes import RECIPE
from tests.bench import SMALL, cli, edit, learnt, run_plate, sheet, start

WRITERS = [
    "export C {}.csv",
    "export C {}.xlsx",
    "export C {}.json",
    "export C {}.eln",
    "export C {}.txt",
    "export C {}.pb.gz --author A --email a@example.org",
    "worklist C --plate 1 --out {}.html",
    "report C --out {}.html",
    "check C --matrix {}.csv",
    "model qubo C --out {}.json",
    "model predict M T --out {}.csv",
    "model search M --out {}.csv",
    "replay T --plates 1 --plate-size 2 --out {}.csv",
    "ord O --out {}.csv",
    "reactivity CN C=CC=O --out {}.csv",
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    run_plate(start(root / "C", RECIPE))
    paths = {"C": root / "C", "T": root / "t.csv", "M": root / "M", "O": root / "o.pb"}
    cli("export", paths["C"], paths["T"])
    cli("export", paths["C"], paths["O"], "--author", "A", "--email", "a@example.org")
    cli("model", "fit", paths["T"], "--out", paths["M"], "--model", "qubo-ml")
    return paths


def command_writing(made, line, folder):
    words = [made.get(word, word) for word in line.split()]
    at = next(i for i, word in enumerate(words) if "{}" in str(word))
    file = words[at] = folder / words[at].format("Plate 1 é")
    return words, file


@pytest.mark.parametrize("line", WRITERS)
def test_each_command_keeps_a_file_of_somebody_elses(made, tmp_path, line):
    words, file = command_writing(made, line, tmp_path)
    file.write_bytes(b"A1,45")
    assert "--force" in cli(*words, fails=True)
    assert file.read_bytes() == b"A1,45"
    cli(*words, "--force")
    assert file.read_bytes() != b"A1,45"


TURNS = st.sampled_from(["run", "run", "force", "type", "append", "empty", "delete"])
QUICK = [line for line in WRITERS if line.startswith(("export", "worklist", "ord"))]


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(QUICK), TURNS), min_size=3, max_size=6), st.data())
def test_no_command_replaces_a_file_that_it_did_not_write(made, tmp_path_factory, turns, data):
    folder, theirs = tmp_path_factory.mktemp("out"), {}
    for line, turn in turns:
        words, file = command_writing(made, line, folder)
        if turn in ("type", "append", "empty"):
            typed = b"" if turn == "empty" else data.draw(st.binary(min_size=1, max_size=9))
            start = file.read_bytes() if turn == "append" and file.exists() else b""
            file.write_bytes(theirs.setdefault(file, start + typed))
        elif turn != "run":
            theirs.pop(file, None)
            file.unlink(missing_ok=True) if turn == "delete" else cli(*words, "--force")
        cli(*words, fails=file in theirs)
        assert {path: path.read_bytes() for path in theirs} == theirs


def test_every_command_with_an_output_can_be_forced_and_so_is_guarded():
    groups = typer.main.get_command(app).commands
    commands = {**groups, **{f"model {n}": one for n, one in groups["model"].commands.items()}}
    for name, command in commands.items():
        options = {parameter.name for parameter in command.params}
        assert "out" not in options or "force" in options or name == "backup", name


def test_our_own_file_is_replaced_and_the_campaigns_never_are(tmp_path):
    run_plate(campaign := start(tmp_path))
    cli("export", tmp_path, tmp_path / "all.csv")
    campaign.correct("A1", 99)
    cli("export", tmp_path, tmp_path / "all.csv")
    assert "99" in (tmp_path / "all.csv").read_text("utf-8")
    plate = tmp_path / "plates" / "plate-001.csv"
    assert "own files" in cli("export", tmp_path, plate, "--force", fails=True)


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made["C"], tmp_path / "c")


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "campaign.db")) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize("fate", ["emptied", "deleted", "older", "another's"])
def test_a_database_that_does_not_belong_is_refused_naming_the_backups(folder, tmp_path, fate):
    backup, database = Campaign.open(folder).backup(), folder / "campaign.db"
    if fate == "older":
        Campaign.open(folder).propose()
        zipfile.ZipFile(backup).extract("campaign.db", folder)
    elif fate == "another's":
        run_plate(start(tmp_path / "other", RECIPE))
        shutil.copy(tmp_path / "other" / "campaign.db", database)
    else:
        database.write_bytes(b"") if fate == "emptied" else database.unlink()
    for command in ("status", "propose", "backup"):
        assert backup.name in cli(command, folder, fails=True)


def restored(folder, tmp_path):
    said = cli("backup", folder, tmp_path / "b.zip")
    shutil.unpack_archive(tmp_path / "b.zip", copy := tmp_path / "far" / "away")
    return copy, said


def test_a_backup_holds_the_campaigns_own_files_and_no_others(folder, tmp_path):
    (tmp_path / "secret.csv").write_text("key", "ascii")
    (folder / "plates" / "link.csv").symlink_to(tmp_path / "secret.csv")
    for name in ("id_rsa", "robot.key", "prod.env", ".env", "token.txt", "plates/server.pem"):
        (folder / name).write_text("key", "ascii")
    copy, said = restored(folder, tmp_path)
    names = {file.name for file in copy.rglob("*.*")} | {file.name for file in copy.glob("id*")}
    assert names == {"campaign.toml", "campaign.db", "plate-001.csv", "samples-001.csv"}
    assert "token.txt" in said


def test_a_backup_brings_in_a_reagent_list_from_outside(tmp_path):
    (tmp_path / "bases.csv").write_text("name\nDBU\nEt3N\n", "ascii")
    text = SMALL.replace(
        'labels = ["DBU", "K3PO4", "None", "0012", "NA"]', "substances = '../bases.csv'"
    )
    run_plate(campaign := start(tmp_path / "c", text))
    assert Campaign.open(restored(tmp_path / "c", tmp_path)[0]).results().equals(campaign.results())


@pytest.mark.parametrize("typo", ["[plate", "[plaet]"])
def test_backup_and_export_work_despite_a_typo(folder, tmp_path, typo):
    values = learnt(Campaign.open(folder))
    edit(folder, "[plate]", typo)
    assert "Wrote 4 wells" in cli("export", folder, tmp_path / "out.csv")
    copy, said = restored(folder, tmp_path)
    assert "once this is mended" in said
    edit(copy, typo, "[plate]")
    assert learnt(Campaign.open(copy)) == values


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE wells SET condition = '{\"ba' WHERE id = 2",
        "UPDATE results SET outcome = 'measurd' WHERE id = 2",
        "UPDATE results SET value = 'x' WHERE id = 2",
        "UPDATE specs SET body = '{}'",
        "UPDATE sources SET at = 'noon'",
        "DELETE FROM wells WHERE id = 2",
        None,
    ],
)
def test_a_damaged_database_is_named_and_makes_no_sound_backup(folder, damage):
    if damage:
        sql(folder, damage)
        assert "damaged" in cli("status", folder, fails=True)
    else:
        data = (folder / "campaign.db").read_bytes()
        (folder / "campaign.db").write_bytes(data[:-8192] + b"\xff" * 8192)
    assert "no sound backup" in cli("backup", folder, fails=True)
    assert [file.stem[-8:] for file in (folder / "backups").iterdir()] == ["-damaged"]


def test_nothing_of_a_cancelled_plate_keeps_a_live_name(folder, tmp_path):
    (tmp_path / "outbox").mkdir()
    edit(folder, "[plate]", "[lab]\noutbox = '../outbox'\n[plate]")
    campaign = Campaign.open(folder)
    campaign.approve(campaign.propose().number)
    campaign.step()
    for more in ([], ["--out", tmp_path / "run.html"]):
        cli("worklist", folder, "--plate", 2, *more)
    assert len(list((tmp_path / "outbox").iterdir())) == 1
    cli("cancel", folder, "--plate", 2)
    assert not list((tmp_path / "outbox").iterdir())
    names = [file.name for file in (*folder.glob("[pws]*/*002*"), *tmp_path.glob("*run.html"))]
    assert len(names) == 5 and all(name.startswith("cancelled-") for name in names)


@pytest.mark.parametrize("line", ["export C new/out.xlsx", "backup C new/b.zip", "init new"])
@pytest.mark.parametrize("where", ["os.fsync", "zipfile.ZipFile.close"])
def test_a_full_disk_is_a_message_and_leaves_nothing(folder, tmp_path, monkeypatch, line, where):
    def full(*_):
        monkeypatch.undo()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("os.fsync" if line == "init new" else where, full)
    command, *paths = line.split()
    said = cli(command, *(folder if x == "C" else tmp_path / x for x in paths), fails=True)
    assert "No space left" in said
    assert not list(tmp_path.glob("new/*"))
    assert command != "init" or not (tmp_path / "new").exists()


def test_advice_is_given_where_it_cannot_be_kept(folder, monkeypatch):
    edit(folder, "", "seed = 5")
    transaction = Database.transaction

    def read_only(self, write=False, migrating=False):
        if write:
            raise StoreError("attempt to write a readonly database")
        return transaction(self)

    monkeypatch.setattr(Database, "transaction", read_only)
    assert Campaign.open(folder).outlook().advice


def test_half_a_character_in_a_note_is_stored_as_a_mark(folder):
    campaign = Campaign.open(folder)
    campaign.correct("A1", 5, note="bad \ud83d")
    assert campaign.log(1, "A1")[-1].note == "bad ?"


def test_undoing_a_file_restores_what_it_replaced_and_reopens_its_plate(folder, tmp_path):
    campaign = Campaign.open(folder)
    before, plate = learnt(campaign), campaign.propose()
    sheet(plate, [51, 52, 53, 54]).to_csv(file := tmp_path / "wrong.csv", index=False)
    campaign.ingest(file, plate=2)
    campaign.ingest(sheet(plate, [61, 62]), plate=2, correct=True)
    campaign.undo()
    assert learnt(campaign) == [*before, 51, 52, 53, 54]
    assert "Took back 4 results" in cli("undo", folder, "wrong.csv")
    assert (learnt(campaign), campaign.plate(2).state) == (before, "proposed")
    assert [saved.undone for saved in campaign.files()] == [False, True, True]
    assert [entry.action for entry in campaign.log(2, "A4")] == ["undone"]
    assert campaign.ingest(file).completed == (2,)


def test_undoing_an_import_removes_its_experiments(tmp_path):
    campaign = start(tmp_path)
    (tmp_path / "old.csv").write_text("ligand,base,temperature,yield\nPMe3,DBU,60,5\n", "ascii")
    for _ in range(2):
        assert campaign.ingest(tmp_path / "old.csv").imported == 1
        campaign.undo("old.csv")
        assert campaign.results().empty
