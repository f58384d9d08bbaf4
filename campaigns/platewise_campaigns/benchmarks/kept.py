"""Finished runs on disk, so that a long benchmark can be stopped and taken up again."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from platewise_agent.core.progress import shown_by, silent
from platewise_agent.tables import write_atomically


@cache
def code_version() -> str:
    """Changes whenever the engine or a benchmark does, so that old runs are not resumed."""
    hashed = hashlib.sha256()
    for package in ("platewise_agent", "platewise_adapters", "platewise_campaigns"):
        for file in sorted(Path(str(files(package))).rglob("*"), key=lambda file: file.parts):
            if file.is_file() and file.suffix != ".pyc":
                hashed.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return hashed.hexdigest()[:12]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


class Kept:
    """One run's outcome, under a `key` of all that it depends on. Both are plain enough for JSON.

    Without a folder nothing is kept.
    """

    def __init__(self, folder: Path | None, *key: object) -> None:
        self._file = folder and folder / "runs" / f"{digest(key)}.json"

    @classmethod
    def of(cls, folder: Path | None, run: Callable[..., Any], arguments: tuple) -> "Kept":
        """That of a call, which no other version of the code shares."""
        return cls(folder, code_version(), run.__module__, run.__name__, arguments)

    def load(self) -> Any:
        """None if it has yet to be worked out."""
        try:
            return self._file and json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def get(self, work: Callable[[], Any]) -> Any:
        """The outcome, worked out and saved unless it is there."""
        if (found := self.load()) is None:
            self.save(found := work())
        return found

    def save(self, outcome: object) -> None:
        if self._file:
            write_atomically(self._file, json.dumps(outcome).encode())


def quietly(run: Callable[..., Any], *arguments: Any) -> Any:
    """On one thread, and with no progress of its own."""
    with shown_by(silent), threadpool_limits(1):
        return run(*arguments)


def kept(folder: Path | None, run: Callable[..., Any], *arguments: Any) -> Any:
    """`run(*arguments)`, from the folder if the same code has worked it out before."""
    return Kept.of(folder, run, arguments).get(lambda: quietly(run, *arguments))
