"""Measuring a process. Run as a module, it is `platewise`, which ends by telling its cost."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platewise_agent.core.errors import PlatewiseError


class Cost(NamedTuple):
    """Seconds on the clock and of CPU time, and peak memory. None where the system does not say."""

    seconds: float
    cpu: float | None
    megabytes: float | None


def command_cost(*arguments: object) -> Cost:
    """One command in a new process, start-up included."""
    start = time.perf_counter()
    printed = run_module(__name__, *arguments)
    return Cost(time.perf_counter() - start, *json.loads(printed.splitlines()[-1]))


def run_module(module: str, *arguments: object) -> bytes:
    """What a module prints when it is run in a new process."""
    words = [*map(str, arguments)]
    done = subprocess.run([sys.executable, "-m", module, *words], capture_output=True)
    if done.returncode:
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
