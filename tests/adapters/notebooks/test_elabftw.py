import time

import pytest
from typer.testing import CliRunner

from platewise import Campaign, PlatewiseError
from platewise.cli import app
from platewise_agent.loop import writeup
from platewise_agent.spec.notebook import KEY_VARIABLE
from tests.adapters.notebooks.fake_elabftw import JSON, KEY, check_exchange, running
from tests.unattended import csv_for, start, yields


@pytest.fixture
def campaign(tmp_path, elab):
    campaign = start(tmp_path, elab.section())
    campaign.step()
    return campaign


def sync(campaign):
    return Campaign.open(campaign.folder).write_up()


def test_the_specification_can_fail_an_exchange(shared_file):
    from jsonschema import ValidationError

    shared_file("specs/elabftw")
    check_exchange("POST", "/experiments", {}, JSON, {"title": "x"}, 201, 1)
    for wrong in (
        ("POST", "/experiments", {}, JSON, {"titel": "x"}, 201, 1),
        ("POST", "/experiments", {}, JSON, {"content_type": 7}, 201, 1),
        ("POST", "/experiments", {}, JSON, {"title": "x"}, 200, {}),
        ("GET", "/experiments", {"search": "x"}, "", {}, 200, []),
        ("GET", "/experiments/1/uploads", {}, "", {}, 200, [{"id": "1"}]),
    ):
        with pytest.raises((AssertionError, KeyError, ValidationError)):
            check_exchange(*wrong)


def test_an_entry_follows_its_plate_and_keeps_a_chemists_notes(campaign, elab):
    plate = campaign.plate(1)
    assert sync(campaign).written == [1]
    entry = elab.entry(plate.id)
    assert "is submitted" in entry["body"] and "<b>" not in entry["body"]
    entry["body"] = f"<p>New bottle of DBU.</p>{entry['body']}<p>A3 went black.</p>"
    elab.attach(entry, "uplc.csv", csv_for(plate, [72.5, "<5", "failed", 8]))
    done = sync(campaign)
    assert (done.recorded, done.written) == ([1], [1])
    assert yields(campaign) == [72.5, 5, 8]
    assert entry["body"].startswith("<p>New bottle of DBU.</p><p>Start")
    assert entry["body"].endswith(".</p><p>A3 went black.</p>")
    assert entry["body"].count("<td>72.5</td>") == entry["body"].count("<td>&lt;5</td>") == 1
    campaign.correct(plate.wells[0].name, 27.5)
    sync(campaign)
    assert "27.5 (corrected)" in entry["body"] and "72.5" not in entry["body"]
    before = len(elab.exchanges)
    assert not sync(campaign).written
    assert [exchange[0] for exchange in elab.exchanges[before:]] == ["GET"]
    assert [one["real_name"] for one, _ in entry["files"]] == [f"{plate.id}-plan.csv", "uplc.csv"]
    assert not entry["said"]


def test_notes_survive_a_deleted_fence(campaign, elab):
    sync(campaign)
    entry = elab.entry(campaign.plate(1).id)
    entry["body"] = entry["body"].rpartition("<p>End of")[0] + "<p>Mine.</p>"
    for value in (10, 20):
        campaign.correct(campaign.plate(1).wells[0].name, value)
        sync(campaign)
    assert "<p>Mine.</p>" in entry["body"] and entry["body"].count("Start of") == 2


@pytest.mark.parametrize("version", ["5.2", "5.6"])
@pytest.mark.parametrize("failures", [0, 1, 2])
def test_a_teams_template_is_kept_with_our_title_and_category(tmp_path, elab, version, failures):
    elab.version, statuses = version, [500] * failures
    elab.trouble = lambda method, path: statuses.pop() if method == "PATCH" and statuses else None
    campaign = start(tmp_path, elab.section("template = 4\ncategory = 2"))
    assert CliRunner().invoke(app, ["run", str(tmp_path)]).exit_code == 0
    sync(campaign)
    entry = elab.entry(campaign.plate(1).id)
    assert entry["body"].startswith("<p>From the template</p>") and entry["category"] == 2
    entry.update(title="Mine", category=3)
    campaign.correct(campaign.plate(1).wells[0].name, 10)
    assert sync(campaign).written == [1] and len(elab.entries) == 1
    assert (entry["title"], entry["category"]) == ("Mine", 3)


def test_the_plan_filled_in_is_read_and_a_bad_file_gets_one_comment(campaign, elab):
    sync(campaign)
    plate, entry = campaign.plate(1), elab.entry(campaign.plate(1).id)
    elab.attach(entry, "photo.png", b"\x89PNG")
    elab.attach(entry, "bad.csv", b"well,yield\nH12,5\n")
    filled = plate.to_frame().assign(**{"yield": [5, 6, 7, 8]}).to_csv(index=False)
    elab.attach(entry, f"{plate.id}-plan.csv", filled.encode())
    assert len(sync(campaign).refused) == 1 and not sync(campaign).refused
    (said,) = entry["said"]
    assert "bad.csv" in said["comment"] and "H12" in said["comment"]
    assert yields(campaign) == [5, 6, 7, 8]


@pytest.mark.parametrize("status", [500, 502, 429])
@pytest.mark.parametrize("failing", range(7))
def test_a_failure_of_any_request_is_made_good(campaign, elab, monkeypatch, status, failing):
    monkeypatch.setattr(writeup, "TIMEOUTS_IN_DOUBT", 0)
    calls = iter(range(100))
    elab.trouble = lambda method, path: status if next(calls) == failing else None
    done = sync(campaign)
    assert done.down and str(status) in done.problems[0]
    assert not sync(campaign).problems
    entry = elab.entry(campaign.plate(1).id)
    assert entry["body"].count("Start of") == len(entry["files"]) == 1


def test_an_entry_whose_creation_timed_out_is_found_again(tmp_path, elab):
    campaign = start(tmp_path, elab.section('timeout = "0.5s"'))
    plate = campaign.propose()
    elab.trouble = lambda method, path: "late" if method == "POST" else None
    assert "cannot be reached" in sync(campaign).problems[0]
    elab.trouble = lambda method, path: None
    start(tmp_path, elab.section())
    assert not sync(campaign).problems
    assert "is proposed" in elab.entry(plate.id)["body"]


def test_a_creation_in_doubt_is_not_repeated_until_it_cannot_happen(campaign, elab, monkeypatch):
    elab.trouble = lambda method, path: 504 if method == "POST" else None
    sync(campaign)
    elab.trouble = lambda method, path: None
    assert "may yet appear" in sync(campaign).problems[0] and not elab.entries
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 91)
    assert sync(campaign).written == [1]


def test_an_archived_entry_holds_up_no_other(campaign, elab):
    sync(campaign)
    elab.entry(campaign.plate(1).id)["state"] = 2
    campaign.close(1)
    second = campaign.propose()
    done = sync(campaign)
    assert "plate 1" in done.problems[0] and not done.down
    assert done.written == [2] and len(elab.entries) == 2 and elab.entry(second.id)


def test_a_notebook_that_is_down_delays_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with running() as elab:
        campaign = start(tmp_path, '[lab]\nkind = "virtual"\n' + elab.section())
        elab.trouble = lambda method, path: 503
        result = CliRunner().invoke(app, ["run", str(tmp_path), "--plates", "2"])
        assert result.exit_code == 0 and "The notebook is behind" in result.stderr
        assert len(yields(campaign)) == 8
        assert CliRunner().invoke(app, ["notebook", str(tmp_path)]).exit_code == 1
        elab.trouble = lambda method, path: None
        assert "up to date" in CliRunner().invoke(app, ["notebook", str(tmp_path)]).stdout
        assert ["(simulated)" in entry["title"] for entry in elab.entries.values()] == [True] * 2


@pytest.mark.parametrize("key", ["", "a-wrong-secret", "a-wrong\nsecret"])
def test_a_bad_key_is_named_but_never_repeated(campaign, monkeypatch, key):
    monkeypatch.setenv(KEY_VARIABLE, key)
    (problem,) = sync(campaign).problems
    assert KEY_VARIABLE in problem and "secret" not in problem


@pytest.mark.parametrize(
    "line",
    [
        'url = "https://me:secret@eln.test"',
        'url = "https://eln.test?key=secret"',
        'url = "http://secret.test"',
        'url = "https://eln.test"\nkey = "secret"',
        'url = "https://eln.test"\nkey_variable = "secret"',
        'url = "https://eln.test"\nkey_variable = "PLATEWISE_TOKEN"',
    ],
)
def test_a_section_that_would_leak_a_secret_is_refused(tmp_path, line):
    with pytest.raises(PlatewiseError, match="notebook") as refusal:
        start(tmp_path / "c", f'[notebook]\nkind = "elabftw"\n{line}')
    assert "secret" not in str(refusal.value).replace(str(tmp_path), "")
