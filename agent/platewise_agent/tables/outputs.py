"""The one way to write a file: whole or not at all, and never over somebody's work.

Each folder that we write to has a hidden list of our files there, with their hashes.
"""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platewise_agent.core.errors import PlatewiseError

WRITTEN = ".platewise-written"
_OUR_PAGE = re.compile("<!doctype html>.*( · platewise|: bench sheet)</title>".encode(), re.DOTALL)


def write_output(path: Path, data: bytes, force: bool = False) -> None:
    """Write a file for a user. Only with `force` does it replace one that is not as we left it."""
    digest = hashlib.sha256(data).hexdigest()
    if file_digest(path) != digest:
        check_output(path, force)
        write_atomically(path, data)
    ours = {name: x for name, x in _written(path.parent).items() if (path.parent / name).exists()}
    with suppress(PlatewiseError):  # without the entry, the next write only asks
        write_atomically(path.parent / WRITTEN, json.dumps(ours | {path.name: digest}).encode())


def check_output(path: Path, force: bool = False) -> None:
    """Refuse as `write_output` would, before the work that leads up to it."""
    if path.is_dir():
        raise PlatewiseError(f"{path} is a folder; give a file's name")
    if force or not os.path.lexists(path):
        return
    ours = _written(path.parent).get(path.name)
    if ours != file_digest(path) if ours else not _is_our_page(path):
        why = "has changed since platewise wrote it" if ours else "was not written by platewise"
        raise PlatewiseError(
            f"{path} {why}, and is kept; choose another name, or give --force to replace it"
        )


def _is_our_page(path: Path) -> bool:
    """Reports and bench sheets from before there was a list are known by their titles."""
    with suppress(OSError):
        if path.suffix == ".html" and path.is_file():
            with path.open("rb") as file:
                return _OUR_PAGE.match(file.read(4096)) is not None
    return False


def file_digest(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _written(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / WRITTEN).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_atomically(path: Path, data: bytes) -> None:
    """Replace one of our hidden files in one step, so that nobody reads half of it."""
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path, keep: bool = False) -> Iterator[BinaryIO]:
    """A hidden draft, which takes the place of `path` once it is whole and on the disk.

    With `keep`, a file that has turned up there meanwhile stays instead.
    """
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
        if not (keep and path.exists()):
            draft.replace(path)
    except OSError as error:
        remedy = "close it if it is open in Excel, and check the folder and the room on the disk"
        raise PlatewiseError(f"{path}: cannot be written ({error.strerror}); {remedy}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
