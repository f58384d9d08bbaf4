"""A campaign as the server holds it: shared by the scheduler, the API and the pages."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Activity, Alert, Campaign
from platewise_agent.loop.ranking import Ranked, ranked
from platewise_agent.loop.state import Snapshot

MOST_WAITING = 8
GLANCE_SECONDS = 30


class BusyError(PlatewiseError):
    """Nothing was changed, and the same request may be sent again."""


@dataclass(frozen=True)
class Glance:
    """A campaign as a list shows it, read `at` a monotonic time. A `fault` leaves no `state`."""

    at: float
    state: Snapshot | None = None
    needs: Sequence[Alert] = ()
    best: Sequence[Ranked] = ()
    fault: str = ""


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
        self._changing = threading.Lock()
        self._glance: Glance | None = None

    @property
    def campaign(self) -> Campaign:
        """Opened on use, so that a faulty campaign file can be mended while the server runs."""
        if self._campaign is None:
            self._campaign = Campaign.open(self.folder)
            self._campaign.refits, self._campaign.fresh_for = False, 1.0
        return self._campaign

    def glance(self) -> Glance:
        """The campaign at the scheduler's last look, so that a long list reads no files."""
        last = self._glance
        return last if last and time.monotonic() - last.at < GLANCE_SECONDS else self.read()

    def keep_glance(self) -> None:
        self._glance = self.read()

    def read(self) -> Glance:
        """The campaign now."""
        now = time.monotonic()
        try:
            campaign = self.campaign
            state = campaign.state()
            return Glance(now, state, campaign.needs(), ranked(state, 1))
        except (PlatewiseError, OSError) as error:
            return Glance(now, fault=str(error))

    @contextmanager
    def changing(self) -> Iterator[Campaign]:
        """The campaign, for a request's change. The scheduler then refits and goes on."""
        with self.turn():
            yield self.campaign

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Requests take turns. Only so many queue, so one campaign cannot use up the threads."""
        if not self._waiting.acquire(blocking=False):
            raise BusyError(f"{self.name} is busy; try again in a moment")
        try:
            with self._changing:
                yield
        finally:
            self._glance = None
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
