"""What a campaign is waiting for, as its pages show it."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from platewise.web.service.served import Glance, Served
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import Alert
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import summary
from platewise_agent.store import StoredPlate


@dataclass(frozen=True)
class Wait:
    """Something that takes its course. An `Alert` is what needs a person."""

    text: str
    plate: int | None = None


def needs(served: Served, glance: Glance) -> list[Alert]:
    """The campaign's needs, after the server's own trouble with it."""
    failing = served.activity.detail if served.activity.state == "failing" else ""
    faults = [Alert("failing", text) for text in [glance.fault or failing] if text]
    behind = [Alert("notebook", f"The notebook is behind: {served.notebook}")]
    return [*faults, *glance.needs, *behind * bool(served.notebook)]


def waits(served: Served, glance: Glance) -> Iterator[Wait]:
    """What goes on beside the needs."""
    if (state := glance.state) is None:
        return
    needy = {need.plate for need in glance.needs}
    yield from (_open_plate(state, p) for p in state.open_plates if p.number not in needy)
    if not (state.open_plates or state.held or served.activity.state in ("failing", "paused")):
        yield Wait(served.activity.detail or "No plate is under way.")


def _open_plate(state: Snapshot, plate: StoredPlate) -> Wait:
    number, counts = plate.number, summary(state, plate)
    if plate.state is PlateState.APPROVED:
        return Wait(f"Plate {number} is approved, and goes to the lab next.", number)
    if state.lab_simulated:
        return Wait(f"Plate {number} is running in the simulated lab.", number)
    part = f" for {counts.pending:,} of its {counts.wells:,} wells"
    return Wait(
        f"Plate {number} waits for results{part * (counts.pending < counts.wells)}.", number
    )


def pulse(glances: Mapping[Served, Glance]) -> dict[str, str]:
    """What a page polls: a `mark` that changes with what it shows, and the work under way."""
    marks, working = [], []
    for served, glance in glances.items():
        revision = glance.state and glance.state.ledger.revision
        marks.append((served.name, revision, served.activity.detail, needs(served, glance)))
        working += [f"{served.name}: {task} …" for task in served.working[-1:]]
    mark = hashlib.sha256(repr(marks).encode()).hexdigest()[:16]
    return {"mark": mark, "working": " ".join(working[:2])}
