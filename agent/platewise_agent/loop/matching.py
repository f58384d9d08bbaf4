"""Finding the rows of a sheet of earlier experiments that were imported before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from platewise_agent.core.conditions import condition_key
from platewise_agent.intake import Reading
from platewise_agent.loop.comparing import News, compare
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot

Row = Sequence[Reading]
"""The readings of one experiment."""


def match_rows(
    rows: Sequence[Row], imported: Sequence[Experiment], correcting: bool
) -> list[Experiment | None]:
    """For each row, the imported experiment that it stands for, or None if it is a new one.

    A sheet that was saved again, mended or extended agrees with what is stored on most of the
    conditions that they share. A sheet of replicates agrees on few, and all its rows are new.
    """
    free: dict[tuple, list[Experiment]] = defaultdict(list)
    for experiment in imported:
        free[condition_key(experiment.condition)].append(experiment)
    keys = [condition_key(row[0].condition or {}) for row in rows]
    matches: list[Experiment | None] = []
    for row, key in zip(rows, keys, strict=True):
        at = next((i for i, old in enumerate(free[key]) if _agrees(row, old)), None)
        matches.append(None if at is None else free[key].pop(at))
    agreeing = sum(match is not None for match in matches)
    filled = differing = 0
    for i, (row, key) in enumerate(zip(rows, keys, strict=True)):
        if matches[i] is None and free[key]:
            match = matches[i] = free[key].pop(0)
            filled += News.DIFFERENT not in _news(row, match)
            differing += News.DIFFERENT in _news(row, match)
    if correcting or agreeing + filled > differing:
        return matches
    return [None] * len(rows)


def pending_among(state: Snapshot, rows: Sequence[Row]) -> Iterator[str]:
    """A note for each open plate whose results may have been taken for earlier experiments."""
    keys = {condition_key(row[0].condition or {}) for row in rows}
    for plate in state.open_plates if keys else ():
        wells = state.on_plate[plate.number]
        if count := sum(not e.results and condition_key(e.condition) in keys for e in wells):
            yield (
                f"Plate {plate.number} still waits for {count} of these conditions. If the rows are"
                " its results, retract them with --file, and ingest them with a column 'well'."
            )


def _news(row: Row, old: Experiment) -> set[News]:
    return {compare(reading, old.results.get(reading.target, ())) for reading in row}


def _agrees(row: Row, old: Experiment) -> bool:
    news = _news(row, old)
    return News.DIFFERENT not in news and bool(news & {News.SAME, News.SUPERSEDED, News.RULED})
