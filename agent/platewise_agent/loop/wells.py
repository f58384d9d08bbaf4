"""Finding the wells that a person names."""

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.intake import parse_well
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
    if plate is None:
        if len(state.on_plate) != 1:
            raise PlatewiseError(f"say which plate {name} is on, with --plate")
        (plate,) = state.on_plate
    wells = {experiment.well.name: experiment for experiment in state.wells(plate)}
    if (well := parse_well(name)) not in wells:
        filled = f"its wells run from {next(iter(wells))} to {next(reversed(wells))}"
        raise PlatewiseError(f"{name!r} is not a filled well of plate {plate}; {filled}")
    return wells[well]


def wells_from_file(state: Snapshot, plate: int | None, name: str) -> list[Experiment]:
    """The wells, on one plate or any, with a current result from a file of this name."""
    wells = state.experiments if plate is None else state.wells(plate)
    found = [e for e in wells if any(past[-1].source.name == name for past in e.results.values())]
    if not found:
        names = {past[-1].source.name for e in wells for past in e.results.values()}
        remedy = nearest(name, names) if names else "there are no results"
        raise PlatewiseError(f"no current result came from {name!r}; {remedy}")
    return found
