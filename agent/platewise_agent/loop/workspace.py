"""What the parts of the loop work with: the campaign file, its lab, its store and its lock."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, Self

from platewise_agent.core import progress
from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.domain.history import History
from platewise_agent.domain.labs import Lab, open_lab
from platewise_agent.loop.belonging import check_belongs, check_not_emptied
from platewise_agent.loop.edits import edit_faults
from platewise_agent.loop.loading import load_spec
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.load import file_text
from platewise_agent.store import Store, Writer
from platewise_agent.store.locate import open_store, stored_in

LOCK_FILE = ".campaign.lock"
LOCK_SECONDS = 900

Proposer = Callable[[Spec, History, Sequence[Condition] | None], Any]
"""Returns the `wells`, `seed` and `note` of the next plate, as `proposer.propose` does."""


@dataclass
class Workspace:
    """Without a `folder` no files are written. Without a `proposer` the usual one is used.

    One that is `rescued` has the last stored spec in place of a faulty file, and is only read.
    """

    spec: Spec
    lab: Lab
    store: Store
    folder: Path | None = None
    proposer: Proposer | None = None
    rescued: bool = False
    _state: Snapshot | None = None
    _loaded: tuple[str, float] = ("", -inf)
    _threads: Any = field(default_factory=threading.Lock)

    @classmethod
    def open(cls, folder: Path, last: Self | None = None, fresh_for: float = 0) -> Self:
        """The campaign in a folder as its file now reads, which is `last` if nothing changed.

        While the file's text stays the same, the lists that it names are `fresh_for` some seconds.
        """
        if folder.is_file():
            raise PlatewiseError(f"{folder} is a file; give the campaign's folder instead")
        if last is not None and last.rescued:
            return last
        text, now = file_text(folder) if fresh_for else "", monotonic()
        if last is not None and text == last._loaded[0] and now - last._loaded[1] < fresh_for:
            check_not_emptied(folder)
            return last
        spec = load_spec(folder)
        check_not_emptied(folder)
        if last is None or spec.model_dump_json() != last.spec.model_dump_json():
            last = cls.with_spec(folder, spec)
        last._loaded = text, now
        return last

    @classmethod
    def with_spec(cls, folder: Path, spec: Spec) -> Self:
        lab = open_lab(spec, folder)
        return cls(spec, lab, open_store(folder, spec, _folder_lock(folder)), folder)

    @classmethod
    def as_stored(cls, folder: Path) -> Self | None:
        """The campaign under the file that it last stored something with, if it ever has."""
        check_not_emptied(folder)
        if (store := stored_in(folder)) is None or not (versions := store.read().versions):
            return None
        spec = versions[max(versions)].spec
        return cls(spec, open_lab(spec, folder), store, folder, rescued=True)

    @property
    def file(self) -> str:
        """The campaign file, for messages."""
        return str(self.folder / FILE_NAME) if self.folder else FILE_NAME

    def command(self, name: str, rest: str = "") -> str:
        """A command on this campaign, for messages."""
        folder = str(self.folder or "FOLDER")
        plain = all(c.isalnum() or c in "/\\:._-" for c in folder)
        words = ("platewise", name, folder if plain else f'"{folder}"', rest)
        return f"`{' '.join(words).strip()}`"

    def read(self) -> Snapshot:
        """The campaign now. Reading takes no lock."""
        ledger, state = self.store.read(), self._state
        if state is None or state.ledger is not ledger:
            if self.folder and not self.rescued:
                check_belongs(self.folder, ledger, self.store)
            lab = self.lab
            state = Snapshot(
                self.spec, ledger, state, self.folder, lab.simulated, lab.needs_approval
            )
            if faults := edit_faults(state):
                raise InputError(self.file, faults)
            self._state = state
        return state

    @contextmanager
    def locked(self) -> Iterator[Snapshot]:
        """The campaign, which no other thread, process or computer changes meanwhile."""
        if self.rescued:
            raise PlatewiseError(f"{self.file} has a fault; mend it before you change the campaign")
        with _folder_lock(self.folder) if self.folder else self._threads, self.store.lock():
            state = self.read()
            self.check_lab(state)
            yield state

    def write(self, state: Snapshot) -> AbstractContextManager[Writer]:
        """One transaction on top of `state`."""
        return self.store.write(state.ledger, self.spec, self.lab.simulated)

    def check_lab(self, state: Snapshot) -> None:
        """Refuse a change of lab that would mix simulated results with real ones."""
        ledger = state.ledger
        if self.lab.simulated:
            mixed = any(not ledger.versions[source.version].simulated for source in ledger.sources)
        else:
            # A table's own simulated rows were no lab's doing. They keep their label.
            simulated = (source for source in ledger.sources if source.simulated)
            mixed = any(ledger.versions[source.version].simulated for source in simulated)
        if mixed:
            held, lab = ("real", "simulated") if self.lab.simulated else ("simulated", "real")
            raise PlatewiseError(
                f"{self.file}: lab.kind: the campaign holds {held} results, and"
                f" {self.spec.lab.kind!r} is a {lab} lab; put the old lab back, or copy the"
                " campaign file and its reagent lists to a new folder"
            )


@contextmanager
def _folder_lock(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        try:
            with progress.task("Waiting for another platewise to finish with this campaign"):
                lock.acquire(timeout=LOCK_SECONDS)
        except Timeout:
            raise PlatewiseError(f"{folder} is busy in another process; stop that one") from None
    try:
        yield
    finally:
        lock.release()
