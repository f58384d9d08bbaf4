"""Conditions as users see them and the store keeps them: by level name and value."""

import math
from collections.abc import Mapping

Level = str | float | tuple[str, ...]
"""A name, a number, or the sorted names of a set."""

Condition = Mapping[str, Level]
"""One level for every factor."""

SET_JOINER = " + "

CLOSE_TO_PLAN = 0.1
"""A logged number within this share of the planned one is the same condition, run imperfectly."""


def snap(number: float) -> float:
    """The one float that stands for 0.3, 0.30 and 0.30000000000000004."""
    return float(f"{number:.10g}") + 0.0


def is_close_to_plan(planned: Level, logged: Level) -> bool:
    if isinstance(planned, str | tuple) or isinstance(logged, str | tuple):
        return False
    return math.isclose(planned, logged, rel_tol=CLOSE_TO_PLAN)


def level_text(level: Level) -> str:
    """A level as tables show it. The empty set is the empty text."""
    if isinstance(level, tuple):
        return SET_JOINER.join(level)
    return level if isinstance(level, str) else f"{level:.10g}"


def condition_key(condition: Condition) -> tuple[tuple[str, Level], ...]:
    """A hashable form that is equal for equal conditions."""
    return tuple(sorted(condition.items()))
