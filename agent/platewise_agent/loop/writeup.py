"""Keeping the notebook in step with the campaign, apart from the loop and under its own lock."""

import hashlib
import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from filelock import FileLock, Timeout

from platewise_agent.core.errors import InputError
from platewise_agent.core.paths import bare_name
from platewise_agent.domain.notebooks import (
    Attachment,
    Notebook,
    NotebookDownError,
    NotebookError,
    open_notebook,
)
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop.arrivals import record_unseen
from platewise_agent.loop.pages import plan_name, plate_page, plate_title
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.tables import SUFFIXES, read_bytes
from platewise_agent.tables.sheet import MAX_BYTES

LOCK_FILE = ".notebook.lock"
TIMEOUTS_IN_DOUBT = 3
"""A request for an entry that got no answer may be carried out for so many timeouts more."""

_RECEIPT = "notebook"


@dataclass
class WrittenUp:
    """The plates whose entries were `written`, and those with results `recorded` from there.

    `refused` gives the reason for each attachment that was not read. `problems` say what is behind.
    """

    written: list[int] = field(default_factory=list)
    recorded: list[int] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    down: bool = False
    busy: bool = False


def write_up(work: Workspace, closed_too: bool = True) -> WrittenUp:
    """Read results attached to entries, then write the entries that are behind.

    Without `closed_too`, only open plates are searched for attachments.
    """
    done = WrittenUp()
    if work.spec.notebook.kind is None or work.folder is None or not work.read().ledger.plates:
        return done
    try:
        with (
            FileLock(work.folder / LOCK_FILE, timeout=0),
            work.store.database.lock(f"platewise notebook {work.store.key()}"),
            closing(open_notebook(work.spec.notebook)) as notebook,
        ):
            receipts = work.store.receipts(_RECEIPT)
            for number in work.read().ledger.plates:
                try:
                    _Entry(work, notebook, number, receipts.get(number, {})).sync(closed_too, done)
                except NotebookDownError:
                    raise
                except NotebookError as error:
                    done.problems.append(f"The entry of plate {number} is behind: {error}.")
    except NotebookDownError as error:
        done.problems.append(f"The notebook is behind: {error}.")
        done.down = True
    except Timeout:
        done.busy = True
    return done


class _Entry:
    """One plate's entry. Its receipt holds the entry's id, and what was written and read."""

    def __init__(
        self, work: Workspace, notebook: Notebook, number: int, receipt: dict[str, Any]
    ) -> None:
        self._work = work
        self._notebook = notebook
        self._number = number
        url = work.spec.notebook.url
        self._receipt: dict[str, Any] = receipt if receipt.get("url") == url else {"url": url}

    def sync(self, closed_too: bool, done: WrittenUp) -> None:
        plate = self._work.read().ledger.plates[self._number]
        cancelled = plate.state is PlateState.CANCELLED
        if cancelled and self._receipt.keys() == {"url"}:
            return
        entry = self._receipt.get("entry") or self._open(plate.id)
        if (plate.open or closed_too) and not cancelled and not self._work.lab.simulated:
            for attachment in self._notebook.attachments(entry):
                if attachment.id not in self._receipt.get("read", []):
                    self._read(entry, attachment, done)
        state = self._work.read()
        if (version := _version(state, self._number)) != self._receipt.get("version"):
            self._notebook.write(entry, plate_page(state, self._number))
            self._keep(version=version)
            done.written.append(self._number)

    def _open(self, marker: str) -> str:
        """Creating cannot be repeated safely, so the attempt is stored before it is made."""
        if (entry := self._notebook.find(marker)) is None:
            doubt = TIMEOUTS_IN_DOUBT * self._work.spec.notebook.timeout
            if abs(time.time() - self._receipt.get("asked", 0)) < doubt:
                raise NotebookError("it was asked for, and may yet appear")
            self._keep(asked=time.time())
            try:
                entry = self._notebook.create(plate_title(self._work.read(), self._number))
            except NotebookError as error:
                if not (isinstance(error, NotebookDownError) and error.unsure):
                    self._keep(asked=0)
                raise
        self._keep(entry=entry)
        return entry

    def _read(self, entry: str, attachment: Attachment, done: WrittenUp) -> None:
        work, number = self._work, self._number
        name = bare_name(attachment.name)
        if not name.lower().endswith((*SUFFIXES, ".xls")):
            return
        data = self._notebook.download(entry, attachment, MAX_BYTES + 1)
        plan = plan_name(work.read().ledger.plates[number].id)
        try:
            # The plan comes back under its own name once a chemist has added a column to it.
            if name != plan or data != plate_page(work.read(), number).files[plan]:
                table = read_bytes(data, name)
                with work.locked() as state:
                    if record_unseen(work, state, table, number).changed:
                        done.recorded.append(number)
        except InputError as error:
            self._notebook.comment(entry, f"platewise read no results from {error}")
            done.refused.append(f"Plate {number}: {error}")
            with work.locked() as state, work.write(state) as writer:
                writer.log(state.ledger.plates[number], "not read", str(error))
        self._keep(read=[*self._receipt.get("read", []), attachment.id])

    def _keep(self, **more: Any) -> None:
        self._receipt = {**self._receipt, **more}
        self._work.store.keep_receipt(self._number, _RECEIPT, self._receipt)


def _version(state: Snapshot, number: int) -> str:
    """Changes when the plate does, and not with the campaign file: old entries may be signed."""
    plate = state.ledger.plates[number]
    results = [len(well.results) for well in plate.wells]
    return hashlib.sha256(f"{plate.state} {state.set_aside(number)} {results}".encode()).hexdigest()
