"""Each plate's files. They are copies of what is stored, and are never overwritten."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.labs import Withdrawing
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.intake import sample_list
from platewise_agent.store import Ledger
from platewise_agent.tables import write_atomically
from platewise_agent.tables.outputs import file_digest
from platewise_agent.tables.write import csv_bytes

if TYPE_CHECKING:
    from platewise_agent.loop.workspace import Workspace

_RECEIPT = "files"


def plate_file(folder: Path, number: int) -> Path:
    return folder / "plates" / f"plate-{number:03}.csv"


def samples_file(folder: Path, number: int) -> Path:
    """Apart from the plates, so that every table in `plates/` has the same columns."""
    return folder / "samples" / f"samples-{number:03}.csv"


_VIEWS = {plate_file: Plate.columns, samples_file: sample_list}


def make_room(folder: Path, plate: Plate) -> None:
    """Rename a sample list that is left over, as it bears another plate's id."""
    if (file := samples_file(folder, plate.number)).exists():
        file.rename(file.with_name(f"before-{plate.id}.csv"))


def write_files(folder: Path, plate: Plate) -> None:
    """Write those of a plate's files that are missing."""
    for path, view in _VIEWS.items():
        if not (file := path(folder, plate.number)).exists():
            write_atomically(file, csv_bytes(view(plate)))


def note_written(work: "Workspace", plate: int, file: Path) -> None:
    if work.folder is not None:
        path, root = file.resolve(), work.folder.resolve()
        name = str(path.relative_to(root) if path.is_relative_to(root) else path)
        known = work.store.receipt(plate, _RECEIPT)
        with suppress(PlatewiseError):  # a folder that is read-only
            work.store.keep_receipt(plate, _RECEIPT, {**known, name: file_digest(file)})


def withdraw(work: "Workspace", number: int) -> None:
    """Leave nothing of a cancelled plate where a person or a robot would run it."""
    if (folder := work.folder) is None:
        return
    ledger = work.store.read()
    restore_if_possible(folder, ledger)
    written = work.store.receipt(number, _RECEIPT).items()
    elsewhere = [folder / name for name, digest in written if file_digest(folder / name) == digest]
    stuck = [file for file in (*_runnable(folder, number), *elsewhere) if not _rename(file)]
    if isinstance(work.lab, Withdrawing):
        work.lab.withdraw(ledger.plate(number))
    if stuck:
        raise PlatewiseError(
            f"plate {number} is cancelled, but {stuck[0]} could not be renamed; close it, and"
            " cancel the plate again"
        )


def _runnable(folder: Path, number: int) -> list[Path]:
    worklists = (folder / "worklists").glob(f"plate-{number:03}[!0-9]*")
    return [*(file for path in _VIEWS if (file := path(folder, number)).exists()), *worklists]


def _rename(file: Path) -> bool:
    """Says whether the name is free afterwards. A file that is open in Excel keeps it."""
    names = (f"cancelled-{f'{n}-' * (n > 1)}{file.name}" for n in count(1))
    with suppress(OSError):
        file.rename(next(path for name in names if not (path := file.with_name(name)).exists()))
    return not file.exists()


def restore_files(folder: Path, ledger: Ledger) -> None:
    """Write what is missing, and rename a cancelled plate's files so that nobody sets it up."""
    for number, plate in ledger.plates.items():
        files = [path(folder, number) for path in _VIEWS]
        if plate.state is PlateState.CANCELLED:
            for file in _runnable(folder, number):
                _rename(file)
        elif not all(file.exists() for file in files):
            write_files(folder, ledger.plate(number))


def restore_if_possible(folder: Path | None, ledger: Ledger) -> None:
    """As `restore_files`, for a command that must also work in a folder that is read-only."""
    if folder is not None:
        with suppress(PlatewiseError):
            restore_files(folder, ledger)
