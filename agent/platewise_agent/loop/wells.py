"""Finding the wells that a person names."""

import re
from collections.abc import Iterable

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.intake.wells import parse_well, wells_named
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.store.writer import IMPORTED


def find_well(state: Snapshot, plate: int | None, name: str) -> Experiment:
    """A well such as `B7`, or an imported experiment such as `earlier-12`.

    The plate may be left out while there is only one.
    """
    if name.casefold().startswith(IMPORTED):
        for experiment in state.imported:
            if experiment.well.name == name.casefold():
                return experiment
        count = len(state.imported)
        raise PlatewiseError(f"there is no {name}; {count} experiments have been imported")
    first, *others = _on_plate(state, plate, name)
    if others:
        raise PlatewiseError(f"{name} is {1 + len(others)} wells; name one")
    return first


def find_wells(state: Snapshot, plate: int | None, names: Iterable[str]) -> list[Experiment]:
    """Each once: wells, lists such as `A1,B2`, and the filled wells of ranges such as `A6:H6`."""
    found: list[Experiment] = []
    for text in [names] if isinstance(names, str) else names:
        for name in [text] if parse_well(text) else filter(None, re.split(r"\s*[,;]\s*", text)):
            imported = name.casefold().startswith(IMPORTED)
            found += [find_well(state, plate, name)] if imported else _on_plate(state, plate, name)
    return list({experiment.well.row: experiment for experiment in found}.values())


def _on_plate(state: Snapshot, plate: int | None, name: str) -> list[Experiment]:
    if plate is None:
        if len(state.on_plate) != 1:
            raise PlatewiseError(f"say which plate {name} is on, with --plate")
        (plate,) = state.on_plate
    wells = {experiment.well.name: experiment for experiment in state.wells(plate)}
    if not (found := [wells[well] for well in wells_named(name) if well in wells]):
        filled = f"its wells run from {next(iter(wells))} to {next(reversed(wells))}"
        raise PlatewiseError(f"{name!r} is not a filled well of plate {plate}; {filled}")
    return found


def wells_from_file(state: Snapshot, plate: int | None, name: str) -> list[Experiment]:
    """The wells, on one plate or any, with a current result from a file of this name."""
    wells = state.experiments if plate is None else state.wells(plate)
    found = [e for e in wells if any(past[-1].source.name == name for past in e.results.values())]
    if not found:
        names = {past[-1].source.name for e in wells for past in e.results.values()}
        remedy = nearest(name, names) if names else "there are no results"
        raise PlatewiseError(f"no current result came from {name!r}; {remedy}")
    return found
