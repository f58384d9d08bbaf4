"""A campaign as one zip file, which is an ordinary campaign once it is unzipped."""

import tempfile
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import tomlkit

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.store import Store
from platewise_agent.store.backup import copy_campaign
from platewise_agent.store.database import Database
from platewise_agent.store.locate import DATABASE_FILE, KEY_FILE
from platewise_agent.tables.outputs import replacing

BACKUPS = "backups"


def back_up(work: Workspace, out: Path | None) -> Path:
    """Zip the folder with its database as of one moment. No lock is taken, so nobody waits."""
    if (folder := work.folder) is None:
        raise PlatewiseError("a campaign without a folder cannot be backed up")
    dated = f"{folder.resolve().name}-{datetime.now():%Y%m%d-%H%M%S}.zip"
    out = folder / BACKUPS / dated if out is None else out / dated if out.is_dir() else out
    if out.suffix.lower() != ".zip":
        raise PlatewiseError(f"{out}: a backup is a zip file; end its name in .zip")
    if out.exists():
        raise PlatewiseError(f"{out} exists, and a backup replaces nothing; choose another name")
    # Listed first, so that the backup has no file of a plate that its database lacks.
    files = list(_files(folder))
    with (
        replacing(out) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        _add_database(archive, work)
        archive.writestr(FILE_NAME, _standing_alone(folder / FILE_NAME))
        for file in progress.track(files, "Backing up"):
            if file.exists():
                archive.write(file, file.relative_to(folder))
    return out


def _files(folder: Path) -> Iterator[Path]:
    """All but databases, earlier backups, and hidden files, where secrets tend to be."""
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        hidden = any(part.startswith((".", "~$")) for part in parts)
        ours = parts[0] in (BACKUPS, FILE_NAME, KEY_FILE) or file.suffix in (".db", ".db-journal")
        if file.is_file() and not hidden and not ours:
            yield file


def _add_database(archive: zipfile.ZipFile, work: Workspace) -> None:
    if (key := work.store.key()) is None:
        return
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / DATABASE_FILE
        copy = Store(Database.file(file))
        copy.create()
        copy_campaign(work.store.database, key, copy.database, work.spec.name)
        archive.write(file, DATABASE_FILE)


def _standing_alone(file: Path) -> str:
    """The campaign file without its shared database, which may be the very thing that is lost."""
    document = tomlkit.parse(file.read_text(encoding="utf-8-sig"))
    document.pop("database", None)
    return tomlkit.dumps(document)
