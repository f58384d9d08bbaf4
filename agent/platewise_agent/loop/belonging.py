"""The one check that a database is the one that its folder's plates came from."""

import re
from pathlib import Path

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import listed
from platewise_agent.intake.samples import find_name
from platewise_agent.loop.files import plate_file, samples_file
from platewise_agent.store import Ledger, Store
from platewise_agent.store.locate import DATABASE_FILE

BACKUPS = "backups"

_NUMBERED = re.compile(r"(?:cancelled-)?plate-(\d{3,9})\.csv")


def check_not_emptied(folder: Path) -> None:
    """Refuse a file of no bytes, which SQLite would take for a new database."""
    if (file := folder / DATABASE_FILE).is_file() and not file.stat().st_size:
        raise PlatewiseError(
            f"{file} is empty, as after a failed copy; {how_to_restore(folder)}. To start anew,"
            " copy only the campaign file and its reagent lists to a new folder"
        )


def check_belongs(folder: Path, ledger: Ledger, store: Store) -> None:
    """Refuse a database that is missing, older than the folder, or another campaign's."""
    # A plate is stored before its files are written, so a second reading has every such plate.
    if (stray := _stray(folder, ledger)) and stray == _stray(folder, store.read()):
        file, number = stray
        why = "another" if number in ledger.plates else "no"
        raise PlatewiseError(
            f"{file} exists, but the database has {why} plate {number}, so it is lost, out of date"
            f" or another campaign's; {how_to_restore(folder)}. To go on without that plate, move"
            " its files, and any results for it, out of the campaign"
        )


def how_to_restore(folder: Path) -> str:
    files = [*folder.glob(f"{BACKUPS}/*.zip"), *folder.glob("campaign.*.db")]
    files = [file for file in files if not file.stem.endswith("-damaged")]
    files.sort(key=lambda file: file.stat().st_mtime, reverse=True)
    if not files:
        return "restore the database from wherever you keep a backup, as the folder has none"
    names = listed([file.relative_to(folder) for file in files], 3)
    return f"restore the database from a backup (newest first: {names})"


def _stray(folder: Path, ledger: Ledger) -> tuple[Path, int] | None:
    """A file of a plate that the database lacks, and that plate's number."""
    for file in sorted(plate_file(folder, 1).parent.glob("*plate-*.csv")):
        if (found := _NUMBERED.fullmatch(file.name)) and int(found[1]) not in ledger.plates:
            return file, int(found[1])
    if last := max(ledger.plates, default=0):
        file = samples_file(folder, last)
        if file.is_file():
            named = find_name(file.read_text("utf-8", errors="replace"))
            if named and all(plate.id != named[0] for plate in ledger.plates.values()):
                return file, last
    return None
