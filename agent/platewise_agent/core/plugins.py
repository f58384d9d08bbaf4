"""Labs, instruments, notebooks, models, priors and the rest, found through entry points."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from platewise_agent.core.errors import PlatewiseError, nearest

_every = cache(entry_points)  # one look at the installed packages serves all kinds


@cache
def _installed(kind: str) -> EntryPoints:
    return _every().select(group=f"platewise.{kind}s")


def names(kind: str) -> list[str]:
    """The installed names of one kind, such as "lab"."""
    return sorted(_installed(kind).names)


def load(kind: str, name: str) -> Any:
    """Import what the entry point group `platewise.<kind>s` holds under `name`."""
    if name not in names(kind):
        raise PlatewiseError(f"there is no {kind} called {name!r}; {nearest(name, names(kind))}")
    return _installed(kind)[name].load()
