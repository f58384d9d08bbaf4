"""The benchmark's many fits, shared among the cores, and each saved as it ends."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from agent.progress import track
from agent.tables import write_atomically
from campaigns.benchmarks.methods import OURS
from campaigns.benchmarks.runs import method_version
from campaigns.benchmarks.sweep import on_cores


@dataclass(frozen=True)
class Jobs:
    seeds: range
    workers: int | None = 1
    folder: Path | None = None

    def run(
        self, title: str, function: Callable[..., Any], calls: Iterable[tuple]
    ) -> dict[tuple, Any]:
        """By arguments, what `function` returns. Both must be plain enough for JSON."""
        code = method_version(OURS) + inspect.getsource(inspect.getmodule(function) or function)
        paths, done, calls = {}, {}, list(calls)
        for call in calls if self.folder else ():
            key = hashlib.sha256(json.dumps([code, function.__name__, call]).encode()).hexdigest()
            paths[call] = Path(self.folder or "", "runs", f"{key[:20]}.json")
            if paths[call].is_file():
                done[call] = json.loads(paths[call].read_bytes())
        work = [(function, call) for call in calls if call not in done]
        for call, result in track(on_cores(_call, work, self.workers), title, len(work)):
            done[call] = result
            if self.folder:
                write_atomically(paths[call], json.dumps(result).encode())
        return {call: done[call] for call in calls}


def _call(function: Callable[..., Any], call: tuple) -> tuple[tuple, Any]:
    with threadpool_limits(1):
        return call, function(*call)
