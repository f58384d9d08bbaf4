"""A campaign in the terminal: its plates, its best conditions and what comes next."""

from collections.abc import Iterator, Mapping

from platewise.cli.terminal.heatmap import heat_map
from platewise.cli.terminal.memory import show_scope, show_standings
from platewise.cli.terminal.output import console, explain, say, show, table
from platewise_agent.core.wording import first_few, three_figures
from platewise_agent.domain.plates import Plate
from platewise_agent.loop import Campaign, Status, Step
from platewise_agent.loop.ranking import Ranked, condition_text
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import PlateSummary, summary

FRONT_SHOWN = 15
SIMULATED = "These results are simulated. None was measured in this campaign's own lab."


def run_and_show(campaign: Campaign, plates: int | None, wait: float | None = None) -> list[Step]:
    """Run plates, with a heat map of each, and end with the status."""

    def report(step: Step) -> None:
        if step.completed:
            show_plate(campaign.state(), step.completed.number)
        elif step.waiting and wait is not None:
            say(step.waiting)

    steps = campaign.run(plates, report, wait)
    show_status(campaign.status(), finished=steps[-1].finished)
    return steps


def show_plate(state: Snapshot, number: int) -> None:
    """A plate's results as a heat map."""
    name, target = next(iter(state.spec.steering.items()))
    plate = summary(state, state.ledger.find(number))
    title = f"Plate {number}, {'simulated ' * state.simulated}{target.label(name)}"
    if name in plate.mean:
        title += f": mean {target.text(plate.mean[name])}, best {target.text(plate.best[name])}"
    say(title + f" ({plate.set_aside})" * bool(plate.set_aside), "bold")
    show(heat_map(state, number, console().width))
    if plate.note:
        say(plate.note)
    say()


def show_wells(plate: Plate) -> None:
    """A proposed plate, a line per well."""
    name, target = next(iter(plate.spec.steering.items()))
    for well in plate.wells:
        why = well.reason
        if found := well.estimates.get(name):
            interval = f"{target.text(found.low)} to {target.text(found.high)}"
            why = f"{target.label(name)} {target.text(found.predicted)} ({interval}); {why}"
        say(f"{well.name:<5}{condition_text(well.condition, plate.spec)}")
        explain(why, "dim")


def show_status(status: Status, finished: str = "") -> None:
    """`finished` says why a run has ended for good, and takes the place of the next move."""
    imported = f", {status.imported} imported" if status.imported else ""
    aside = f", and {status.set_aside} more set aside" * bool(status.set_aside)
    left = (
        "" if status.plates_left is None else f"; plates left in the budget: {status.plates_left}"
    )
    say(f"{status.name}: {status.measured} wells measured{imported}{aside}{left}", "bold")
    if status.simulated:
        say(SIMULATED, "yellow")
    if status.plates:
        header = ["plate", "state", "wells", "failed", "pending"]
        first, *others = status.targets.values()
        header += ["target", "mean", "best"] if others else [f"mean {first}", f"best {first}"]
        show(table(header, [row for p in status.plates for row in _plate_rows(p, status.targets)]))
    if status.best and status.outlook and status.outlook.best:
        say("Best expected, if run again" + " (simulated)" * status.simulated, "bold")
        explain(status.outlook.best.text)
        say()
    if status.best:
        say("Best conditions" + " (simulated)" * status.simulated, "bold")
        for rank, found in enumerate(status.best, start=1):
            say(f"{rank:>3}. {_scores(found)}")
            explain(found.text)
        say()
    if status.front:
        say("Pareto front: no other condition is as good in every goal", "bold")
        for found in status.front[:FRONT_SHOWN]:
            say(f"   - {_scores(found)}")
            explain(found.text)
        if (more := len(status.front) - FRONT_SHOWN) > 0:
            say(f"   and {more} more, which --json lists")
        say()
    if status.outlook:
        show_scope(status.outlook.scope)
        show_standings(status.outlook.memory)
    show_next(status, finished)


def show_done(campaign: Campaign, message: str) -> None:
    """What a command did, and what follows from it."""
    say(message)
    show_next(campaign.status())


def show_next(status: Status, finished: str = "") -> None:
    # `next` already tells of the plates that are to be run, approved or judged.
    late = [need.text for need in status.needs if need.event in ("outdated", "overdue")]
    for note in (*status.notes, *late):
        say(note, "yellow")
    if status.outlook:
        say(status.outlook.advice)
    say(f"Finished: {finished}" if finished else f"Next: {status.next}", "bold")


def _plate_rows(plate: PlateSummary, targets: Mapping[str, str]) -> Iterator[list[object]]:
    """A row for each target, so that the table fits however many there are."""
    row: list[object] = [plate.number, plate.set_aside or plate.state, plate.wells]
    row += [plate.failed or "", plate.pending or ""]
    for name, label in targets.items():
        scores = [
            three_figures(part[name]) if name in part else "" for part in (plate.mean, plate.best)
        ]
        yield [*row, *[label] * (len(targets) > 1), *scores]
        row = [""] * len(row)


def _scores(found: Ranked) -> str:
    if found.confirmed:
        values = first_few([*map(three_figures, found.values)], 6)
        evidence = f"mean of {len(found.values)} wells: {values}"
    else:
        evidence = f"{found.wells[0]}, unconfirmed: measured once"
    return f"{found.scores} ({evidence}{'' if found.offered else '; no longer offered'})"
