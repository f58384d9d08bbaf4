"""Finding the rows of a sheet of earlier experiments that were imported before."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from platewise_agent.core.conditions import condition_key
from platewise_agent.domain.history import Outcome
from platewise_agent.intake import Reading
from platewise_agent.loop.comparing import News, compare
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.store import StoredSource

Row = Sequence[Reading]
"""The readings of one experiment."""


def match_rows(
    rows: Sequence[Row], imported: Sequence[Experiment], correcting: bool
) -> list[Experiment | None]:
    """For each row, the imported experiment that it stands for, or None if it is a new one.

    A mended sheet cannot be told from one of replicates, so both are matched, and a differing
    value is then refused with the choice. All rows are new only if nothing suggests a copy.
    """
    free: dict[tuple, list[Experiment]] = defaultdict(list)
    for experiment in imported:
        free[condition_key(experiment.condition)].append(experiment)
    keys = [condition_key(row[0].condition or {}) for row in rows]
    matches: list[Experiment | None] = []
    for row, key in zip(rows, keys, strict=True):
        at = next((i for i, old in enumerate(free[key]) if _agrees(row, old)), None)
        matches.append(None if at is None else free[key].pop(at))
    for i, key in enumerate(keys):
        if matches[i] is None and free[key]:
            matches[i] = free[key].pop(0)
    pairs = [(row, old) for row, old in zip(rows, matches, strict=True) if old]
    if correcting or 2 * len(pairs) >= len(rows) or _may_be_copied(pairs, imported):
        return matches
    return [None] * len(rows)


def _may_be_copied(pairs: Sequence[tuple[Row, Experiment]], imported: Sequence[Experiment]) -> bool:
    """Whether rows cover half of an earlier table, or one repeats or fills in a stored result.

    Zeros and bounds agree by chance, and say nothing.
    """
    sizes, shared = Counter(map(_origin, imported)), Counter(_origin(old) for _, old in pairs)
    return any(2 * count >= sizes[origin] for origin, count in shared.items()) or any(
        News.DIFFERENT not in _news(row, old)
        and any(reading.value and reading.outcome is Outcome.MEASURED for reading in row)
        for row, old in pairs
    )


def _origin(old: Experiment) -> StoredSource | None:
    """The table that it was imported from."""
    return next((result.source for result in old.well.results), None)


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
