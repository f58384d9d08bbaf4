"""A campaign as the server holds it: shared by the scheduler, the API and the pages."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Activity, Campaign

MOST_WAITING = 8


class BusyError(PlatewiseError):
    """Nothing was changed, and the same request may be sent again."""


class Served:
    """`working` lists the long tasks under way. `notebook` says why that is behind, if it is."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.resolve().name
        self.activity = Activity()
        self.notebook = ""
        self.working: list[str] = []
        self.wake: Callable[[], None] = lambda: None
        self._campaign: Campaign | None = None
        self._waiting = threading.BoundedSemaphore(MOST_WAITING)

    @property
    def campaign(self) -> Campaign:
        """Opened on use, so that a faulty campaign file can be mended while the server runs."""
        if self._campaign is None:
            self._campaign = Campaign.open(self.folder)
            self._campaign.refits = False
        return self._campaign

    @contextmanager
    def changing(self) -> Iterator[Campaign]:
        """The campaign, for a request's change. The scheduler then refits and goes on.

        Only so many requests queue for the lock, so one busy campaign cannot use up the threads.
        """
        if not self._waiting.acquire(blocking=False):
            raise BusyError(f"{self.name} is busy; try again in a moment")
        try:
            yield self.campaign
        finally:
            self._waiting.release()
        self.wake()

    @contextmanager
    def show(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        """A `progress.Display` that keeps `working` up to date."""
        self.working.append(description)
        try:
            yield lambda steps=1: None
        finally:
            self.working.remove(description)


def by_name(folders: Iterable[Path]) -> dict[str, Served]:
    """The campaigns under their folders' names, which is how URLs know them."""
    found: dict[str, Served] = {}
    for served in map(Served, folders):
        first = found.setdefault(served.name, served)
        if first.folder.resolve() != served.folder.resolve():
            raise PlatewiseError(f"{first.folder} and {served.folder} share a name; rename one")
    return found
