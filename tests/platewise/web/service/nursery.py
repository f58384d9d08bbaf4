"""A warm process that forks servers, so that starting one costs no imports.

It reads `start FOLDER PORT LOG FUSE`, `dead PID` or `kill PID` as JSON lines, and answers each.
Choosing conditions does no I/O, so it is done at random here: then the kills fall where a crash
can do harm. All else is `platewise serve` as it is.
"""

import gc
import itertools
import json
import os
import random
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
from sqlalchemy import Connection, Engine, event

from platewise.cli import app
from platewise.web.service import server
from platewise.web.service.access import Access
from platewise.web.service.runner import Runner
from platewise.web.service.served import Served
from platewise_adapters.notebooks.elabftw import ElabFtw
from platewise_agent import proposer
from platewise_agent.core.conditions import condition_key
from platewise_agent.domain.outlook import Outlook
from platewise_agent.domain.plates import Well
from platewise_agent.spec.notebook import NotebookSpec
from tests.unattended import csv_for, drop, start

_PEEK = os.WEXITED | os.WNOHANG | os.WNOWAIT


def at_random(spec, history, offered):
    chance, taken, wells = (
        random.Random(history.next_plate),
        set(map(condition_key, history.taken)),
        [],
    )
    while len(wells) < spec.plate.size:
        condition = {name: chance.choice(factor.levels) for name, factor in spec.factors.items()}
        if condition_key(condition) not in taken:
            taken.add(condition_key(condition))
            wells.append(Well(f"A{len(wells) + 1}", condition))
    return SimpleNamespace(wells=wells, seed=0, note="")


def warm_up():
    proposer.propose = at_random
    proposer.outlook = lambda *_: Outlook(True, "Go on.")
    with tempfile.TemporaryDirectory() as folder:
        campaign = start(Path(folder))
        drop(campaign, "plate-001.csv", csv_for(campaign.propose()))
        Runner(Served(Path(folder)), threading.Event()).look()
    server.web_server({}, Access("unused"))
    ElabFtw(NotebookSpec(kind="elabftw", url="http://127.0.0.1"), "unused").close()
    with suppress(ImportError):
        import psycopg  # noqa: F401
        import sqlalchemy.dialects.postgresql  # noqa: F401
    gc.freeze()


def light(fuse):
    """Send this process SIGKILL just before or after a write, when it has seen so many of those.

    A clock alone seldom hits the moment between two writes.
    """
    seen = itertools.count(1)

    def burn(*_):
        if next(seen) == fuse:
            os.kill(os.getpid(), signal.SIGKILL)

    def around(owner, name, writes):
        real = getattr(owner, name)

        def call(*arguments, **options):
            if writing := writes(*arguments, **options):
                burn()
            result = real(*arguments, **options)
            if writing:
                burn()
            return result

        setattr(owner, name, call)

    def note_change(connection, cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE", "DELETE", "CREATE")):
            connection.info["changed"] = True

    event.listen(Engine, "after_cursor_execute", note_change)
    around(Connection, "commit", lambda connection: connection.info.pop("changed", False))
    around(httpx.Client, "send", lambda _, request, **__: request.method != "GET")
    for name in ("rename", "replace"):
        around(os, name, lambda *_, **__: True)


def fork(folder, port, log, fuse):
    if pid := os.fork():
        return pid
    try:
        file = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(file, 1)
        os.dup2(file, 2)
        light(fuse)
        app(["serve", folder, "--port", str(port)])
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(1)


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    warm_up()
    alive = set()
    try:
        for line in sys.stdin:
            verb, *arguments = json.loads(line)
            if verb == "start":
                alive.add(answer := fork(*arguments))
            elif verb == "dead":  # left unreaped, so that its pid stays ours
                answer = int(bool(os.waitid(os.P_PID, arguments[0], _PEEK)))
            else:
                alive.remove(arguments[0])
                answer = kill(arguments[0])
            print(answer, flush=True)
    finally:
        for pid in alive:
            kill(pid)
