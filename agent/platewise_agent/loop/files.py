"""Each plate's files. They are copies of what is stored, and are never overwritten."""

from contextlib import suppress
from pathlib import Path

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.intake import sample_list
from platewise_agent.store import Ledger
from platewise_agent.tables import table_bytes, write_atomically


def plate_file(folder: Path, number: int) -> Path:
    return folder / "plates" / f"plate-{number:03}.csv"


def samples_file(folder: Path, number: int) -> Path:
    """Apart from the plates, so that every table in `plates/` has the same columns."""
    return folder / "samples" / f"samples-{number:03}.csv"


_VIEWS = {plate_file: Plate.to_frame, samples_file: sample_list}


def make_room(folder: Path, plate: Plate) -> None:
    """Refuse a new plate whose number is on another plate's file, which someone may have run.

    A sample list that is left over bears another plate's id, so it is renamed.
    """
    file = plate_file(folder, plate.number)
    if file.exists() and file.read_bytes() != table_bytes(plate.to_frame()):
        raise PlatewiseError(
            f"{file} exists, but the database has no plate {plate.number}; restore the database"
            " that it came from, or move the file, and any results for it, out of the campaign"
        )
    if (file := samples_file(folder, plate.number)).exists():
        file.rename(file.with_name(f"before-{plate.id}.csv"))


def write_files(folder: Path, plate: Plate) -> None:
    """Write those of a plate's files that are missing."""
    for path, view in _VIEWS.items():
        if not (file := path(folder, plate.number)).exists():
            write_atomically(file, table_bytes(view(plate)))


def restore_files(folder: Path, ledger: Ledger) -> None:
    """Write what is missing, and rename a cancelled plate's files so that nobody sets it up."""
    for number, plate in ledger.plates.items():
        files = [path(folder, number) for path in _VIEWS]
        if plate.state is PlateState.CANCELLED:
            for file in files:
                renamed = file.with_name(f"cancelled-{file.name}")
                if file.exists() and not renamed.exists():
                    with suppress(OSError):  # open in Excel; a later command tries again
                        file.rename(renamed)
        elif not all(file.exists() for file in files):
            write_files(folder, ledger.plate(number))


def restore_if_possible(folder: Path | None, ledger: Ledger) -> None:
    """As `restore_files`, for a command that must also work in a folder that is read-only."""
    if folder is not None:
        with suppress(PlatewiseError):
            restore_files(folder, ledger)
