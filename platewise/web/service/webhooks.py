"""Calls to the webhook and the heartbeat. Their URLs are secrets, so no message holds one."""

import json
import logging
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx
from filelock import FileLock

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Alert
from platewise_agent.tables import write_atomically

HEARTBEAT_VARIABLE = "PLATEWISE_HEARTBEAT_URL"
SENT_FILE = ".alerts.json"
TIMEOUT = 10.0
RETRY_SECONDS = 30.0

log = logging.getLogger(__name__)


def post(variable: str, body: dict[str, Any]) -> bool:
    """Send JSON to the URL in an environment variable. Says whether it was taken."""
    try:
        with httpx.stream(
            "POST", os.environ[variable].strip(), json=body, timeout=TIMEOUT
        ) as reply:
            if reply.is_success:
                return True
            problem = f"answered {reply.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        problem = f"could not be reached ({type(error).__name__})"
    log.warning("The address in %s %s; it will be tried again.", variable, problem)
    return False


def _teams_message(text: str) -> dict[str, Any]:
    """Teams Workflows shows an Adaptive Card only, and answers 2xx without one too.

    A `TextRun` is plain text, where a `TextBlock` would be Markdown.
    """
    block = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]}
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [block],
    }
    kind = "application/vnd.microsoft.card.adaptive"
    attachment = {"contentType": kind, "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


class Messenger:
    """Sends each of a campaign's alerts once.

    What was sent is kept in a file, since the database may be the very thing that is failing,
    and in memory too, since the disk may be.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._file = folder / SENT_FILE
        self._unsaved: set[str] | None = None
        self._retry_at = 0.0

    def send(self, variable: str, alerts: Iterable[Alert], complete: bool = True) -> None:
        """If the alerts are `complete`, others are over, and will be sent again if they recur."""
        if not os.environ.get(variable) or time.monotonic() < self._retry_at:
            return
        current = {alert.key: alert for alert in alerts}
        lock = FileLock(self._file.with_suffix(".lock"), timeout=2 * TIMEOUT)
        with suppress(OSError):  # without the lock an alert may go twice, which beats not at all
            lock.acquire()
        try:
            before = self._load()
            sent = before & current.keys() if complete else set(before)
            for key in [key for key in current if key not in sent]:
                if not post(variable, self._body(current[key])):
                    self._retry_at = time.monotonic() + RETRY_SECONDS
                    break
                sent.add(key)
            if sent != before or self._unsaved is not None:
                self._save(sent)
        finally:
            lock.release()

    def _body(self, alert: Alert) -> dict[str, Any]:
        # Chat services show `text`, and would act on `<!channel>` or a link in a file's name.
        text = f"{self._name}: {alert.text}"[:3000]
        return {
            "id": f"{self._name}/{alert.key}",
            "campaign": self._name,
            "event": alert.event,
            "plate": alert.plate,
            "detail": alert.text,
            "text": text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            **_teams_message(text),
        }

    def _load(self) -> set[str]:
        if self._unsaved is not None:
            return self._unsaved
        try:
            return set(json.loads(self._file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return set()

    def _save(self, sent: set[str]) -> None:
        self._unsaved = sent
        with suppress(PlatewiseError):
            write_atomically(self._file, json.dumps(sorted(sent)).encode())
            self._unsaved = None
