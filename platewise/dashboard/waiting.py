"""What a campaign is waiting for, in words for someone who types no commands."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from agent.errors import PlatewiseError
from agent.loop import robots
from agent.loop.state import State
from agent.loop.status import summary
from agent.loop.workspace import Workspace
from agent.plates import PlateState
from agent.store import StoredPlate
from platewise.service.served import Served


@dataclass(frozen=True)
class Wait:
    """`action` is the button that leads to the `plate`. It is `urgent` if it needs a person."""

    text: str
    plate: int | None = None
    action: str = ""
    urgent: bool = False


def waits(served: Served, work: Workspace, state: State) -> Iterator[Wait]:
    activity = served.activity
    if activity.state == "failing":
        yield Wait(activity.detail, urgent=True)
    for number, why in state.held.items():
        yield Wait(f"Plate {number} is held, because {why}.", number, "Accept or reject it", True)
    for plate in state.open_plates:
        yield _open_plate(work, state, plate)
    if not (state.open_plates or state.held or activity.state == "failing"):
        yield Wait(activity.detail or "No plate is under way.", urgent=activity.state == "paused")
    if served.notebook:
        yield Wait(f"The notebook is behind: {served.notebook}")


def _open_plate(work: Workspace, state: State, plate: StoredPlate) -> Wait:
    number, counts = plate.number, summary(state, plate)
    if question := robots.question(work, number):
        return Wait(question, number, "Open it", True)
    if plate.state is PlateState.PROPOSED and work.lab.needs_approval:
        return Wait(f"Plate {number} waits for your approval.", number, "Review it", True)
    if plate.state is PlateState.APPROVED:
        return Wait(f"Plate {number} is approved, and goes to the lab next.", number, "Open it")
    if news := robots.waiting(work, number):
        return Wait(news, number, "Open it")
    if work.lab.simulated:
        return Wait(f"Plate {number} is running in the simulated lab.", number, "Open it")
    part = f" for {counts.pending:,} of its {counts.wells:,} wells" * (
        counts.pending < counts.wells
    )
    return Wait(f"Plate {number} waits for results{part}.", number, "Add results")


def pulse(campaigns: Iterable[Served]) -> dict[str, str]:
    """What a page polls: a `mark` that changes with what it shows, and the work under way."""
    marks, working = [], []
    for served in campaigns:
        revision = None
        with suppress(PlatewiseError, OSError):  # the page that is then loaded says what is wrong
            revision = served.campaign.state().ledger.revision
        marks.append((revision, served.activity.state, served.activity.detail, served.notebook))
        working += [f"{served.name}: {task} …" for task in served.working[-1:]]
    mark = hashlib.sha256(repr(marks).encode()).hexdigest()[:16]
    return {"mark": mark, "working": " ".join(working)}
