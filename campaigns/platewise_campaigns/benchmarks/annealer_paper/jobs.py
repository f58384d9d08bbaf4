"""The benchmark's many fits, shared among the cores, and each saved as it ends."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platewise_agent.core.progress import track
from platewise_campaigns.benchmarks.kept import Kept, quietly
from platewise_campaigns.benchmarks.sweep import on_cores


@dataclass(frozen=True)
class Jobs:
    seeds: range
    workers: int | None = 1
    folder: Path | None = None

    def run(
        self, title: str, function: Callable[..., Any], calls: Iterable[tuple]
    ) -> dict[tuple, Any]:
        """By arguments, what `function` returns. Both must be plain enough for JSON."""
        kept = {call: Kept.of(self.folder, function, call) for call in calls}
        done = {call: place.load() for call, place in kept.items()}
        work = [(function, call) for call, result in done.items() if result is None]
        for call, result in track(on_cores(_call, work, self.workers), title, len(work)):
            done[call] = result
            kept[call].save(result)
        return done


def _call(function: Callable[..., Any], call: tuple) -> tuple[tuple, Any]:
    return call, quietly(function, *call)
