"""When a campaign may start its next plate, worked out from what is stored.

No time is kept in memory, so a start that fell into downtime is made up for once, and two
servers on one campaign agree.
"""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from platewise_agent.domain.plates import PlateState
from platewise_agent.loop.closing import moved_at
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.cron import cron_trigger

_RECEIPT = "schedule"
_INSTANT = timedelta(microseconds=1)


def next_start(work: Workspace, state: Snapshot, serving_since: datetime) -> datetime | None:
    """The earliest time for the next plate, which may have passed. None if any time will do."""
    schedule = work.spec.schedule
    if schedule.every is not None and state.on_plate:
        last = moved_at(work, PlateState.PROPOSED)[max(state.on_plate)]
        return last + timedelta(seconds=schedule.every)
    if schedule.cron is None or schedule.timezone is None:
        return None
    after = serving_since
    if state.ledger.plates:
        number = max(state.ledger.plates)
        after = moved_at(work, PlateState.PROPOSED)[number]
        if passed := work.store.receipt(number, _RECEIPT).get("passed"):
            after = max(after, datetime.fromisoformat(passed))
    return cron_trigger(schedule.cron, schedule.timezone).get_next_fire_time(None, after + _INSTANT)


def let_pass(work: Workspace, state: Snapshot, serving_since: datetime, now: datetime) -> None:
    """Give up a cron time at which no plate could start, so that none starts at an odd hour."""
    if work.spec.schedule.cron is not None and state.ledger.plates:
        due = next_start(work, state, serving_since)
        if due is not None and due <= now:
            work.store.keep_receipt(max(state.ledger.plates), _RECEIPT, {"passed": now.isoformat()})


def clock_change(work: Workspace, since: datetime, now: datetime) -> str:
    """News for a campaign that starts plates by the clock, if that has been changed."""
    if (zone := work.spec.schedule.timezone) is None:
        return ""
    before, after = (at.astimezone(ZoneInfo(zone)).strftime("%z") for at in (since, now))
    if before == after:
        return ""
    change = f"The clocks in {zone} have changed from UTC{before} to UTC{after}"
    return f"{change}. Plates start by the new local time."
