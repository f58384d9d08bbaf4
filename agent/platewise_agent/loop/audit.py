"""The history of a campaign, a plate or a well."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from platewise_agent.loop.comparing import result_text
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.wells import find_wells
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import Action, Result


@dataclass(frozen=True)
class LogEntry:
    """Something that happened. For a result, `raw` is its cell and `sha256` its file's hash.

    `person` did it, and is empty where that is not known.
    """

    at: datetime
    plate: int | None
    well: str | None
    action: str
    detail: str
    source: str | None = None
    sha256: str | None = None
    raw: str | None = None
    note: str = ""
    person: str = ""


def log(work: Workspace, plate: int | None, well: str | None) -> list[LogEntry]:
    """A well's results, or else the events, corrections and retractions of one plate or all."""
    state, events = work.read(), work.store.events()
    people = {e.at: e.person for e in events if e.person}  # a transaction's rows share their time
    if well is not None:
        return [entry for e in find_wells(state, plate, [well]) for entry in _well_log(e, people)]
    if plate is not None:
        state.ledger.find(plate)
    entries = [LogEntry(e.at, e.plate, None, e.kind, e.detail, person=e.person) for e in events]
    entries += [
        entry
        for experiment in state.experiments
        if len(experiment.well.results) > len(experiment.results)
        for entry in _well_log(experiment, people)
        if entry.action not in (Action.RECORDED, Action.UNDONE)
    ]
    return sorted((e for e in entries if plate in (None, e.plate)), key=lambda entry: entry.at)


def _well_log(experiment: Experiment, people: Mapping[datetime, str]) -> list[LogEntry]:
    """Every result that a well has had."""
    well = experiment.well
    entries = [
        LogEntry(
            at=result.source.at,
            plate=well.plate,
            well=well.name,
            action=result.action,
            detail=f"{target} {_change(before, result)}",
            source=result.source.name,
            sha256=result.source.sha256,
            raw=result.raw,
            note=result.source.note,
            person=people.get(result.source.at, ""),
        )
        for target, past in experiment.results.items()
        for before, result in zip([None, *past], past, strict=False)
    ]
    for mark in (result for result in well.results if result.action is Action.UNDONE):
        was, at = well.results[int(mark.raw)], mark.source.at
        detail = f"{was.target} {_change(None, was)}"
        source = (was.source.name, was.source.sha256, was.raw, mark.source.note, people.get(at, ""))
        entries.append(LogEntry(at, well.plate, well.name, mark.action, detail, *source))
    return sorted(entries, key=lambda entry: entry.at)


def _change(before: Result | None, result: Result) -> str:
    shown = [r for r in (before, result) if r and r.action is not Action.RETRACTED]
    text = " -> ".join(result_text(r.outcome, r.value) for r in shown)
    return f"{text} (simulated)" if result.source.simulated else text
