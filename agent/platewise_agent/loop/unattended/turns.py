"""One unattended look at a campaign: the loop's step, under the rules of `[schedule]`."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import decisions, stepping
from platewise_agent.loop.arrivals import inbox_of
from platewise_agent.loop.closing import moved_at
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.stepping import Step
from platewise_agent.loop.unattended import stops, timetable
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.durations import duration_text

DEADLINE = "the deadline passed"


@dataclass(frozen=True)
class Activity:
    """What the scheduler found at its last look, and when."""

    state: Literal["starting", "waiting", "paused", "finished", "failing"] = "starting"
    detail: str = ""
    at: datetime | None = None


@dataclass(frozen=True)
class Turn:
    """If it moved a plate to its end, another turn can follow `again` at once."""

    step: Step
    activity: Activity
    again: bool = False
    next_start: datetime | None = None


def take_turn(work: Workspace, serving_since: datetime, now: datetime | None = None) -> Turn:
    """Collect results, close what is past its deadline, and start a plate if one is due."""
    now = now or datetime.now(UTC)
    start: datetime | None = None

    def gate(state: Snapshot) -> Step | None:
        nonlocal start
        if reason := stops.goal_met(state):
            return Step(finished=reason)
        if reason := stops.empty_plate(work, state):
            return Step(waiting=reason)
        start = timetable.next_start(work, state, serving_since)
        if start is not None and start > now and state.plates_left != 0:
            zone = work.spec.schedule.timezone
            local = start.astimezone(ZoneInfo(zone) if zone else None)
            return Step(waiting=f"The next plate starts at {local:%Y-%m-%d %H:%M:%S %Z}.")
        return Step(finished=reason) if (reason := stops.pointless(work, state)) else None

    done = stepping.step(work, go_on=False, gate=gate)
    if done.completed or _close_late(work, now):
        return Turn(done, Activity("waiting", "Choosing what comes next.", now), again=True)
    state = work.read()
    timetable.let_pass(work, state, serving_since, now)
    if done.finished:
        return Turn(done, Activity("finished", done.finished, now))
    paused = state.held or (not state.open_plates and stops.empty_plate(work, state))
    activity = Activity("paused" if paused else "waiting", done.waiting, now)
    return Turn(done, activity, next_start=start if start and start > now else None)


def running_for(work: Workspace, state: Snapshot, seconds: float, now: datetime) -> list[int]:
    """The plates that have been with the lab for at least so long."""
    running = [plate.number for plate in state.open_plates if plate.state is PlateState.SUBMITTED]
    since = moved_at(work, PlateState.SUBMITTED) if running else {}
    return [number for number in running if now - since[number] >= timedelta(seconds=seconds)]


def _close_late(work: Workspace, now: datetime) -> bool:
    deadline, inbox = work.spec.schedule.deadline, inbox_of(work)
    if deadline is None:
        return False
    # Results may be just arriving, as when a share comes back. They get a moment, but no more.
    grace = inbox.patience if inbox and inbox.pending else 0
    if not running_for(work, work.read(), deadline + grace, now):
        return False
    with work.locked() as state:
        for number in running_for(work, state, deadline + grace, now):
            decisions.close(work, work.read(), number, f"{DEADLINE} ({duration_text(deadline)})")
    return True
