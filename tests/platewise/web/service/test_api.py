import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from platewise.web.service import served
from platewise.web.service.access import Access
from platewise.web.service.app import create_app
from platewise.web.service.roster import Roster
from platewise_agent.loop.workspace import Workspace
from platewise_agent.tables import read_bytes, table_bytes
from tests.bench import cli
from tests.unattended import BEARER, TOKEN, csv_for, start, until, yields

PLATE = "/a/plates/1"


@pytest.fixture
def campaign(tmp_path):
    campaign = start(tmp_path / "a", "[lab]\napproval = true")
    campaign.step()
    return campaign


@pytest.fixture
def api(campaign, tmp_path):
    start(tmp_path / "b").step()
    app = create_app(Roster([tmp_path / "a", tmp_path / "b"]), Access(TOKEN))
    with TestClient(app, "http://127.0.0.1/api/campaigns", headers=BEARER) as client:
        yield client


def test_a_robot_fetches_approves_and_answers_and_may_repeat_each(api, campaign):
    assert [plate["number"] for plate in api.get("/a/plates?state=proposed").json()] == [1]
    plate = api.get(PLATE).json()
    assert not plate["may_run"]
    assert plate["wells"][0]["condition"] == campaign.plate(1).wells[0].condition
    assert (
        api.get(f"{PLATE}/table").content == (campaign.folder / "plates/plate-001.csv").read_bytes()
    )
    assert [api.post(f"{PLATE}/approve").json()["may_run"] for _ in range(2)] == [True, True]
    values = [0.5, 0.25, None, 0.75]
    rows = [{"well": w["well"], "yield": y} for w, y in zip(plate["wells"], values, strict=True)]
    first, again = (api.post(f"{PLATE}/results", json=rows).json() for _ in range(2))
    assert (first["recorded"], first["failed"], first["completed"]) == (3, 1, [1])
    assert (again["recorded"], again["unchanged"]) == (0, 4)
    assert [row["yield"] for row in api.get("/a/results").json()] == values
    assert not api.post(f"{PLATE}/approve").json()["may_run"]
    assert [entry.action for entry in campaign.log()].count("approved") == 1
    assert api.get("/a").json()["status"]["measured"] == 3


def test_a_workbook_is_read_and_another_value_needs_correct(api, campaign):
    campaign.approve(1)
    frame = campaign.plate(1).to_frame()[["well"]].assign(**{"yield": [10, 20, 30, 40]})
    api.post(f"{PLATE}/results?source=uplc.xlsx", content=table_bytes(frame, ".xlsx"))
    changed = csv_for(campaign.plate(1), [11])
    refused = api.post(f"{PLATE}/results", content=changed)
    assert refused.status_code == 422 and "already has yield 10" in refused.json()["detail"]
    assert api.post(f"{PLATE}/results?correct=true", content=changed).json()["corrected"] == 1
    table = read_bytes(api.get("/a/results?format=xlsx").content, "results")
    assert table.column(table.require("yield")) == ("11", "20", "30", "40")


@pytest.mark.parametrize(
    "body",
    [b"", b"[", b"[]", b"[1]", b"{}", b"[" * 9999, b"\xff\x00", b'[{"well": "A1", "yield": [1]}]',
     b'[{"well": "A1", "yield": 5}, {"well": "Z99", "yield": 5}]',
     b'[{"well": "A1", "yield": 1e999}]'],
    ids=lambda body: repr(body[:30]),
)  # fmt: skip
def test_a_faulty_body_is_explained_and_stores_nothing(api, campaign, body):
    reply = api.post(f"{PLATE}/results", content=body)
    assert reply.status_code == 422 and "the API" in reply.json()["detail"]
    assert not yields(campaign)


def test_an_upload_that_breaks_off_stores_nothing_and_is_no_error_of_ours(api, campaign):
    part = {"type": "http.request", "body": b"well,yield\nA1,7", "more_body": True}
    arriving, sent = [{"type": "http.disconnect"}, part], []
    headers = [(b"host", b"127.0.0.1"), (b"authorization", f"Bearer {TOKEN}".encode())]
    scope = {"type": "http", "method": "POST", "path": f"/api/campaigns{PLATE}/results"}

    async def receive():
        return arriving.pop()

    async def send(message):
        sent.append(message)

    asyncio.run(api.app(scope | {"headers": headers, "query_string": b""}, receive, send))
    assert sent[0]["status"] == 422 and not arriving and not yields(campaign)


def test_what_is_not_there_is_404(api):
    for path in ("/c", "/a/plates/2", f"/a/plates/{10**30}", "/..%2Fb"):
        assert api.get(path).status_code == 404


def test_an_aborted_run_fails_only_its_unfinished_wells(api, campaign):
    names = [well.name for well in campaign.plate(1).wells]
    assert api.post(f"{PLATE}/abort").status_code == 422
    api.post(f"{PLATE}/approve")
    api.post(f"{PLATE}/results", content=csv_for(campaign.plate(1), [10]))
    some = api.post(f"{PLATE}/abort", json={"wells": names[3:], "note": "tip crash"}).json()
    assert (some["state"], some["summary"]["failed"]) == ("submitted", 1)
    for _ in range(2):
        rest = api.post(f"{PLATE}/abort").json()
        assert (rest["state"], rest["summary"]["failed"]) == ("complete", 3)
    api.post(f"{PLATE}/results", content=csv_for(campaign.plate(1), [10, 0, 0, 0]))
    assert yields(campaign) == [10]  # an empty well's 0 says nothing about its condition


def test_a_worklist_is_the_commands(tmp_path):
    cli("init", tmp_path / "r", "--example", "opentrons")
    cli("propose", tmp_path / "r")
    cli("worklist", tmp_path / "r", "--plate", 1, "--format", "opentrons", "--out", tmp_path / "w")
    api = TestClient(create_app(Roster([tmp_path / "r"]), Access(TOKEN)), "http://127.0.0.1")
    path = "/api/campaigns/r/plates/1/worklist?format="
    assert api.get(f"{path}opentrons", headers=BEARER).content == (tmp_path / "w").read_bytes()
    assert "opentrons" in api.get(f"{path}opentron", headers=BEARER).json()["detail"]


def test_decisions_can_be_repeated(api):
    for _ in range(2):
        assert api.post(f"{PLATE}/cancel", json={"note": "no DBU"}).json()["state"] == "cancelled"
    assert api.post(f"{PLATE}/approve").status_code == 422
    api.post("/b/plates/1/results", json=[{"well": "A1", "yield": 5}])
    assert api.post("/b/plates/1/close").json()["state"] == "complete"
    assert api.post("/b/plates/1/reject").json()["summary"]["set_aside"] == "rejected"
    assert api.post("/b/plates/1/accept").json()["summary"]["set_aside"] == ""


def test_a_busy_campaign_blocks_no_reader_and_no_other_campaign(api, campaign):
    holding, release = threading.Event(), threading.Event()

    def long_work():
        with Workspace.open(campaign.folder).locked():
            holding.set()
            release.wait(120)

    with ThreadPoolExecutor(60) as threads:
        try:
            threads.submit(long_work)
            holding.wait()
            posts = [threads.submit(api.post, f"{PLATE}/approve") for _ in range(50)]
            until(lambda: sum(post.done() for post in posts) == 50 - served.MOST_WAITING)
            assert api.get(PLATE).json()["state"] == "proposed"
            assert api.post("/b/plates/1/close").status_code == 200
        finally:
            release.set()
    statuses = [post.result().status_code for post in posts]
    assert statuses.count(200) == served.MOST_WAITING and set(statuses) == {200, 503}


def test_every_route_is_in_the_docs(api):
    paths = api.get("http://127.0.0.1/openapi.json").json()["paths"]
    page = api.get("http://127.0.0.1/docs").text
    assert "/api/campaigns/{name}/plates/{number}/results" in paths
    assert all(path in page for path in paths)


def test_half_a_character_in_a_note_is_refused_and_no_error_of_ours(api, campaign):
    json = {"content-type": "application/json"}
    reply = api.post(f"{PLATE}/cancel", content=rb'{"note": "bad \ud83d"}', headers=json)
    assert reply.status_code == 422 and "note" in str(reply.json()["detail"])
    assert campaign.plate(1).state == "proposed"
