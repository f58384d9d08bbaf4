"""Each kind of trouble ends in a retry or a clear state, and a person hears of it once."""

import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from platewise.web.service import webhooks
from platewise.web.service.access import Access
from platewise.web.service.app import create_app
from platewise.web.service.roster import Roster
from platewise.web.service.runner import Runner
from platewise.web.service.scheduler import scheduled
from platewise.web.service.served import Served
from platewise_agent.loop import stepping
from platewise_agent.store import database
from tests.unattended import BEARER, TOKEN, csv_for, drop, receiver, start, until, yields


def runner_of(campaign):
    return Runner(Served(campaign.folder), threading.Event())


def post_results(runner, data):
    client = TestClient(create_app({"c": runner.served}, Access(TOKEN)), "http://127.0.0.1")
    return client.post("/api/campaigns/c/plates/1/results", content=data, headers=BEARER)


@contextmanager
def full_disk(campaign, monkeypatch):
    """The kernel refuses to let any file of this process grow."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def locked_database(campaign, monkeypatch):
    with closing(sqlite3.connect(campaign.folder / "campaign.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


@pytest.mark.parametrize(
    ("trouble", "cause"), [(full_disk, "check the disk"), (locked_database, "database is locked")]
)
def test_a_store_that_cannot_be_written_loses_nothing(
    tmp_path, monkeypatch, webhook, trouble, cause
):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    campaign = start(tmp_path)
    runner = runner_of(campaign)
    runner.look()
    data = csv_for(campaign.plate(1))
    file = drop(campaign, "plate-001.csv", data)
    with trouble(campaign, monkeypatch):
        waits = [runner.look() - datetime.now(UTC) for _ in range(5)]
        refused = post_results(runner, data)
    assert runner.served.activity.state == "failing" and cause in runner.served.activity.detail
    assert waits[0] < waits[2] and waits[4] <= timedelta(minutes=1)
    assert refused.status_code == 503 and "Retry-After" in refused.headers
    assert file.exists() and not yields(campaign)
    runner.look()
    assert yields(campaign) == [11, 21, 31, 41] and runner.served.activity.state == "waiting"
    assert webhook.events() == [("ready", 1), ("failing", None), ("ready", 2)]


def test_a_database_server_that_is_away_is_waited_for(tmp_path, postgres_url, postgres_server):
    import psycopg

    campaign = start(tmp_path, f'name = "c"\ndatabase = "{postgres_url}"')
    runner, (server, name) = runner_of(campaign), postgres_url.rsplit("/", 1)
    with psycopg.connect(
        f"{server}/postgres", password=postgres_server[1], autocommit=True
    ) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        runner.look()
        assert runner.served.activity.state == "failing"
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    runner.look()
    assert [plate.state for plate in campaign.plates()] == ["submitted"]


def test_a_person_hears_of_each_thing_once_even_after_a_restart(tmp_path, webhook):
    campaign = start(tmp_path, 'plates = 1\n[lab]\napproval = true\n[schedule]\noverdue = "0s"')
    for act in (
        lambda: None,
        campaign.approve,
        lambda: drop(campaign, "plate-001 <!channel>.csv", b"nonsense"),
        lambda: drop(campaign, "plate-001.csv", csv_for(campaign.plate(1))),
    ):
        act()
        for _ in range(2):
            runner_of(campaign).look()
    assert webhook.events() == [
        ("approval", 1),
        ("overdue", 1),
        ("set_aside", None),
        ("finished", 1),
    ]
    assert "<" not in webhook.calls[2]["text"]
    shown = [card["body"][0]["inlines"][0]["text"] for card in webhook.cards]
    assert shown == [f"{call['campaign']}: {call['detail']}" for call in webhook.calls]


@pytest.mark.parametrize("status", [500, None], ids=["5xx", "timeout"])
def test_a_failing_webhook_is_tried_again(tmp_path, webhook, monkeypatch, caplog, status):
    monkeypatch.setattr(webhooks, "RETRY_SECONDS", 0)
    runner, webhook.status = runner_of(start(tmp_path)), status
    with monkeypatch.context() as patch:
        patch.setattr(webhooks, "TIMEOUT", 0.2)
        runner.look()
    assert runner.served.activity.state == "waiting" and not webhook.calls
    assert "PLATEWISE_WEBHOOK_URL" in caplog.text and "a-secret-path" not in caplog.text
    webhook.status = 200
    runner.look()
    assert webhook.events() == [("ready", 1)]


def test_no_campaign_is_held_up_by_another_or_by_its_notebook(tmp_path, elab, webhook, monkeypatch):
    quick, virtual = '[schedule]\nlook = "0.05s"\n', 'plates = 2\n[lab]\nkind = "virtual"\n'
    start(tmp_path / "buggy", quick)
    start(tmp_path / "mended", virtual + quick)
    start(tmp_path / "hung notebook", virtual + quick + elab.section())
    file = tmp_path / "mended" / "campaign.toml"
    text = file.read_bytes()
    file.write_bytes(b"[factors")
    elab.trouble = lambda method, path: "late"

    def step(work, real=stepping.step, **options):
        return 1 / 0 if work.spec.name == "buggy" else real(work, **options)

    monkeypatch.setattr(stepping, "step", step)
    campaigns = Roster(sorted(tmp_path.iterdir()))

    def states():
        return [served.activity.state for served in campaigns.values()]

    with receiver() as monitor:
        monkeypatch.setenv(webhooks.HEARTBEAT_VARIABLE, monitor.url)
        with scheduled(campaigns, heartbeat=0.3):
            until(lambda: states() == ["failing", "finished", "failing"] and elab.exchanges)
            assert not elab.entries and "not valid TOML" in campaigns["mended"].activity.detail
            file.write_bytes(text)
            campaigns["mended"].wake()
            elab.trouble = lambda method, path: None
            elab.ending.set()
            until(lambda: states()[2] == "finished" and ("failing", None) in webhook.events())
            until(lambda: monitor.calls and monitor.calls[-1]["campaigns"]["mended"] == "finished")
