"""What the dashboard keeps in memory between requests: long work, uploads and notices."""

import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from fastapi import UploadFile

from platewise.web.service.served import Served
from platewise_agent.core import progress
from platewise_agent.core.paths import bare_name

UPLOADS_KEPT, NOTICES_KEPT = 8, 64

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    """The latest few of something, each under a key that can go in an address."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._items: dict[str, Item] = {}

    def put(self, item: Item, key: str = "") -> str:
        key = key or secrets.token_hex(8)
        with self._lock:
            self._items = dict([*self._items.items(), (key, item)][-self._most :])
        return key

    def get(self, key: str) -> Item | None:
        return self._items.get(key)

    def take(self, key: str) -> Item | None:
        with self._lock:
            return self._items.pop(key, None)


class Job:
    """Work in a thread of its own, so that no request waits for it. `basis` is what it is for."""

    def __init__(self, basis: object, work: Callable[[], Any]) -> None:
        self.basis = basis
        self.id = secrets.token_hex(8)
        self.doing = "Starting"
        self.future: Future = Future()
        threading.Thread(target=copy_context().run, args=(self._run, work), daemon=True).start()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with progress.shown_by(self._show):
                self.future.set_result(work())
        except Exception as error:  # raised again in the request that asks for the result
            self.future.set_exception(error)

    @contextmanager
    def _show(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        self.doing = description
        yield lambda steps=1: None


class Upload(NamedTuple):
    """A file that is not saved yet. It is `aside` if the watched folder refused it."""

    data: bytes
    name: str
    aside: bool = False

    @classmethod
    def of(cls, file: UploadFile) -> "Upload":
        name = bare_name(file.filename or "")[-200:]
        return cls(file.file.read(), name or "an upload")


class Transient:
    """One campaign's. It runs one job of each kind at a time, however often it is asked."""

    def __init__(self) -> None:
        self.uploads: Shelf[Upload] = Shelf(UPLOADS_KEPT)
        self.saved: Shelf[str] = Shelf(NOTICES_KEPT)  # what became of an upload
        self.notices: Shelf[str] = Shelf(NOTICES_KEPT)
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def job(self, kind: str, basis: object, work: Callable[[], Any], awaited: str = "") -> Job:
        """The last job of a kind if it is running, `awaited` or up to date, and else a new one."""
        with self._lock:
            job = self._jobs.get(kind)
            if job and (not job.future.done() or job.id == awaited):
                return job
            if job is None or job.basis != basis or job.future.exception():
                job = self._jobs[kind] = Job(basis, work)
            return job

    def last(self, kind: str) -> Job | None:
        return self._jobs.get(kind)


_desks: WeakKeyDictionary[Served, Transient] = WeakKeyDictionary()


def transient(served: Served) -> Transient:
    return _desks.setdefault(served, Transient())
