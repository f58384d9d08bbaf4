"""Signing in and out, and what each person may do, on every route."""

import re

import pytest
from fastapi.testclient import TestClient

from platewise.web.service import app as application
from platewise.web.service.guards import MAX_BODY_BYTES
from tests.bench import run_plate
from tests.platewise.web.dashboard.forms import BROWSER, HERE, HOME, press, said, soup, upload
from tests.unattended import BEARER, csv_for


def signed_in(client, name, right):
    """The browser of a new person, with their `key`."""
    added = press(client, client.get("/people"), "Add this person", who=name, right=right)
    browser = TestClient(client.app, HERE, headers=BROWSER)
    browser.key = soup(added).select_one("#key").text
    assert name in soup(press(browser, browser.get("/"), "Sign in", token=browser.key)).header.text
    return browser


def everything(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def calls(client, campaign):
    """A request for every route, with all that any of them asks for."""
    run_plate(campaign, [10, 20, 30, 40])
    preview = upload(client, csv_for(campaign.plate(1), [11]), plate=1)
    campaign.propose()
    parts = {"name": HOME.split("/")[-1], "number": 2, "kind": "table", "decision": "cancel"}
    parts["key"] = preview.url.path.split("/")[-1]
    form = {"number": 3, "value.yield": 5, "said": "ready", "sure": 1, "correct": 1, "plate": 1}
    form |= {
        "who": "another",
        "right": "EDIT",
        "seen": soup(preview).select_one("[name=seen]")["value"],
    }
    routes = [route for router in application.ROUTERS for route in router.routes]
    found = [(min(r.methods), r.path.format(**parts) + "?well=A1", form) for r in routes]
    assert len(found) > 40
    return [call for call in found if not call[1].startswith("/sign-")]


def test_a_viewer_can_change_nothing_on_any_route(client, campaign, calls, tmp_path):
    viewer = signed_in(client, "looker", "VIEW")
    program = TestClient(client.app, HERE, headers={"Authorization": f"Bearer {viewer.key}"})
    campaign.outlook()  # it is kept once worked out, whoever asks
    before = everything(tmp_path)
    for method, path, form in calls:
        for caller in (viewer, program):
            reply = caller.request(method, path, data=form)
            assert reply.status_code == 403 or method == "GET", path
            forms = re.findall(r'method="post" action="([^"]*)|formmethod="post"', reply.text)
            assert forms in ([], ["/sign-out"]), path
    assert "Plate 2" in said(viewer.get(f"{HOME}/plates/2"))
    assert everything(tmp_path) == before
    assert [one.name for one in client.app.state.access.people.everyone()] == ["looker"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer another-token-altogether"}, 401),
        (BEARER | {"Origin": "http://other.test"}, 403),
        (BEARER | {"Host": "other.test:8765"}, 421),
    ],
)
def test_no_route_changes_or_reveals_anything_to_a_stranger(
    client, calls, tmp_path, headers, status
):
    stranger, before = TestClient(client.app, HERE, headers=headers), everything(tmp_path)
    for method, path, form in calls:
        reply = stranger.request(method, path, data=form)
        assert reply.status_code == status, path
        assert not any(secret in reply.text for secret in ("Pd", "PMe3", "DBU", "Plate"))
    assert everything(tmp_path) == before


def test_hardware_and_people_take_more_than_the_right_to_edit(client, campaign, approval):
    editor = signed_in(client, "first", "EDIT")
    page = press(editor, editor.get(HOME), "Propose plate 1")
    assert "takes someone who may approve" in said(page)
    for path in (f"{HOME}/plates/1/approve", f"{HOME}/plates/1/answer", "/people"):
        form = {"sure": 1, "said": "ready", "who": "x", "right": "APPROVE"}
        assert "you may not" in said(editor.post(path, data=form), 403)
    assert editor.post(f"/api{HOME}/plates/1/approve").status_code == 403
    approver = signed_in(client, "second", "APPROVE")
    press(approver, approver.get(f"{HOME}/plates/1"), "Approve", sure="true")
    assert [(e.action, e.person) for e in campaign.log()] == [
        ("proposed", "first"),
        ("approved", "second"),
    ]
    assert "second Plate 1 approved" in said(editor.get(f"{HOME}/history"))
    assert approver.get("/people").status_code == 403


def test_a_changed_or_revoked_right_counts_at_once(client):
    browser = signed_in(client, "first", "EDIT")
    assert "is taken" in said(client.post("/people", data={"who": "First ", "right": "VIEW"}), 422)
    press(client, client.get("/people"), "Change", right="VIEW")
    assert "may only view" in said(browser.post(f"{HOME}/next-plate", data={"number": 1}), 403)
    press(client, client.get("/people"), "Revoke", sure="true")
    page = browser.get(HOME)
    assert "nobody’s key" in said(press(browser, page, "Sign in", token=browser.key), 401)


def test_the_old_cookie_is_dead_after_signing_out_and_a_late_form_gets_a_page(client):
    browser = signed_in(client, "first", "EDIT")
    cookies, page = dict(browser.cookies), browser.get(HOME)
    press(browser, page, "Sign out")
    browser.cookies.update(cookies)
    assert browser.get(HOME).url.path == "/sign-in"
    assert "Nothing was saved" in said(press(browser, page, "Propose"), 401)


def test_signing_in_keeps_the_whole_link(client):
    browser = signed_in(client, "first", "VIEW")
    browser.cookies.clear()
    link = f"{HOME}/what-if?x.ligand=P%3Cb%3EPh3&x.base=DBU"
    assert press(browser, browser.get(link), "Sign in", token=browser.key).url == HERE + link


def test_a_file_that_is_too_large_or_a_missing_page_gets_a_page(client):
    large = client.post("/people", content=bytes(MAX_BODY_BYTES + 1))
    assert "larger than the limit" in said(large, 413)
    assert "Not Found" in said(client.get("/nowhere"), 404)
