"""The lab that is a folder: plates out and results in as files."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from platewise_agent.core.errors import InputError
from platewise_agent.domain.plates import Plate
from platewise_agent.intake.inbox import Inbox
from platewise_agent.spec import Section, Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.durations import Duration
from platewise_agent.tables import Table, table_bytes, write_atomically

SENT = ".sent"


class FolderOptions(Section):
    """`results` is the folder in which results are looked for. `Inbox` explains the rest."""

    results: str = "results"
    settle: Duration = 2
    patience: Duration = 60
    shared: bool = False


class _OwnOptions(FolderOptions):
    """`outbox` is a folder that a robot's software watches, so it implies `approval`."""

    outbox: str | None = None
    approval: bool = False


class FolderLab:
    """Answers with the files named after a plate, such as `results/plate-001.xlsx`."""

    simulated = False

    def __init__(self, spec: Spec, folder: Path, options: FolderOptions | None = None) -> None:
        """A lab that gets its results through this one passes its own `options`."""
        own = _OwnOptions() if options else spec.lab.options(_OwnOptions)
        options = options or own
        self.results = folder / options.results
        self.inbox = Inbox(self.results, options.settle, options.patience, options.shared)
        self.needs_approval = own.approval or own.outbox is not None
        self._outbox = None if own.outbox is None else folder / own.outbox
        self._sent = folder / SENT
        taken = (folder, folder / "plates", folder / "samples", self._outbox or folder)
        if self.results.resolve() in {path.resolve() for path in taken}:
            raise InputError(FILE_NAME, ["lab.results: holds other files; name a new folder"])

    def offered(self) -> None:
        return None

    def submit(self, plate: Plate) -> None:
        """Make room for the answer, and put the plate in the outbox if there is one.

        The robot may delete the file, so its absence proves nothing. Instead a hidden draft is
        written, then noted as sent, then renamed: after a crash, a note without a draft means done.
        """
        self.results.mkdir(parents=True, exist_ok=True)
        if self._outbox is None:
            return
        draft, note = self._outbox / f".{plate.id}.draft", self._sent / plate.id
        if not self._outbox.is_dir():  # perhaps a share that is offline, with the draft on it
            raise InputError(FILE_NAME, [f"lab.outbox: {self._outbox} is not there; create it"])
        if not note.exists():
            write_atomically(draft, table_bytes(plate.to_frame()))
            write_atomically(note, b"")
        if draft.exists():
            draft.rename(self._outbox / f"{plate.id}.csv")

    def withdraw(self, plate: Plate) -> None:
        """Take the plate out of the outbox, where a file under any name might be run."""
        if self._outbox and (file := self._outbox / f"{plate.id}.csv").exists():
            shutil.move(file, self._sent.parent / "plates" / f"cancelled-{file.name}")

    def collect(self, plate: Plate) -> Sequence[Table]:
        return [
            arrival.table
            for arrival in self.inbox.look()
            if arrival.table is not None
            and (
                plate.id in arrival.ids
                or (arrival.number == plate.number and not self.inbox.shared)
            )
        ]
