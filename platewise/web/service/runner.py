"""The scheduler's two jobs for one campaign. Neither ever raises, so one failure stops no other."""

import logging
import threading
from datetime import UTC, datetime, timedelta

from platewise.web.service.served import Served
from platewise.web.service.webhooks import Messenger
from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Activity, Alert, Turn
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec.notebook import NotebookSpec
from platewise_agent.spec.schedule import ScheduleSpec

FAILURES_BEFORE_ALERT = 3
LONGEST_BACKOFF = 60.0
OLD_ENTRIES_EVERY = 20
"""The entries of closed plates are searched for late results at one look in so many."""

log = logging.getLogger(__name__)


class Runner:
    """Each job returns when it is next due."""

    def __init__(self, served: Served, stopping: threading.Event) -> None:
        self.served = served
        self._stopping = stopping
        self._since = datetime.now(UTC)
        self._schedule, self._notebook = ScheduleSpec(), NotebookSpec()
        self._messenger = Messenger(served.name, served.folder)
        self._last: Snapshot | None = None
        self._failures = self._notebook_failures = self._notebook_looks = self._told = 0

    def look(self) -> datetime:
        """Move the campaign as far as it can go, and tell a person what they need to know."""
        try:
            with progress.shown_by(self.served.show):
                alerts, start = self._advance()
            self._failures = 0
        except Exception as error:
            self._failures += 1
            self._show(Activity("failing", self._explain(error), datetime.now(UTC)))
            lasting = self._failures >= FAILURES_BEFORE_ALERT
            alerts, start = [Alert("failing", self.served.activity.detail)] * lasting, None
        if self._notebook_failures >= FAILURES_BEFORE_ALERT:
            alerts.append(Alert("notebook", self.served.notebook))
        self._messenger.send(self._schedule.webhook_variable, alerts, not self._failures)
        due = _after(self._schedule.look, self._failures)
        return min(due, start or due)

    def has_news(self) -> bool:
        """Whether the campaign has changed since this was last asked, with the notebook well."""
        revision = self._last.ledger.revision if self._last else 0
        news, self._told = revision != self._told, revision
        return news and not self._notebook_failures

    def write_up(self) -> datetime:
        """Bring the notebook up to date. It holds the campaign's lock only to store results."""
        try:
            self._notebook = self.served.campaign.spec.notebook
        except Exception:  # `look` reports it
            return _after(self._schedule.look)
        try:
            done = self.served.campaign.write_up(self._notebook_looks % OLD_ENTRIES_EVERY == 0)
            self._notebook_looks += not done.down
            problem, down = " ".join(done.problems), done.down
            if done.recorded:
                self.served.wake()
        except Exception as error:
            problem, down = self._explain(error), True
        if problem != self.served.notebook:
            log.warning("%s: %s", self.served.name, problem or "The notebook is up to date again.")
        self.served.notebook = problem
        self._notebook_failures = self._notebook_failures + 1 if problem else 0
        return _after(self._notebook.look, self._notebook_failures * down)

    def _advance(self) -> tuple[list[Alert], datetime | None]:
        campaign = self.served.campaign
        while True:
            self._schedule = campaign.spec.schedule
            self._last = self._last or campaign.state()
            turn = campaign.take_turn(self._since)
            self._tell(turn)
            if not turn.again or self._stopping.is_set():
                break
        alerts = campaign.alerts(turn.activity, datetime.now(UTC))
        before, self._last = self._last, campaign.state()
        campaign.refit(before)
        return alerts, turn.next_start

    def _tell(self, turn: Turn) -> None:
        for plate, verb in ((turn.step.submitted, "submitted"), (turn.step.completed, "complete")):
            if plate:
                log.info("%s: Plate %d is %s.", self.served.name, plate.number, verb)
        if turn.again:
            self.served.activity = turn.activity
        else:
            self._show(turn.activity)

    def _show(self, activity: Activity) -> None:
        if activity.detail != self.served.activity.detail:
            level = logging.WARNING if activity.state in ("failing", "paused") else logging.INFO
            log.log(level, "%s: %s", self.served.name, activity.detail)
        self.served.activity = activity

    def _explain(self, error: Exception) -> str:
        if isinstance(error, PlatewiseError | OSError):
            return f"{error} (it will be tried again)"
        text = f"An unexpected {type(error).__name__}; the server's log has the details."
        if text not in (self.served.activity.detail, self.served.notebook):
            log.error("%s: unexpected error", self.served.name, exc_info=error)
        return text


def _after(seconds: float, failures: int = 0) -> datetime:
    """The wait doubles with each failure in a row, up to a minute."""
    backoff = min(seconds * 2 ** min(failures, 20), LONGEST_BACKOFF)
    return datetime.now(UTC) + timedelta(seconds=max(seconds, backoff))
