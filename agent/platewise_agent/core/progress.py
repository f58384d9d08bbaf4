"""How long work says how far it has got. Nothing is shown unless a front end asks for it."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Advance(Protocol):
    def __call__(self, steps: int = 1) -> None:
        """Count some steps of a task as done."""


Display = Callable[[str, int | None], AbstractContextManager[Advance]]
"""Shows a task, given its description and its number of steps, for as long as it lasts."""


def silent(description: str, total: int | None) -> AbstractContextManager[Advance]:
    """The display that shows nothing."""
    return nullcontext(lambda steps=1: None)


_display: ContextVar[Display] = ContextVar("display", default=silent)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send the tasks of this thread to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Some work, as in `with task("Training", epochs) as advance: ...`. Tasks may nest."""
    return _display.get()(description, total)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a step counted after each."""
    with task(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance()
