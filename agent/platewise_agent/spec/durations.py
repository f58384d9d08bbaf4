"""Lengths of time, as `"90s"`, `"10 min"` or `"1h 30m"`."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

LONGEST = 366 * 86400

_UNITS = {
    1: ("s", "sec", "secs", "second", "seconds"),
    60: ("m", "min", "mins", "minute", "minutes"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    86400: ("d", "day", "days"),
    604800: ("w", "week", "weeks"),
}
_SECONDS = {name: seconds for seconds, names in _UNITS.items() for name in names}
_PART = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([a-z]+) ?")


def seconds_in(text: Any) -> float:
    """A bare number is refused, because nobody could tell its unit."""
    words = text.strip().lower() if isinstance(text, str) else ""
    parts = _PART.findall(words)
    if not parts or _PART.sub("", words) or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError('should be a time with its unit, in quotes, such as "30s", "10m" or "2h"')
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if seconds > LONGEST:
        raise ValueError("is longer than a year; shorten it")
    return seconds


def duration_text(seconds: float) -> str:
    """In the largest unit that leaves a whole number."""
    unit = max((unit for unit in (60, 3600, 86400) if seconds and not seconds % unit), default=1)
    return f"{seconds / unit:f}".rstrip("0").rstrip(".") + _UNITS[unit][0]


Duration = Annotated[float, BeforeValidator(seconds_in), PlainSerializer(duration_text)]
"""In seconds."""
