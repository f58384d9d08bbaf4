"""What a value that has just been read means beside those already stored for its well."""

import math
from collections.abc import Sequence
from enum import Enum, auto

from platewise_agent.domain.history import Outcome
from platewise_agent.intake import Reading
from platewise_agent.store import Action, Result

SIGNS = {Outcome.BELOW: "<", Outcome.ABOVE: ">"}
NOT_DOSED = "not fully dosed"
"""The raw text of a well that a robot left unfinished."""
BY_HAND = "by hand"
"""The source of what a person entered, corrected or retracted."""
WITH_ITS_FILE = "with its file"
"""The raw text of a retraction that was of a whole file, and so says nothing of the well."""


class News(Enum):
    NEW = auto()
    SAME = auto()
    BLANK = auto()
    """An empty cell, which never replaces a number: a sheet may be only partly filled in."""
    SUPERSEDED = auto()
    """A value that a person has since corrected or retracted."""
    RULED = auto()
    """Another value for a well that a person has corrected, failed or withdrawn."""
    UNDOSED = auto()
    """A number from a well that never held its whole condition."""
    DIFFERENT = auto()


def compare(reading: Reading, past: Sequence[Result]) -> News:
    """`past` is the history of the reading's well and target, oldest first."""
    if not past:
        return News.NEW
    current = past[-1]
    if (reading.value is None and current.value is None) or _equal(reading, current):
        return News.SAME
    if reading.value is None and not reading.raw:
        return News.BLANK
    if current.raw == NOT_DOSED:
        return News.UNDOSED
    entered = current.action is Action.RECORDED and current.value is not None
    if current.source.name == BY_HAND and not entered and current.raw != WITH_ITS_FILE:
        return News.RULED
    if any(_equal(reading, r) for r in past):
        return News.SUPERSEDED
    if reading.value is None and any(r.value is None for r in past):
        return News.SUPERSEDED
    return News.NEW if current.value is None else News.DIFFERENT


def result_text(outcome: Outcome, value: float | None) -> str:
    """`72.5`, `<5` or `failed`."""
    if value is None:
        return "failed"
    return SIGNS.get(outcome, "") + f"{value:g}"


def _equal(reading: Reading, result: Result) -> bool:
    if reading.value is None or result.value is None:
        return False
    close = math.isclose(reading.value, result.value, rel_tol=1e-9, abs_tol=1e-12)
    return close and reading.outcome is result.outcome
