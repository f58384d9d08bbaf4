"""A small campaign, and the outside world of one that runs unattended."""

import json
import os
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from platewise import Campaign
from platewise_agent.spec.notebook import KEY_VARIABLE
from platewise_agent.spec.schedule import WEBHOOK_VARIABLE
from tests.adapters.notebooks import fake_elabftw

TOKEN = "a-token-for-these-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
CAMPAIGN = """
[factors.ligand]
substances = { PMe3 = "CP(C)C", PEt3 = "CCP(CC)CC", "P<b>Ph3" = "c1ccccc1P(c1ccccc1)c1ccccc1" }

[factors.base]
labels = ["DBU", "K3PO4", "None", "0012"]

[factors.temperature]
values = [60, 80, 100]
unit = "°C"
per = "well"

[targets.yield]
"""


def start(folder, text="", plate=""):
    """Write a campaign file that starts with `text`, and open it."""
    folder.mkdir(parents=True, exist_ok=True)
    whole = f"{text}\n[plate]\nsize = 4\nconfirm = 0\n{plate}\n{CAMPAIGN}"
    (folder / "campaign.toml").write_text(whole, encoding="utf-8")
    return Campaign.open(folder)


def csv_for(plate, values=None):
    """A file of results for a plate's first wells. By default, for all."""
    values = values or [10 * n + plate.number for n in range(1, len(plate.wells) + 1)]
    rows = (f"{well.name},{value}\n" for well, value in zip(plate.wells, values, strict=False))
    return ("well,yield\n" + "".join(rows)).encode()


def drop(campaign, name, data, age=3600):
    """Put a file in the watched folder, last written `age` seconds ago."""
    file = campaign.folder / "results" / name
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(data)
    os.utime(file, (time.time() - age,) * 2)
    return file


def yields(campaign, plate=None):
    frame = campaign.results()
    return frame["yield"][frame["plate"] == plate if plate else slice(None)].dropna().tolist()


def until(condition, seconds=120):
    """Wait for something that another thread or process brings about, and return it."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.03)
    return found


@pytest.fixture
def elab(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, fake_elabftw.KEY)
    with fake_elabftw.running() as fake:
        yield fake


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (status := self.server.status) is None:
            return self.server.ending.wait(30)
        if status == 200:
            self.server.calls.append(body)
            # What Teams Workflows would post (MicrosoftDocs/msteams-docs, issue 11302).
            self.server.cards += [
                one["content"]
                for one in body.get("attachments", [])
                if one["contentType"] == "application/vnd.microsoft.card.adaptive"
                and (body["type"], one["content"]["type"]) == ("message", "AdaptiveCard")
            ]
        self.send_response(status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def receiver():
    """A server that keeps the JSON `calls` it takes. With a `status` of None it never answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hook) as server:
        server.calls, server.status, server.ending = [], 200, threading.Event()
        server.cards = []
        server.url = f"http://127.0.0.1:{server.server_port}/a-secret-path"
        server.events = lambda: [(call["event"], call.get("plate")) for call in server.calls]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ending.set()
            server.shutdown()


@pytest.fixture
def webhook(monkeypatch):
    with receiver() as server:
        monkeypatch.setenv(WEBHOOK_VARIABLE, server.url)
        yield server
