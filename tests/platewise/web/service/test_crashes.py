"""Two servers run one campaign, and are killed with SIGKILL at seeded random moments.

PLATEWISE_KILLS sets the number of kills on each database, and PLATEWISE_KILL_SEED the seed.
"""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from platewise import Campaign
from platewise_agent.core.conditions import condition_key
from tests.unattended import BEARER, TOKEN, until

KILLS = int(os.environ.get("PLATEWISE_KILLS", 10))
SEED = int(os.environ.get("PLATEWISE_KILL_SEED", 0))
LONGEST_LIFE = 0.6  # seconds before a kill by the clock
LONGEST_FUSE = 24  # moments beside a write, of which a plate has about 60
WELLS = [f"A{n}" for n in range(1, 7)]
CAMPAIGN = """
[plate]
size = 6
[factors.a]
range = [1, 100]
step = 1
[factors.b]
range = [1, 100]
step = 1
[targets.yield]
[lab]
outbox = "robot"
settle = "0s"
[schedule]
look = "0.1s"
"""

pytestmark = pytest.mark.skipif(not hasattr(os, "waitid"), reason="forks its servers")


def truth(plate_id, well):
    return 2 + zlib.crc32(f"{plate_id} {well}".encode()) % 9700 / 100


class World:
    """A robot that takes plates from the outbox, and answers by HTTP, file and attachment."""

    def __init__(self, folder, ports, elab):
        self.folder, self.elab, self.ports = folder, elab, ports
        self.received, self.acknowledged, self.unsent, self.unattached = [], set(), [], []
        self.approving = True
        self._chance = random.Random(SEED)
        self._client = httpx.Client(headers=BEARER, timeout=2)

    def act(self):
        for file in (self.folder / "robot").glob("*.csv"):
            file.unlink()
            self._run(file.stem)
        for plate_id, rows in self.unattached[:]:
            with self.elab.lock:
                if entries := self.elab.titled(plate_id):
                    self.elab.attach(entries[0], "uplc.csv", rows)
                    self.unattached.remove((plate_id, rows))
        with suppress(httpx.TransportError):
            self._call_a_server()

    def _run(self, plate_id):
        self.received.append(plate_id)
        rows = [f"{well},{truth(plate_id, well)}\n".encode() for well in WELLS]
        (self.folder / "results" / f"{plate_id}.csv").write_bytes(
            b"well,yield\n" + rows[0] + rows[1]
        )
        self.unsent += [(plate_id, well) for well in WELLS[2:5]]
        # Some plates wait for their attachment, and so for their entry. Others race ahead of it.
        if self._chance.random() < 0.3:
            self.unattached.append((plate_id, b"well,yield\n" + rows[5]))
        else:
            self.unsent.append((plate_id, WELLS[5]))

    def _call_a_server(self):
        plates = f"http://127.0.0.1:{self._chance.choice(self.ports)}/api/campaigns/c/plates"
        if self.unsent:
            plate_id, well = self.unsent[0]
            rows = [{"well": well, "yield": truth(plate_id, well)}]
            reply = self._client.post(f"{plates}/{int(plate_id[-3:])}/results", json=rows)
            assert reply.status_code == 200, reply.text
            self.acknowledged.add(self.unsent.pop(0))
        elif self.approving:
            reply = self._client.post(f"{plates}/{len(self.received) + 1}/approve")
            assert reply.status_code in (200, 404), reply.text


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    if request.param == "sqlite":
        return ""
    return f'database = "{request.getfixturevalue("postgres_url")}"'


@pytest.fixture
def nursery(database, elab, monkeypatch):
    monkeypatch.setenv("PLATEWISE_TOKEN", TOKEN)
    command = [sys.executable, "-m", "tests.platewise.web.service.nursery"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[4], **pipes) as process:

        def ask(*words):
            print(json.dumps(words), file=process.stdin, flush=True)
            return int(process.stdout.readline())

        yield ask


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return [a.getsockname()[1], b.getsockname()[1]]


def test_kills_lose_and_duplicate_nothing(tmp_path, database, elab, nursery):
    folder, log, ports = tmp_path / "c", tmp_path / "log", free_ports()
    (folder / "robot").mkdir(parents=True)
    notebook = elab.section('look = "0.2s"\ntimeout = "0.7s"')
    (folder / "campaign.toml").write_text(f'name = "c"\n{database}{CAMPAIGN}{notebook}', "utf-8")
    world, chance, over = World(folder, ports, elab), random.Random(SEED), []

    def live():
        while not over:
            world.act()
            time.sleep(0.02)

    def settled():
        if outside.done():
            outside.result()
        *done, last = Campaign.open(folder).plates() or [None]
        bodies = [entry["body"] for entry in list(elab.entries.values()) if entry["files"]]
        written = sum("is complete" in body for body in bodies)
        return done and last.state == "proposed" and written >= len(done) < len(bodies)

    def restart(which, fuse):
        if pids[which]:
            assert nursery("kill", pids[which]) == -signal.SIGKILL, log.read_text("utf-8")
        pids[which] = nursery("start", str(folder), ports[which], str(log), fuse)

    def dead():
        return [which for which, pid in enumerate(pids) if nursery("dead", pid)]

    pids = [0, 0]
    with ThreadPoolExecutor(1) as threads:
        outside = threads.submit(live)
        try:
            for which in (0, 1):
                restart(which, chance.randint(1, LONGEST_FUSE))
            for _ in range(KILLS):
                by_clock, wait, which = chance.random() < 0.3, chance.random(), chance.randrange(2)
                if by_clock:
                    time.sleep(wait * LONGEST_LIFE)
                else:
                    which = until(lambda: dead() or (outside.done() and outside.result()))[0]
                restart(which, chance.randint(1, LONGEST_FUSE))
            for which in (0, 1):
                restart(which, 0)
            until(lambda: world.received or outside.done())
            world.approving = False
            until(lambda: time.sleep(0.3) or (settled() and not time.sleep(0.3) and settled()))
        finally:
            over.append(True)
    for pid in pids:
        nursery("kill", pid)
    check(Campaign.open(folder), world, elab, log.read_text("utf-8"))


def check(campaign, world, elab, log):
    *done, last = plates = campaign.plates()
    state, events = campaign.state(), campaign.log()
    stored = {
        (plate.id, e.well.name): [result.value for result in e.well.results]
        for plate in done
        for e in state.on_plate[plate.number]
    }
    assert world.acknowledged and world.acknowledged <= stored.keys()
    assert stored == {key: [truth(*key)] for key in stored}

    moves = ("proposed", "approved", "submitted", "complete")
    expected = [(plate.number, move) for plate in done for move in moves] + [
        (last.number, "proposed")
    ]
    assert [(event.plate, event.action) for event in events if event.action in moves] == expected
    assert world.received == [plate.id for plate in done]
    assert len({condition_key(w.condition) for p in plates for w in p.wells}) == 6 * len(plates)
    assert len(list((campaign.folder / "plates").glob("*.csv"))) == len(plates)
    assert not campaign.lab.inbox.aside()

    markers = Counter(re.search(r"\[(.*)]", entry["title"])[1] for entry in elab.entries.values())
    assert markers == Counter(plate.id for plate in plates)
    for plate in done:
        entry = elab.entry(plate.id)
        names = [upload["real_name"] for upload, _ in entry["files"]]
        assert names.count(f"{plate.id}-plan.csv") == entry["body"].count("Start of") == 1
        assert all(f"<td>{truth(plate.id, well):g}</td>" in entry["body"] for well in WELLS)
    assert not log.partition("Traceback")[2][-2000:]
    print(
        f"\n{KILLS} kills, seed {SEED}: {len(done)} plates, {len(stored)} results"
        f" ({len(world.acknowledged)} acknowledged over HTTP), {len(elab.entries)} entries"
    )
