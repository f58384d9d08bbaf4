"""What a new campaign starts from: an empty form, an example, or a copy of another."""

import re
import shutil
import tempfile
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from platewise.web.service.roster import MAX_CAMPAIGNS, Roster
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.paths import path_in
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.load import file_text

BLANK = '[plate]\nsize = 24\n\n[targets.yield]\ngoal = "max"\n'

_NAME = re.compile(r"\w([\w .,()+&#-]{0,58}[\w)])?")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)  # no folder on Windows
_OWN = ("name", "database", "lab", "notebook", "memory", "dropped", "changed")
"""What leads outside a campaign, or tells of its past. A copy has none of it."""
_PAST = ("was", "mended", "renamed", "earlier")
_FILE_KEYS = ("substances", "descriptors", "kit", "file", "products", "map", "definition")


def check_name(name: str, campaigns: Roster) -> None:
    if not _NAME.fullmatch(name) or _DEVICE.fullmatch(name):
        raise PlatewiseError("give a name of up to 60 letters, digits, spaces and hyphens")
    taken = [*campaigns, *(path.name for path in campaigns.roots[0].iterdir())]
    if name.casefold() in map(str.casefold, taken):
        raise PlatewiseError(f"{name} is taken; choose another name")
    if len(campaigns) >= MAX_CAMPAIGNS:
        raise PlatewiseError(f"a server takes {MAX_CAMPAIGNS} campaigns; move some away first")


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """A folder of that name, out of the scheduler's sight."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as parent:
        (folder := Path(parent) / name).mkdir()
        yield folder


def publish(folder: Path, campaigns: Roster) -> None:
    """Move a campaign from `scratch` to the server's folder, whole or not at all."""
    root = campaigns.roots[0]
    with tempfile.TemporaryDirectory(prefix=".", dir=root) as hidden:
        shutil.copytree(folder, Path(hidden) / folder.name).rename(root / folder.name)
    campaigns.refresh()


def start_copy(folder: Path, original: Path) -> None:
    """The original's file and lists, with none of its results."""
    document: Any = tomlkit.parse(file_text(original).removeprefix("\ufeff"))
    lab = document.get("lab", {})
    simulated, approval = lab.get("kind") == "virtual", lab.get("approval")
    for key in _OWN:
        if not (key == "lab" and simulated):
            document.pop(key, None)
    if approval and not simulated:
        document["lab"] = {"approval": True}
    document.get("schedule", {}).pop("webhook_variable", None)
    for table in (*document.get("factors", {}).values(), *document.get("targets", {}).values()):
        for key in _PAST:
            table.pop(key, None)
    for key in ("factors", "plate", "reaction", "results", "dosing"):
        _copy_files(document.get(key), original, folder)
    (folder / FILE_NAME).write_text(tomlkit.dumps(document), encoding="utf-8", newline="")


def _copy_files(table: Any, original: Path, folder: Path) -> None:
    for key, value in table.items() if isinstance(table, MutableMapping) else ():
        if key in _FILE_KEYS and isinstance(value, str):
            table[key] = _copied(path_in(original, value), folder)
        elif key == "kit" and isinstance(value, list):
            for place, kit in enumerate(value):
                if isinstance(kit, str):
                    value[place] = _copied(path_in(original, kit), folder)
                _copy_files(kit, original, folder)
        elif key not in ("substances", "only_with", "levels", "max_levels"):  # keyed by names
            _copy_files(value, original, folder)


def _copied(file: Path, folder: Path) -> str:
    name = file.name
    while (folder / name).exists() and (folder / name).read_bytes() != file.read_bytes():
        name = f"other-{name}"
    shutil.copyfile(file, folder / name)
    return name
