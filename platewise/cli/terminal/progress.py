"""Progress on standard error: bars in a terminal, a few plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from platewise_agent.core.progress import Advance, Display

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BETWEEN_LINES = 10

_on_screen: set["Progress"] = set()


def display() -> Display:
    """The display that suits standard error."""
    return _Bars().show if sys.stderr.isatty() else _Lines().show


@contextmanager
def paused() -> Iterator[None]:
    """Take the bars off the screen while something is printed, which they would draw over."""
    showing = list(_on_screen)
    for bars in showing:
        bars.stop()
    try:
        yield
    finally:
        for bars in showing:
            bars.start()


class _Bars:
    @cached_property
    def _bars(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        return progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )

    @contextmanager
    def show(self, description: str, total: int | None) -> Iterator[Advance]:
        bars = self._bars
        bar = bars.add_task(description, total=total)
        bars.start()
        _on_screen.add(bars)
        try:
            yield lambda steps=1: bars.advance(bar, steps)
        finally:
            bars.remove_task(bar)
            if not bars.tasks:
                _on_screen.discard(bars)
                bars.stop()


class _Lines:
    """A line as an outermost task starts, then a line now and then while it lasts."""

    def __init__(self) -> None:
        self._depth = 0
        self._written = 0.0

    def _write(self, line: str) -> None:
        self._written = time.monotonic()
        print(line, file=sys.stderr, flush=True)

    @contextmanager
    def show(self, description: str, total: int | None) -> Iterator[Advance]:
        done = 0

        def advance(steps: int = 1) -> None:
            nonlocal done
            done += steps
            if time.monotonic() - self._written > SECONDS_BETWEEN_LINES:
                self._write(f"{description}: {done}" + (f" of {total}" if total else ""))

        if not self._depth:
            self._write(f"{description} ...")
        self._depth += 1
        try:
            yield advance
        finally:
            self._depth -= 1
