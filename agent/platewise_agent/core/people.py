"""Who is acting, for the history."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

USER_VARIABLE = "PLATEWISE_USER"
SCHEDULER = "scheduler"

_acting: ContextVar[str | None] = ContextVar("acting", default=None)


def acting() -> str:
    """The name given to `acting_as`, or else `PLATEWISE_USER` or the login name."""
    if (name := _acting.get()) is not None:
        return name
    with suppress(KeyError, OSError, AttributeError):  # a user may have no name, or no number
        return os.environ.get(USER_VARIABLE) or getpass.getuser()
    return ""


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    """Put this name to whatever is stored meanwhile."""
    before = _acting.set(name)
    try:
        yield
    finally:
        _acting.reset(before)
