"""Who needs a person, and what else they should be told. It follows from the campaign's state."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from platewise_agent.core.wording import counted
from platewise_agent.domain.doubts import DoubtKind
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import robot_news
from platewise_agent.loop.advice import overruling
from platewise_agent.loop.arrivals import UNFINISHED, inbox_of
from platewise_agent.loop.closing import ABORTED, moved_at
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.unattended import stops, timetable
from platewise_agent.loop.unattended.turns import DEADLINE, Activity, running_for
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.durations import duration_text

NEWS_FOR = timedelta(days=1)
OUTDATED_BY = 0.25
"""A plate is worth choosing again once the results have grown by this share."""


@dataclass(frozen=True)
class Alert:
    """Sent once for as long as it lasts. `about` tells apart those of one plate and event."""

    event: str
    text: str
    plate: int | None = None
    about: str = ""

    @property
    def key(self) -> str:
        return f"{self.event}/{self.plate or ''}/{self.about}"


def needs(work: Workspace, now: datetime | None = None) -> list[Alert]:
    """All that waits for a person: the one answer for `status`, the pages and the webhook."""
    state, now = work.read(), now or datetime.now(UTC)
    return [alert for find in _NEEDS for alert in find(work, state, now)]


def alerts_for(work: Workspace, activity: Activity, now: datetime) -> Iterator[Alert]:
    """The `needs` after a turn that did not fail, and the news."""
    if activity.state == "finished":
        yield Alert(activity.state, activity.detail, max(work.read().on_plate, default=None))
    yield from needs(work, now)
    if change := timetable.clock_change(work, now - NEWS_FOR, now):
        yield Alert("clocks", change)
    for event in work.store.events():
        if now - event.at < NEWS_FOR and event.kind == ABORTED:
            yield Alert(ABORTED, f"Plate {event.plate} was aborted: {event.detail}", event.plate)
        elif now - event.at < NEWS_FOR and event.kind == "complete" and DEADLINE in event.detail:
            yield Alert("deadline", f"Plate {event.plate} was {event.detail}.", event.plate)


def _paused(work: Workspace, state: Snapshot, now: datetime) -> Iterator[Alert]:
    for number, why in state.held.items():
        yield Alert("paused", f"Plate {number} is held, because {why}.", number)
    if not (state.held or state.open_plates) and (why := stops.empty_plate(work, state)):
        yield Alert("paused", why, max(state.on_plate))


def _doubted(work: Workspace, state: Snapshot, now: datetime) -> Iterator[Alert]:
    """Plates and lines, which may show a fault that goes on. Repeats see to single wells."""
    for doubt in state.account.doubts:
        if doubt.kind is not DoubtKind.HELD and len(doubt.wells) > 1 and not doubt.settled:
            yield Alert("doubt", f"{doubt.text} {overruling(work, doubt)}", doubt.plate, doubt.key)


def _to_run(work: Workspace, state: Snapshot, now: datetime) -> Iterator[Alert]:
    yield from (_robot(question, number) for number, question in robot_news.unanswered(work, state))
    for stored in state.open_plates:
        number = stored.number
        if question := robot_news.question(work, number):
            # The same question is news again if an answer did not settle it.
            answers = sum(e.kind == "answered" and e.plate == number for e in work.store.events())
            yield _robot(question, number, answers)
        elif any(experiment.results for experiment in state.on_plate[number]):
            continue
        elif stored.state is PlateState.PROPOSED and work.lab.needs_approval:
            yield Alert("approval", f"Plate {number} waits for your approval.", number)
            yield from _outdated(work, state, number)
        elif (stored.lab or work.spec.lab.kind) == "folder" and not work.lab.needs_approval:
            yield Alert("ready", f"Plate {number} is ready to be run.", number)
            yield from _outdated(work, state, number)


def _disturbed(work: Workspace, state: Snapshot, now: datetime) -> Iterator[Alert]:
    if text := robot_news.disturbance(work, state):
        yield _robot(text)


def _robot(question: str, plate: int | None = None, answers: int = 0) -> Alert:
    return Alert("robot", question, plate, f"{zlib.crc32(question.encode(), answers):x}")


def _outdated(work: Workspace, state: Snapshot, number: int) -> Iterator[Alert]:
    chosen = moved_at(work, PlateState.PROPOSED)[number]
    newer = sum(experiment.well.results[0].source.at > chosen for experiment in state.trusted)
    if newer > OUTDATED_BY * (len(state.trusted) - newer):
        text = (
            f"Plate {number} was chosen before {counted(newer, 'newer result')} came in. If it has"
            f" not been started, {work.command('propose', f'--replace {number}')} gives a better"
            " one."
        )
        yield Alert("outdated", text, number)


def _overdue(work: Workspace, state: Snapshot, now: datetime) -> Iterator[Alert]:
    limit = work.spec.schedule.overdue
    for number in running_for(work, state, limit, now):
        late = f"Plate {number} is still not complete after {duration_text(limit)}."
        yield Alert("overdue", late, number)


def _refused_files(work: Workspace, state: Snapshot, now: datetime) -> Iterator[Alert]:
    if inbox := inbox_of(work):
        for file, reason in inbox.aside().items():
            yield Alert("set_aside", f"Set aside as {file}: {reason}", about=file.name)
        for file, why in list(inbox.pending.items()):
            if why.startswith(UNFINISHED):
                yield Alert("set_aside", f"{file} {why}.", about=file.name)


_NEEDS = (_paused, _doubted, _to_run, _disturbed, _overdue, _refused_files)
