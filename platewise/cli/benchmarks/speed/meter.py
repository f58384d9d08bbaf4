"""Measuring a process. Run as a script, it is `platewise`, which ends by telling its cost.

Another installation may run it, so it imports nothing of this one until something fails.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """Seconds on the clock and of CPU time, and peak memory. None where the system does not say."""

    seconds: float
    cpu: float | None
    megabytes: float | None


Timed = Iterator[tuple[str, Cost]]


def command_cost(*arguments: object, python: str = sys.executable) -> Cost:
    """One command in a new process, start-up included."""
    start = time.perf_counter()
    printed = run_python(python, __file__, *arguments)
    return Cost(time.perf_counter() - start, *json.loads(printed.splitlines()[-1]))


def run_python(python: str, *arguments: object) -> bytes:
    """What a new process prints. It imports nothing from the working folder."""
    words = [*map(str, arguments)]
    done = subprocess.run([python, "-P", *words], capture_output=True)
    if done.returncode:
        from platewise_agent.core.errors import PlatewiseError

        raise PlatewiseError(f"`{' '.join(words)}` failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def cost_of(work: Callable[[], object], pid: int | None = None) -> Cost:
    """What some work costs this process, or the one that serves it."""
    with suppress(OSError):
        _about(pid, "clear_refs").write_bytes(b"5")  # the peak starts again from what is held now
    start, used = time.perf_counter(), cpu_seconds(pid)
    work()
    seconds, now = time.perf_counter() - start, cpu_seconds(pid)
    return Cost(seconds, None if now is None or used is None else now - used, _peak(pid))


def _about(pid: int | None, name: str) -> Path:
    return Path("/proc", str(pid or "self"), name)


def cpu_seconds(pid: int | None) -> float | None:
    if pid is None:
        return time.process_time()
    with suppress(OSError):
        user, system = _about(pid, "stat").read_bytes().rpartition(b")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return None


def _peak(pid: int | None) -> float | None:
    """Not from `getrusage`, by which a child starts with the peak of its parent."""
    with suppress(OSError):
        if found := re.search(rb"VmHWM:\s*(\d+)", _about(pid, "status").read_bytes()):
            return int(found[1]) * 1024 / 1e6
    return None


if __name__ == "__main__":
    import atexit
    import runpy

    atexit.register(lambda: print(f"\n{json.dumps([cpu_seconds(None), _peak(None)])}"))
    runpy.run_module("platewise", run_name="__main__")
