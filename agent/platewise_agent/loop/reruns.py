"""Wells that a person wants run again, and pins that will not be."""

from collections.abc import Iterator, Sequence

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted, listed
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.wells import find_wells
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.plate_rules import level_fault, stated_levels


def rerun(
    work: Workspace, state: Snapshot, names: Sequence[str], plate: int | None, times: int, note: str
) -> int:
    """Ask for so many more wells of each one's condition, in place of any earlier request.

    Returns how many wells were named. The caller holds the lock.
    """
    from platewise_agent.proposer.constraints.refusals import Refusals

    spec, found = work.spec, find_wells(state, plate, names)
    if not found:
        raise PlatewiseError("name the wells to run again, such as B7 or A6:H6")
    if not 0 <= times * len(found) <= spec.plate.size:
        wanted = f"cannot fit {len(found)} × {times} wells on a plate of {spec.plate.size}"
        raise PlatewiseError(f"{wanted}; ask for fewer")
    refusals = Refusals(spec)
    for experiment in found if times else ():
        if why := refusals.of(experiment.condition):
            raise PlatewiseError(f"{experiment.place} {why}; change the campaign file first")
        for name, level in experiment.condition.items():
            if level_fault(spec, name, level):
                remedy = f"put it on a plate of your own with {work.command('propose', '--from')}"
                raise PlatewiseError(f"the {name} of {experiment.place} is not on offer; {remedy}")
    asked = f"{listed([e.well.name for e in found])}, {counted(times, 'time')}; {note}"
    with work.write(state) as writer:
        writer.add_reruns([experiment.well.row for experiment in found], times, state.next_plate)
        source = state.ledger.plates.get(found[0].well.plate or 0)
        writer.log(source, "rerun", asked.removesuffix("; "))
    return len(found)


def dropped_pins(state: Snapshot) -> Iterator[str]:
    """Why a pin that is new since the last plate will not be on the next."""
    last = state.ledger.plates.get(max(state.on_plate, default=0))
    known = state.ledger.versions[last.version].spec.plate.pinned if last else ()
    for number, pin in enumerate(state.spec.plate.pinned, start=1):
        levels = stated_levels(state.spec, pin).items()
        if pin not in known and any(levels <= one.items() for one in state.history.taken):
            had = [e for e in state.experiments if levels <= e.nominal.items()]
            yield (
                f"Left off this plate: plate.pinned (item {number}), as {had[-1].place} has had"
                " it; rerun that well to repeat it."
            )
