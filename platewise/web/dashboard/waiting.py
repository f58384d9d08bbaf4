"""What a campaign is waiting for, in words for someone who types no commands."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import Campaign
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import summary
from platewise_agent.store import StoredPlate


@dataclass(frozen=True)
class Wait:
    """`action` is the button that leads to the `plate`. It is `urgent` if it needs a person."""

    text: str
    plate: int | None = None
    action: str = ""
    urgent: bool = False


def waits(served: Served, campaign: Campaign, state: Snapshot) -> Iterator[Wait]:
    activity = served.activity
    if activity.state == "failing":
        yield Wait(activity.detail, urgent=True)
    for number, why in state.held.items():
        yield Wait(f"Plate {number} is held, because {why}.", number, "Accept or reject it", True)
    for plate in state.open_plates:
        yield _open_plate(campaign, state, plate)
    if not (state.open_plates or state.held or activity.state == "failing"):
        yield Wait(activity.detail or "No plate is under way.", urgent=activity.state == "paused")
    if served.notebook:
        yield Wait(f"The notebook is behind: {served.notebook}")


def _open_plate(campaign: Campaign, state: Snapshot, plate: StoredPlate) -> Wait:
    number, counts = plate.number, summary(state, plate)
    if question := campaign.question(number):
        return Wait(question, number, "Open it", True)
    if plate.state is PlateState.PROPOSED and campaign.lab.needs_approval:
        return Wait(f"Plate {number} waits for your approval.", number, "Review it", True)
    if plate.state is PlateState.APPROVED:
        return Wait(f"Plate {number} is approved, and goes to the lab next.", number, "Open it")
    if news := campaign.robot_news(number):
        return Wait(news, number, "Open it")
    if campaign.lab.simulated:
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
