"""Taking back a file of results, as if it had never been read. Its rows stay in the history."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.core.wording import counted
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop.experiments import Experiment, standing
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import Action, NewResult, Result, StoredWell


@dataclass(frozen=True)
class SavedFile:
    """One reading of a file, which stored `count` results. `id` counts them from 1."""

    id: int
    name: str
    at: datetime
    count: int
    plates: tuple[int, ...]
    undone: bool


def saved_files(state: Snapshot) -> list[SavedFile]:
    return [file for file, _ in _readings(state)]


def undo(work: Workspace, state: Snapshot, which: int | str | None, note: str) -> SavedFile:
    """Take back a file's results, and reopen the plates that they completed."""
    file, read = _chosen(state, which)
    taken = {result.id for _, result in read}
    wells = {well.row: well for well, _ in read}
    marks = [
        NewResult(well.row, work.spec.leading, Action.UNDONE, Outcome.FAILED, None, str(place))
        for well in wells.values()
        for place, result in enumerate(well.results)
        if result.id in taken
    ]
    closed = {e.plate for e in work.store.events() if e.detail.startswith("closed early")}
    with work.write(state) as writer:
        writer.add_results(marks, f"undoing {file.name}", note=note)
        detail = f"{counted(file.count, 'result')} from {file.name}; {note}".removesuffix("; ")
        for number in file.plates or (None,):
            writer.log(state.ledger.plates.get(number or 0), "undone", detail)
        for plate in (state.ledger.plates[n] for n in file.plates if n not in closed):
            left = [_without(state, well, taken) for well in plate.wells]
            if plate.lab is None and not any(experiment.results for experiment in left):
                writer.move(plate, PlateState.PROPOSED, "reopened")
            elif not plate.open and not all(e.settled(work.spec) for e in left):
                writer.move(plate, PlateState.SUBMITTED, "reopened")
    return replace(file, undone=True)


def _without(state: Snapshot, well: StoredWell, taken: set[int]) -> Experiment:
    results = [result for result in standing(well) if result.id not in taken]
    return Experiment.of(well._replace(results=results), state.spec, state.names)


def _readings(state: Snapshot) -> list[tuple[SavedFile, list[tuple[StoredWell, Result]]]]:
    """A file with real and simulated rows is stored as two sources, at one moment."""
    groups: dict[tuple[datetime, str], list[tuple[StoredWell, Result]]] = defaultdict(list)
    stands: set[int] = set()
    for well in (well for well in state.ledger.wells.values() if well.results):
        if well.plate is None or well.plate in state.on_plate:
            stands.update(result.id for result in standing(well))
        for result in well.results:
            if result.source.sha256:
                groups[result.source.at, result.source.name].append((well, result))
    found = []
    for number, read in enumerate(sorted(groups.values(), key=lambda x: x[0][1].id), start=1):
        plates = tuple(sorted({well.plate for well, _ in read if well.plate}))
        source, undone = read[0][1].source, read[0][1].id not in stands
        found.append((SavedFile(number, source.name, source.at, len(read), plates, undone), read))
    return found


def _chosen(
    state: Snapshot, which: int | str | None
) -> tuple[SavedFile, list[tuple[StoredWell, Result]]]:
    live = [pair for pair in _readings(state) if not pair[0].undone]
    if not live:
        raise PlatewiseError("no file of results is stored, so there is nothing to undo")
    name = Path(which).name if isinstance(which, str) else None
    for file, read in reversed(live):
        if which in (None, file.id) or name == file.name:
            return file, read
    remedy = nearest(name, (file.name for file, _ in live)) if name else "it may be undone already"
    raise PlatewiseError(f"no stored results came from the file {which!r}; {remedy}")
