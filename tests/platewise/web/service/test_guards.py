import time

import pytest
from fastapi import APIRouter, Request, UploadFile
from fastapi.testclient import TestClient

from platewise import PlatewiseError
from platewise.web.service.access import Access, find_token
from platewise.web.service.app import create_app
from platewise.web.service.guards import MAX_BODY_BYTES
from platewise.web.service.people import SESSION_SECONDS, People

TOKEN = "a-token-for-these-tests"
HERE = "http://127.0.0.1:8765"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def changes():
    return []


@pytest.fixture
def client(changes):
    added = APIRouter()

    @added.get("/page")
    def page():
        return "a secret ligand"

    @added.post("/page")
    async def change(request: Request):
        changes.append(len(await request.body()))

    @added.post("/upload")
    def upload(file: UploadFile):
        changes.append(file.size)

    return TestClient(create_app({}, Access(TOKEN), [added]), HERE, follow_redirects=False)


def sign_in(client, **form):
    return client.post("/sign-in", data={"token": TOKEN, **form}, headers={"Origin": HERE})


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Cookie": f"platewise-8765={TOKEN}"}, 401),
        ({"Cookie": "platewise-8765=99999999999.0"}, 401),
        ({**BEARER, "Origin": "http://other.test"}, 403),
        ({**BEARER, "Origin": "http://127.0.0.1:9999"}, 403),
        ({**BEARER, "Origin": "null"}, 403),
        ({**BEARER, "Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}, 403),
        ({**BEARER, "Host": "other.test:8765"}, 421),
        ({**BEARER, "Host": "127.0.0.1.other.test"}, 421),
        ({**BEARER, "Host": "other.test@127.0.0.1"}, 421),
        ({**BEARER, "Host": "127.0.0.1/sign-in?"}, 421),
        ({**BEARER, "Host": "127.0.0.1:port"}, 421),
        ({**BEARER, "Host": "["}, 421),
    ],
)
def test_a_refused_request_changes_and_reveals_nothing(client, changes, headers, status):
    calls = [("GET", "/page"), ("POST", "/page"), ("GET", "/openapi.json"), ("PUT", "/absent")]
    replies = [client.request(*call, headers=headers) for call in calls]
    assert {reply.status_code for reply in replies} == {status}
    assert len({reply.text for reply in replies}) == 1
    assert not changes


def test_the_token_opens_an_added_router(client):
    reply = client.get("/page", headers=BEARER)
    assert reply.json() == "a secret ligand"
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"]


def test_a_browser_signs_in_and_out(client, changes):
    sent = client.get("/page", headers={"Accept": "text/html"})
    assert sent.headers["Location"] == "/sign-in?next=%2Fpage"
    assert 'value="/page"' in client.get(sent.headers["Location"]).text
    assert sign_in(client, token="wrong").status_code == 401
    reply = sign_in(client, next="/page")
    cookie = reply.headers["Set-Cookie"]
    assert reply.headers["Location"] == "/page"
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
    assert client.get("/page").status_code == 200
    assert client.post("/page").status_code == 401
    assert client.post("/page", headers={"Origin": "http://127.0.0.1:9999"}).status_code == 403
    assert not changes
    assert client.post("/page", headers={"Origin": HERE}).status_code == 200
    client.post("/sign-out", headers={"Origin": HERE})
    assert client.get("/page").status_code == 401


@pytest.mark.parametrize("to", ["//other.test", "/\\other.test", "http://other.test", "/\t/x"])
def test_signing_in_leads_nowhere_else(client, to):
    assert sign_in(client, next=to).headers["Location"] == "/"


def test_a_session_outlasts_a_restart_but_not_its_time_or_its_token(monkeypatch, tmp_path):
    file, later = tmp_path / "people.json", time.time() + SESSION_SECONDS + 60
    session = People(TOKEN, file).sign_in(TOKEN)
    assert People(TOKEN, file).with_session(session).name == "administrator"
    assert session not in file.read_text() and TOKEN not in file.read_text()
    assert not People(TOKEN + "2", file).with_session(session)
    monkeypatch.setattr(time, "time", lambda: later)
    assert not People(TOKEN, file).with_session(session)


def test_a_large_body_is_refused_with_or_without_a_length(client, changes):
    large = b"x" * (MAX_BODY_BYTES + 1)
    form = {**BEARER, "Content-Type": "multipart/form-data; boundary=b"}
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n'
    replies = [
        client.post("/page", content=large, headers=BEARER),
        client.post("/page", content=iter([large]), headers=BEARER),
        client.post("/upload", content=iter([part, large, b"\r\n--b--"]), headers=form),
        sign_in(client, next="/" * 5000),
    ]
    assert [reply.status_code for reply in replies] == [413] * 4
    assert not changes
    client.post("/page", content=iter([large[1:]]), headers=BEARER)
    assert changes == [MAX_BODY_BYTES]


def test_the_docs_load_nothing(client):
    page = client.get("/docs", headers=BEARER).text
    assert "POST /upload" in page
    assert "://" not in page and "<script" not in page


def test_a_token_is_made_once_and_a_weak_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.delenv("PLATEWISE_TOKEN", raising=False)
    file = tmp_path / "settings" / "token"
    assert find_token(file) == find_token(file) == (file.read_text().strip(), str(file))
    assert not file.stat().st_mode & 0o077
    monkeypatch.setenv("PLATEWISE_TOKEN", "")
    with pytest.raises(PlatewiseError, match="at least 16"):
        find_token(file)
