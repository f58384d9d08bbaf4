"""Crontab lines, read as cron reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from datetime import timezone as fixed_offset
from functools import lru_cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, available_timezones

from platewise_agent.core.errors import nearest

if TYPE_CHECKING:
    from apscheduler.triggers.base import BaseTrigger

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_SPAN = re.compile(r"(?:\*|([0-7])(?:-([0-7]))?)(?:/([1-9]\d?))?")
_STEPPED = re.compile(r"(?:\*|(\d\d?)-(\d\d?))/([1-9]\d{0,3})")
_USAGE = 'write minute, hour, day, month and weekday, such as "0 8 * * mon-fri"'
_MINUTE = timedelta(minutes=1)
_LARGEST_CHANGE = timedelta(hours=3)


@dataclass(frozen=True)
class Crontab:
    """`readings` are those of the clock on the wall, written as if they were in UTC.

    As in cron(8), a line with a `fixed` hour and minute fires once when the clocks go back, and
    at the change if they skip its time. Any other fires whenever the clock shows one of its times.
    """

    readings: BaseTrigger
    zone: ZoneInfo
    fixed: bool

    def get_next_fire_time(self, previous: None, now: datetime) -> datetime | None:
        """The first from `now` on, as APScheduler's triggers give it."""
        now = now.astimezone(UTC)
        around = (now - _LARGEST_CHANGE, now + _LARGEST_CHANGE)
        offsets = {at.astimezone(self.zone).utcoffset() or timedelta() for at in around}
        found = [next(self._times(now + offset, now), None) for offset in offsets]
        return min(filter(None, found), default=None)

    def _times(self, reading: datetime | None, now: datetime) -> Iterator[datetime]:
        while reading and (reading := self.readings.get_next_fire_time(None, reading)):
            times, later = self._shown(reading), reading
            while self.fixed and not times:
                times = self._shown(later := later + _MINUTE)
            yield from (at for at in times[: 1 if self.fixed else 2] if at >= now)
            reading += _MINUTE

    def _shown(self, reading: datetime) -> list[datetime]:
        """When the clock shows a reading: never if it is skipped, and twice if it is repeated."""
        offsets = [reading.replace(tzinfo=self.zone, fold=fold).utcoffset() for fold in (0, 1)]
        first, second = (reading.replace(tzinfo=fixed_offset(x or timedelta())) for x in offsets)
        return sorted({first, second}) if first <= second else []


@lru_cache(maxsize=256)
def cron_trigger(line: str, timezone: str) -> Crontab:
    """APScheduler's own reading counts weekdays from Monday, and wants both day and weekday."""
    from apscheduler.triggers.combining import OrTrigger
    from apscheduler.triggers.cron import CronTrigger

    try:
        zone = ZoneInfo(timezone)
    except (ValueError, KeyError, OSError):
        remedy = nearest(timezone, sorted(available_timezones()))
        raise ValueError(f"there is no timezone {timezone!r}; {remedy}") from None
    try:
        fields = line.lower().strip()
        minute, hour, day, month, weekday = _NICKNAMES.get(fields, fields).split()
        days = [{"day": _listed(day, 1, 31)}, {"day_of_week": _weekdays(weekday)}]
        if day.startswith("*") or weekday.startswith("*"):
            days = [days[0] | days[1]]
        rest = {"minute": _listed(minute, 0, 59), "hour": _listed(hour, 0, 23)}
        rest["month"] = _listed(month, 1, 12)
        readings = OrTrigger([CronTrigger(timezone=UTC, **rest, **one) for one in days])
    except ValueError:
        raise ValueError(f"cron {line!r} cannot be read; {_USAGE}") from None
    if readings.get_next_fire_time(None, datetime.now(UTC)) is None:
        raise ValueError(f"cron {line!r} names a day that never comes; correct it")
    return Crontab(readings, zone, fixed=not (minute.startswith("*") or hour.startswith("*")))


def _listed(field: str, least: int, most: int) -> str:
    """Steps written out, since APScheduler refuses one that is longer than its range."""

    def values(span: re.Match[str]) -> str:
        first, last = int(span[1] or least), int(span[2] or most)
        return ",".join(map(str, range(first, last + 1, int(span[3]))))

    return ",".join(values(x) if (x := _STEPPED.fullmatch(p)) else p for p in field.split(","))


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
