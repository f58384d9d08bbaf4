"""Who is acting, for the history."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_NAMED_IN = ("PLATEWISE_USER", "LOGNAME", "USER", "USERNAME")
SCHEDULER = "scheduler"

_acting: ContextVar[str | None] = ContextVar("acting", default=None)


def acting() -> str:
    """The name given to `acting_as`, or else `PLATEWISE_USER` or the login name."""
    if (name := _acting.get()) is not None:
        return name
    return next(filter(None, map(os.environ.get, _NAMED_IN)), "")


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    """Put this name to whatever is stored meanwhile."""
    before = _acting.set(name)
    try:
        yield
    finally:
        _acting.reset(before)
