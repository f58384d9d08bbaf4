"""A campaign as one zip file, which is an ordinary campaign once it is unzipped.

It needs no readable campaign file, takes no lock, and is restored once before it counts.
"""

import re
import tempfile
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import listed
from platewise_agent.domain.labs import open_lab
from platewise_agent.dosing.deck_file import DECK_FILE
from platewise_agent.loop.belonging import BACKUPS, check_belongs, check_not_emptied, how_to_restore
from platewise_agent.loop.loading import load_spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.load import file_text, named_paths
from platewise_agent.store import Ledger, Store
from platewise_agent.store.backup import check_integrity, copy_campaign
from platewise_agent.store.database import Database
from platewise_agent.store.locate import DATABASE_FILE, DATABASE_LINE, KEY_FILE, stored_in
from platewise_agent.tables import SUFFIXES
from platewise_agent.tables.outputs import WRITTEN, replacing

OUTSIDE = "outside"
"""Where a backup keeps the files that the campaign file names outside its folder."""

_OWN_FOLDERS = ("plates", "samples", "worklists", "results")
_OWN_SUFFIXES = (*SUFFIXES, ".xls", ".ods", ".rpt", ".zip", ".html", ".py", ".gwl")


@dataclass(frozen=True)
class Backup:
    """`notes` say what it lacks, and what must be mended before it opens."""

    file: Path
    notes: tuple[str, ...] = ()


def back_up(folder: Path | str, out: Path | str | None = None) -> Backup:
    """Save the campaign in a folder to a new zip file, by default a dated one in `backups/`."""
    folder = Path(folder).expanduser()
    if not (folder / FILE_NAME).is_file() and not (folder / DATABASE_FILE).is_file():
        raise PlatewiseError(f"{folder} has no {FILE_NAME}; give a campaign's folder")
    out = _destination(folder, None if out is None else Path(out))
    text, named = _standing_alone(folder)
    # Listed first, so that the backup has no file of a plate that its database lacks.
    files = _own_files(folder) | named
    try:
        store = _sound_store(folder)
    except PlatewiseError as error:
        if not (folder / DATABASE_FILE).is_file():
            raise
        out = _destination(folder, out.with_stem(f"{out.stem}-damaged"))
        _zip(out, text, files | {DATABASE_FILE: folder / DATABASE_FILE})
        remedy = (
            "" if "restore the database" in str(error) else f" To go on, {how_to_restore(folder)}."
        )
        kept = f"The files are saved as they are in {out}, which is no sound backup."
        raise PlatewiseError(f"{error}. {kept}{remedy}") from None
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ledger = _copy_database(store, scratch / DATABASE_FILE)
        loose = _loose_files(folder, files.values())
        read = {source.name for source in ledger.sources}
        files |= {name: folder / name for name in loose if name in read}
        _zip(out, text, files | {DATABASE_FILE: scratch / DATABASE_FILE})
        try:
            notes = _restored(out, scratch / "restored" / folder.resolve().name, folder, ledger)
        except (PlatewiseError, zipfile.BadZipFile, OSError) as error:
            out.unlink()
            raise PlatewiseError(f"{out} did not restore, so it was removed: {error}") from None
    if others := [name for name in loose if name not in files and folder / name != out]:
        notes.append(f"Left out, as they are not the campaign's own: {listed(others)}.")
    return Backup(out, tuple(notes))


def _destination(folder: Path, out: Path | None) -> Path:
    if out is None or out.is_dir():
        stem = f"{folder.resolve().name}-{datetime.now():%Y%m%d-%H%M%S}"
        place = out or folder / BACKUPS
        earlier = len([file for file in place.glob("*.zip") if file.name.startswith(stem)])
        out = place / (stem + f"-{earlier + 1}" * bool(earlier) + ".zip")
    if out.suffix.lower() != ".zip":
        raise PlatewiseError(f"{out}: a backup is a zip file; end its name in .zip")
    if out.exists():
        raise PlatewiseError(f"{out} exists, and a backup replaces nothing; choose another name")
    return out


def _standing_alone(folder: Path) -> tuple[str, dict[str, Path]]:
    """The campaign file without its shared database, and the tables that it names, brought in."""
    text, files = DATABASE_LINE.sub("", file_text(folder)), dict[str, Path]()
    for quoted, path in sorted(named_paths(folder).items()):
        if not path.is_file() or path.suffix.lower() not in SUFFIXES:
            continue
        name = path.relative_to(folder) if path.is_relative_to(folder) else Path("..")
        if ".." in name.parts:
            plain = re.sub(r"[\\\"]", "_", path.name)
            name = Path(OUTSIDE, str(len(files) + 1), plain)
            text = text.replace(quoted, f'"{name.as_posix()}"')
        files[name.as_posix()] = path
    return text, files


def _own_files(folder: Path) -> dict[str, Path]:
    """What is in the campaign's own folders. No link is followed, and no hidden file taken."""
    root = folder.resolve()
    named = (path.resolve() for path in named_paths(folder).values() if path.is_dir())
    places = {root / name for name in _OWN_FOLDERS} | {x for x in named if root in x.parents}
    found = [
        root / DECK_FILE,
        root / "measured.csv",
        *(file for place in places for file in place.rglob("*")),
    ]
    return {
        name.as_posix(): folder / name
        for file in sorted(found)
        if file.is_file() and file.resolve() == file
        for name in [file.relative_to(root)]
        if file.name == WRITTEN or (file.suffix.lower() in _OWN_SUFFIXES and not _hidden(name))
    }


def _hidden(name: Path) -> bool:
    return any(part.startswith((".", "~$")) for part in name.parts)


def _loose_files(folder: Path, taken: Collection[Path]) -> list[str]:
    """The names of the other files beside the campaign file."""
    return [
        file.name
        for file in sorted(folder.iterdir())
        if file.is_file() and not file.is_symlink() and file not in taken
        if file.name not in (FILE_NAME, DATABASE_FILE, KEY_FILE) and not _hidden(Path(file.name))
    ]


def _sound_store(folder: Path) -> Store:
    """The campaign's store, once all of it has been read without a fault."""
    check_not_emptied(folder)
    store = stored_in(folder) or Store.in_memory()
    check_integrity(store.database)
    check_belongs(folder, store.read(), store)
    store.events()
    return store


def _copy_database(store: Store, file: Path) -> Ledger:
    """The campaign as of one moment, in a database of its own."""
    if (key := store.key()) is None:
        return Ledger()
    copy = Store(Database.file(file))
    copy.create()
    copy_campaign(store.database, key, copy.database, store.identities()[key])
    return copy.read()


def _zip(out: Path, text: str, files: Mapping[str, Path]) -> None:
    with (
        replacing(out) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.writestr(FILE_NAME, text.encode("utf-8", "surrogateescape"))
        for name in progress.track(list(files), "Backing up"):
            if files[name].exists():
                archive.write(files[name], name)


def _restored(out: Path, copy: Path, folder: Path, ledger: Ledger) -> list[str]:
    """Unzip a backup, and raise unless it is the campaign. Returns what it depends on."""
    with zipfile.ZipFile(out) as archive:
        archive.extractall(copy)
    if Store(Database.file(copy / DATABASE_FILE)).read() != ledger:
        raise PlatewiseError("its database differs; check the disk")
    try:
        spec = load_spec(folder)
    except PlatewiseError as error:
        return [f"Its campaign file is saved as it is, and opens once this is mended: {error}"]
    try:
        open_lab(load_spec(copy), copy)
    except PlatewiseError as error:
        return [f"It has all the results, but needs more than it holds to open: {error}"]
    if spec.memory:
        return ["The other campaigns and databases in [memory] need backups of their own."]
    return []
