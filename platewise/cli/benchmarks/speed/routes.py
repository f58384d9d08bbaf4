"""The HTTP routes and the web pages, from a real `platewise serve` on loopback."""

import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from platewise.campaign import Campaign
from platewise.cli.benchmarks.speed.meter import Cost, Timed, cost_of, cpu_seconds
from platewise_agent.core.errors import PlatewiseError
from platewise_campaigns.benchmarks.filled import VARIED, Bench, add_plate

API, PAGES = "/api/campaigns/NAME", "/campaigns/NAME"
PATIENCE = 600
IDLE_SECONDS = 5  # each campaign is looked at once in this time


@dataclass
class _Server:
    client: httpx.Client
    pid: int

    def ask(self, route: str, parts: dict[str, Any], **request: Any) -> tuple[str, Cost]:
        """`route` is a method and a path, whose capitals `parts` fills in."""
        method, path = route.split()
        path = re.sub(r"[A-Z]+", lambda word: str(parts[word[0]]), path)

        def answered() -> None:
            reply = self.client.request(method, path, **request)
            while reply.status_code == 202:  # a page that shows progress, and asks again
                reply = self.client.get(reply.url.join(reply.headers["Refresh"].split("url=")[1]))
            if reply.is_error:
                raise PlatewiseError(f"{route} answered {reply.status_code}: {reply.text[:500]}")

        return f"`{route}`", cost_of(answered, self.pid)

    def settle(self) -> None:
        """Wait until the scheduler has looked at every campaign."""
        while any(one["state"] == "starting" for one in self.client.get("/api/campaigns").json()):
            time.sleep(0.1)


@contextmanager
def served(folders: Sequence[Path]) -> Iterator[_Server]:
    token = secrets.token_urlsafe(32)
    # Without the user's settings, so that no webhook or heartbeat hears of these campaigns.
    env = {name: x for name, x in os.environ.items() if not name.startswith("PLATEWISE_")}
    env |= {"PLATEWISE_TOKEN": token, "PYTHONUNBUFFERED": "1"}
    command = [sys.executable, "-m", "platewise", "serve", *map(str, folders), "--port", "0"]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            assert process.stdout
            if not (address := re.search(rb"http://[\d.:]+", process.stdout.readline())):
                raise PlatewiseError("`platewise serve` did not start; run it to see why")
            with httpx.Client(
                base_url=address[0].decode(),
                headers={"Authorization": f"Bearer {token}"},
                timeout=PATIENCE,
                follow_redirects=True,
                trust_env=False,
            ) as client:
                yield _Server(client, process.pid)
        finally:
            process.kill()


def routes(bench: Bench) -> Timed:
    folder = bench.copy("routes")
    parts: dict[str, Any] = {"NAME": folder.name, "N": add_plate(folder).number}
    modelled = "/what-if", "/recommendation", "/report"
    with served([folder]) as server:
        server.settle()
        for path in ("", "/results", "/results?format=xlsx", "/plates"):
            yield server.ask(f"GET {API}{path}", parts)
        for path in ("", "/table", "/worklist?format=echo"):
            yield server.ask(f"GET {API}/plates/N{path}", parts)
        for path in ("", "/plates/N", "/history", "/setup", "/workbook", *modelled):
            yield server.ask(f"GET {PAGES}{path}", parts)
        yield server.ask(f"GET {PAGES}/plates/N/files/sheet", parts)
        yield server.ask(f"GET {PAGES}/plates/N/well?well=a1", parts)
        file = bench.yields.read_bytes()
        upload = {"files": {"file": ("yields.csv", file)}, "data": {"plate": parts["N"]}}
        yield server.ask(f"POST {PAGES}/uploads", parts, **upload)
        yield server.ask(f"POST {API}/plates/N/approve", parts)
        yield server.ask(f"POST {API}/plates/N/abort", parts, json={"wells": ["A1"]})
        yield server.ask(f"POST {API}/plates/N/results", parts, content=file)
        yield server.ask(f"POST {API}/plates/N/reject", parts)
        yield from _own_say(server, bench, parts)


def _own_say(server: _Server, bench: Bench, parts: dict[str, Any]) -> Timed:
    first, sure = parts | {"N": 1}, {"sure": 1}
    undone = {"file": Campaign.open(bench.root / parts["NAME"]).files()[-1].id}
    yield server.ask(f"POST {PAGES}/uploads/undo", parts, data=sure | undone)
    yield server.ask(f"POST {PAGES}/plates/N/rerun", first, data={"wells": "A1"})
    unrun = add_plate(bench.root / parts["NAME"]).number
    own = {"files": {"file": ("own.csv", bench.own_plate.read_bytes())}, "data": sure}
    yield server.ask(f"POST {PAGES}/plates/N/own", parts | {"N": unrun}, **own)
    swap = f"POST {PAGES}/plates/N/well/swap?well=a1"
    yield server.ask(swap, parts | {"N": unrun + 1}, data=sure)
    vary = {f"vary.{name}": amount for name, amount in VARIED.items()}
    yield server.ask(f"POST {PAGES}/plates/N/well/robustness?well=a1", first, data=vary)


def serving(bench: Bench) -> Timed:
    """Many campaigns in one server, each with a plate that waits."""
    folders = [bench.copy(f"served/campaign-{n}") for n in range(bench.size.campaigns)]
    for folder in folders:
        add_plate(folder)
    start = time.perf_counter()
    with served([bench.root / "served"]) as server:
        peak = cost_of(server.settle, server.pid).megabytes
        yield (
            "`serve`, until each has been looked at",
            Cost(time.perf_counter() - start, cpu_seconds(server.pid), peak),
        )
        pages = "/", "/pulse", "/docs", "/people", "/new", "/new/form?example=suzuki"
        for route in ("/api/campaigns", API, *pages):
            yield server.ask(f"GET {route}", {"NAME": folders[0].name})
        idle = cost_of(lambda: time.sleep(IDLE_SECONDS), server.pid)
        yield f"CPU time in {IDLE_SECONDS} idle seconds", idle._replace(seconds=idle.cpu or 0)
