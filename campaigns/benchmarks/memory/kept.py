"""Finished runs on disk, so that a long benchmark can be stopped and taken up again."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from agent.progress import shown_by, silent
from agent.tables import write_atomically
from campaigns.benchmarks.methods import OURS
from campaigns.benchmarks.runs import method_version


def kept(out: Path | None, run: Callable[..., Any], *arguments: Any) -> Any:
    """`run(*arguments)`, from the folder if the same code has worked it out before."""
    name = json.dumps([run.__name__, arguments, _version()])
    file = out and out / "runs" / f"{hashlib.sha256(name.encode()).hexdigest()[:20]}.json"
    if file and file.is_file():
        return json.loads(file.read_bytes())
    with shown_by(silent), threadpool_limits(1):
        found = run(*arguments)
    if file:
        write_atomically(file, json.dumps(found).encode())
    return found


@cache
def _version() -> str:
    digest = hashlib.sha256(method_version(OURS).encode())
    for package in ("agent.memory", "agent.scope"):
        for file in sorted(files(package).iterdir(), key=lambda file: file.name):
            digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()
