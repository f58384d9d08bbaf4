"""What a person should be told. Alerts follow from the campaign's state, so a crash loses none."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import robots
from platewise_agent.loop.arrivals import inbox_of
from platewise_agent.loop.closing import ABORTED
from platewise_agent.loop.unattended.turns import DEADLINE, Activity, running_for
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.durations import duration_text

NEWS_FOR = timedelta(days=1)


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


def alerts_for(work: Workspace, activity: Activity, now: datetime) -> Iterator[Alert]:
    """Everything that holds after a turn that did not fail."""
    state, schedule = work.read(), work.spec.schedule
    if activity.state in ("paused", "finished"):
        plate = max(state.held or state.on_plate, default=None)
        yield Alert(activity.state, activity.detail, plate)
    for stored in state.open_plates:
        number = stored.number
        if question := robots.question(work, number):
            yield Alert("robot", question, number, f"{zlib.crc32(question.encode()):x}")
        elif stored.state is PlateState.PROPOSED and work.lab.needs_approval:
            yield Alert("approval", activity.detail, number)
        elif stored.lab == "folder" and not work.lab.needs_approval:
            yield Alert("ready", f"Plate {number} is ready to be run.", number)
    for number in running_for(work, state, schedule.overdue, now):
        late = f"Plate {number} is still not complete after {duration_text(schedule.overdue)}."
        yield Alert("overdue", late, number)
    for event in work.store.events():
        if now - event.at < NEWS_FOR and event.kind == ABORTED:
            yield Alert(ABORTED, f"Plate {event.plate} was aborted: {event.detail}", event.plate)
        elif now - event.at < NEWS_FOR and event.kind == "complete" and DEADLINE in event.detail:
            yield Alert("deadline", f"Plate {event.plate} was {event.detail}.", event.plate)
    if inbox := inbox_of(work):
        for file, reason in inbox.aside().items():
            yield Alert("set_aside", f"Set aside as {file}: {reason}", about=file.name)
