"""Crontab lines, read as cron reads them."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, available_timezones

from platewise_agent.core.errors import nearest

if TYPE_CHECKING:
    from apscheduler.triggers.base import BaseTrigger

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_SPAN = re.compile(r"(?:\*|([0-7])(?:-([0-7]))?)(?:/([1-7]))?")
_USAGE = 'write minute, hour, day, month and weekday, such as "0 8 * * mon-fri"'


@lru_cache(maxsize=256)
def cron_trigger(line: str, timezone: str) -> BaseTrigger:
    """APScheduler's own reading counts weekdays from Monday, and wants both day and weekday."""
    from apscheduler.triggers.combining import OrTrigger
    from apscheduler.triggers.cron import CronTrigger

    try:
        zone = ZoneInfo(timezone)
    except (ValueError, KeyError, OSError):
        remedy = nearest(timezone, sorted(available_timezones()))
        raise ValueError(f"there is no timezone {timezone!r}; {remedy}") from None
    try:
        minute, hour, day, month, weekday = line.lower().split()
        days = [{"day": day}, {"day_of_week": _weekdays(weekday)}]
        if day.startswith("*") or weekday.startswith("*"):
            days = [days[0] | days[1]]
        trigger = OrTrigger(
            [CronTrigger(minute=minute, hour=hour, month=month, timezone=zone, **d) for d in days]
        )
    except ValueError:
        raise ValueError(f"cron {line!r} cannot be read; {_USAGE}") from None
    if trigger.get_next_fire_time(None, datetime.now(UTC)) is None:
        raise ValueError(f"cron {line!r} names a day that never comes; correct it")
    return trigger


def _weekdays(field: str) -> str:
    """By name, from names or from numbers in which both 0 and 7 are Sunday."""
    for number, name in enumerate(_DAYS):
        field = field.replace(name, str(number))
    days = set()
    for part in field.split(","):
        if (span := _SPAN.fullmatch(part)) is None:
            raise ValueError(part)
        first = int(span[1] or 0)
        last = int(span[2]) if span[2] else first if span[1] and not span[3] else 6
        days |= {
            _DAYS[n % 7] for n in range(first, last + 7 * (last < first) + 1, int(span[3] or 1))
        }
    return ",".join(sorted(days))
