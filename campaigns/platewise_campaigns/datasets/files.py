"""Dataset files, each pinned to a commit of its public repository and to a SHA-256."""

import csv
import hashlib
import os
from functools import cache
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from platewise_agent.core.errors import PlatewiseError, nearest

DATA_VARIABLE = "PLATEWISE_DATA"
HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 20


class DatasetUnavailableError(PlatewiseError):
    """A file is not on this computer and could not be downloaded."""


@cache
def sources() -> dict[str, dict[str, str]]:
    """Each file's `sha256`, `repository`, `commit` and `path`, by its name here."""
    lines = files(__package__).joinpath("sources.csv").read_text("utf-8").splitlines()
    return {row["file"]: row for row in csv.DictReader(lines)}


def url_of(name: str) -> str:
    """Where a file is downloaded from."""
    source = _source(name)
    return f"{HOST}/{source['repository']}/{source['commit']}/{quote(source['path'])}"


def local_copy(name: str) -> Path | None:
    """The file in a folder of `PLATEWISE_DATA`, or an earlier download. Never uses the network."""
    expected = _source(name)["sha256"]
    folders = filter(None, os.environ.get(DATA_VARIABLE, "").split(os.pathsep))
    for path in filter(Path.is_file, (Path(folder) / name for folder in folders)):
        if _sha256(path) != expected:
            raise PlatewiseError(
                f"{path} differs from the published file, so figures from it would not compare; "
                f"replace it with {url_of(name)}"
            )
        return path
    path = _cache() / name
    return path if path.is_file() and _sha256(path) == expected else None


def fetch(name: str) -> Path:
    """The path of a file such as "hitea/ullmann.csv", downloaded if there is no local copy."""
    return local_copy(name) or download(name)


def download(name: str) -> Path:
    """Copy a file from its repository into the user's cache, and check it."""
    import pooch

    target = _cache() / name
    try:
        pooch.retrieve(
            url_of(name),
            known_hash=f"sha256:{_source(name)['sha256']}",
            fname=target.name,
            path=target.parent,
            downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS),
        )
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise DatasetUnavailableError(
            f"could not download {url_of(name)} ({cause}); try again when online, or save it as "
            f"{name} in a folder and set {DATA_VARIABLE} to that folder"
        ) from None
    return target


def _source(name: str) -> dict[str, str]:
    if name not in sources():
        raise PlatewiseError(f"there is no dataset file {name!r}; {nearest(name, sources())}")
    return sources()[name]


def _cache() -> Path:
    import pooch

    return Path(pooch.os_cache("platewise"))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
