"""What a person decides about a plate or a result. Each caller holds the lock."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.plates import PlateState
from platewise_agent.intake.values import CellReader
from platewise_agent.loop import files, robots
from platewise_agent.loop.comparing import BY_HAND, WITH_ITS_FILE, result_text
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.recording import advance_plates
from platewise_agent.loop.sheets import check_set_up
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.wells import find_wells, wells_from_file
from platewise_agent.loop.workspace import Workspace
from platewise_agent.store import Action, NewResult, Verdict


def approve(work: Workspace, state: Snapshot, number: int | None) -> int:
    """Let a plate go to the lab: the one named, or the only one that waits."""
    if number is None:
        waiting = [p.number for p in state.open_plates if p.state is PlateState.PROPOSED]
        if len(waiting) != 1:
            which = ", ".join(map(str, waiting))
            many = f"plates {which} wait for approval; choose one with --plate"
            raise PlatewiseError(many if waiting else "no plate waits for approval; propose one")
        number = waiting[0]
    state.wells(number)
    if (plate := state.ledger.plates[number]).state is PlateState.PROPOSED:
        robots.book_alone(work, state, number)
        with work.write(state) as writer:
            writer.move(plate, PlateState.APPROVED)
    return number


def cancel(work: Workspace, state: Snapshot, number: int, note: str) -> None:
    """Give up a plate that has no results, and free its conditions."""
    plate = state.ledger.find(number)
    if plate.state is PlateState.CANCELLED:
        return files.withdraw(work, number)
    if any(e.number(target) is not None for e in state.wells(number) for target in e.results):
        keep, drop = (work.command(name, f"--plate {number}") for name in ("close", "reject"))
        raise PlatewiseError(
            f"plate {number} has results; {keep} keeps them and frees the other wells,"
            f" and {drop} sets them all aside"
        )
    with work.write(state) as writer:
        writer.move(plate, PlateState.CANCELLED, note)
    files.withdraw(work, number)


def close(work: Workspace, state: Snapshot, number: int, note: str) -> None:
    """Stop waiting for the rest of a plate. Late results may still join it."""
    state.wells(number)
    if (plate := state.ledger.plates[number]).open:
        with work.write(state) as writer:
            writer.move(plate, PlateState.COMPLETE, f"closed early; {note}".removesuffix("; "))


def judge(
    work: Workspace,
    state: Snapshot,
    number: int | None,
    verdict: Verdict,
    note: str,
    wells: Sequence[str] = (),
) -> None:
    """Accept or reject the results of a plate, or of some wells. Either undoes the other."""
    if wells:
        return _judge_wells(
            work, state, number, [wells] if isinstance(wells, str) else wells, verdict, note
        )
    if number is None:
        raise PlatewiseError("say which plate, with --plate, and any wells of it")
    if not any(experiment.results for experiment in state.wells(number)):
        remedy = f"to give it up, use {work.command('cancel', f'--plate {number}')}"
        raise PlatewiseError(f"plate {number} has no results to judge; {remedy}")
    if (plate := state.ledger.plates[number]).verdict is not verdict:
        with work.write(state) as writer:
            writer.judge(plate, verdict, note)
            if verdict is Verdict.REJECTED and plate.open:
                writer.move(plate, PlateState.COMPLETE, "closed early")


def _judge_wells(
    work: Workspace,
    state: Snapshot,
    number: int | None,
    names: Sequence[str],
    verdict: Verdict,
    note: str,
) -> None:
    wells = [e for e in find_wells(state, number, names) if e.results]
    if not wells:
        raise PlatewiseError(f"{', '.join(names)}: there is no result to judge; check the wells")
    if (number := wells[0].well.plate) in state.rejected:
        first = work.command("accept", f"--plate {number}")
        raise PlatewiseError(f"plate {number} is rejected as a whole; first use {first}")
    if changed := [e.well for e in wells if state.ledger.rulings.get(e.well.row) is not verdict]:
        which = ", ".join(well.name for well in changed)
        with work.write(state) as writer:
            writer.rule(changed, verdict)
            plate = state.ledger.plates[number] if number else None
            writer.log(plate, f"{verdict} wells", f"{which}; {note}".removesuffix("; "))


def correct(
    work: Workspace,
    state: Snapshot,
    well: str,
    text: str | Mapping[str, str],
    plate: int | None,
    target: str | None,
    note: str,
) -> str:
    """Replace the result of a well or a range with `text`, read as a cell is. Says what changed.

    Texts by target replace several at once.
    """
    experiments = find_wells(state, plate, [well])
    if isinstance(text, str) and target is None and len(work.spec.targets) > 1:
        raise PlatewiseError(f"say which result with --target: {', '.join(work.spec.targets)}")
    for experiment in experiments:
        check_set_up(work, state, experiment.well.plate)
    changes, said = [], []
    for given, cell in [(target, text)] if isinstance(text, str) else text.items():
        name = _targets(work, given)[0]
        outcome, value = _read_cell(work, name, cell)
        changed = [e for e in experiments if not _stands(e, name, outcome, value)]
        for e in changed:
            action = Action.CORRECTED if name in e.results else Action.RECORDED
            changes.append((e, NewResult(e.well.row, name, action, outcome, value, cell)))
        if len(changed) > 1:
            said.append(f"The {name} of {len(changed)} wells is now {result_text(outcome, value)}.")
        elif changed:
            old, place = changed[0].values.get(name), changed[0].place
            was = f", and was {result_text(old.outcome, old.value)}" if old else ""
            said.append(f"The {name} of {place} is now {result_text(outcome, value)}{was}.")
    if changes:
        _append(work, state, changes, changes[0][1].action, note)
    return " ".join(said)


def _stands(experiment: Experiment, target: str, outcome: Outcome, value: float | None) -> bool:
    return any(
        last.action is not Action.RETRACTED and (last.outcome, last.value) == (outcome, value)
        for last in experiment.results.get(target, [])[-1:]
    )


def retract(
    work: Workspace,
    state: Snapshot,
    wells: Sequence[str],
    plate: int | None,
    target: str | None,
    file: Path | str | None,
    note: str,
) -> int:
    """Withdraw the results of some wells or from a file, for one target or all. Returns a count."""
    names, wells = _targets(work, target), [wells] if isinstance(wells, str) else wells
    if bool(wells) == (file is not None):
        raise PlatewiseError("name the wells to retract, or else the --file that they came from")
    source = Path(file).name if file else None
    found = find_wells(state, plate, wells)
    for area in (find_wells(state, plate, [well]) for well in wells):
        if area and not any(name in experiment.results for experiment in area for name in names):
            raise PlatewiseError(f"{area[0].place} has no result to retract; check the well")
    if source is not None:
        found = wells_from_file(state, plate, source)
    raw = "" if source is None else WITH_ITS_FILE
    changes = [
        (e, NewResult(e.well.row, name, Action.RETRACTED, Outcome.FAILED, None, raw))
        for e in {experiment.well.row: experiment for experiment in found}.values()
        for name, past in e.results.items()
        if name in names
        and past[-1].action is not Action.RETRACTED
        and source in (None, past[-1].source.name)
    ]
    if changes:
        _append(work, state, changes, Action.RETRACTED, note)
    return len(changes)


def _read_cell(work: Workspace, name: str, text: str) -> tuple[Outcome, float | None]:
    mark = "" if "," in text else "."
    reader = CellReader(name, work.spec.targets[name], work.spec.results, "percent", mark)
    (found,), faults = reader.read([text.strip()], lambda _: name)
    if faults or found is None:
        raise PlatewiseError(faults[0] if faults else f"{text!r} is no result; give a number")
    return found.outcome, found.value


def _append(
    work: Workspace,
    state: Snapshot,
    changes: Sequence[tuple[Experiment, NewResult]],
    action: Action,
    note: str,
) -> None:
    with work.write(state) as writer:
        writer.add_results([result for _, result in changes], BY_HAND, note=note)
        advance_plates(writer, state, changes, f"{action} {BY_HAND}")


def _targets(work: Workspace, target: str | None) -> list[str]:
    if target is not None and target not in work.spec.targets:
        raise PlatewiseError(f"{target!r} is not a target; {nearest(target, work.spec.targets)}")
    return [target] if target else list(work.spec.targets)
