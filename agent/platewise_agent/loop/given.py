"""A plate that a person designs or edits. Whoever stores one holds the lock.

An edited plate gets a new number and id, so that its old sheet and sample list match nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from platewise_agent.core.conditions import Condition, condition_key, level_text
from platewise_agent.core.errors import InputError, PlatewiseError, nearest
from platewise_agent.core.formats import well_names, well_position
from platewise_agent.core.wording import counted, listed
from platewise_agent.domain.plates import Plate, PlateState, Role, Well
from platewise_agent.dosing.deck import DeckError
from platewise_agent.dosing.doses import Doser
from platewise_agent.dosing.effort import Option
from platewise_agent.dosing.plan import effort_for
from platewise_agent.dosing.procedure import procedure_of
from platewise_agent.intake import LevelReader, read_conditions
from platewise_agent.intake.columns import factor_columns
from platewise_agent.loop import files, proposing
from platewise_agent.loop.named_tables import well_column, wells_by_row
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.wells import find_wells
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec import Spec
from platewise_agent.spec.cost import COST
from platewise_agent.spec.kits import kit_note, kit_of
from platewise_agent.spec.plate import MOST_WELLS
from platewise_agent.tables import Table, TableSource, read_table

OWN_CHOICE = "The chemist's own choice."


def next_plate(
    work: Workspace,
    number: int | None,
    table: TableSource | None,
    replaced: int | None,
    max_actions: int | None,
    preview: bool,
) -> Plate:
    """The plate in a table, or else the optimizer's. It may take the place of an unrun one.

    It takes the lock itself. If the plate with this `number` is stored already, that is returned.
    """
    if preview:
        return _chosen(work, work.read(), table, replaced, max_actions, preview)
    with work.locked() as state:
        if number not in (None, state.next_plate):
            return state.ledger.plate(number)
        return _chosen(work, state, table, replaced, max_actions, preview)


def _chosen(
    work: Workspace,
    state: Snapshot,
    table: TableSource | None,
    replaced: int | None,
    max_actions: int | None,
    preview: bool,
) -> Plate:
    work.check_lab(state)
    if table is not None:
        if max_actions is not None:
            raise PlatewiseError("your own plate takes the actions that it takes; drop the limit")
        return _from_table(work, state, table, replaced, preview)
    before = state if replaced is None else without(state, replaced)
    plate = proposing.draft(work, before, preview, max_actions)
    return plate if preview else _in_place_of(work, state, plate, replaced)


def _from_table(
    work: Workspace, state: Snapshot, source: TableSource, replaced: int | None, preview: bool
) -> Plate:
    """The plate in a table. A plate's own file, edited where it lies, replaces that plate."""
    table = read_table(source, expect=("well", *work.spec.factors))
    if not 0 < len(table.rows) <= MOST_WELLS:
        raise table.error(f"has {len(table.rows):,} rows; list 1 to {MOST_WELLS:,} wells")
    if (column := well_column(table)) is None:
        raise table.error("has no column 'well'; add one, with names such as A1")
    table, conditions = _conditions(table, work.spec, column)
    rows = zip(wells_by_row(table, column), conditions, strict=True)
    wells = [Well(name, condition) for names, condition in rows for name in names]
    if replaced is None and work.folder and isinstance(source, str | Path):
        own = {files.plate_file(work.folder, p.number).resolve(): p for p in state.open_plates}
        replaced = getattr(own.get(Path(source).resolve()), "number", None)
    return _store(work, state, wells, "", table.source, replaced, preview)


def _conditions(table: Table, spec: Spec, wells: int) -> tuple[Table, list[Condition]]:
    """The rows that fill a well, and their conditions. Nothing else may be varied."""
    from platewise_agent.intake.drafting.strays import stray_columns

    factors = factor_columns(table, spec, spec.results)
    needed = (name for name, f in spec.factors.items() if len(f.levels) > 1 or f.choose)
    if missing := [name for name in needed if name not in factors]:
        raise table.error(f"has no column for the factor {name!r}; add one" for name in missing)
    # Where every factor may be empty, so may a well's cells.
    if not all(factor.choose for factor in spec.factors.values()):
        cells = [column for columns in factors.values() for column in columns]
        filled = [n for n, row in enumerate(table.rows) if any(row[c] for c in cells)]
        table = table.only(filled) if filled else table
    own = [n for n, text in enumerate(table.header) if text in ("reason", COST, *spec.targets)]
    if strays := stray_columns(table, spec, factors, [wells, *own]):
        raise table.error(f"{one.doubt}: then remove the column" for one in strays)
    return table, read_conditions(table, spec)


def store_given(
    work: Workspace, state: Snapshot, wells: Sequence[Well], note: str = "", preview: bool = False
) -> Plate:
    """Store these wells as the next plate. One without a name takes the next place that fits."""
    return _store(work, state, wells, note, f"plate {state.next_plate}", None, preview)


def swap(
    work: Workspace,
    state: Snapshot,
    number: int,
    names: Sequence[str],
    levels: Mapping[str, Any] | None,
) -> Plate:
    """Give some wells of an unrun plate other levels, or else the optimizer's next choice."""
    from platewise_agent.proposer.given import swapped

    history = without(state, number).latest_history()
    chosen = {experiment.well.name for experiment in find_wells(state, number, names)}
    wells = list(state.plate_today(number).wells)
    if levels:
        new = {name: _level(work.spec, name, written) for name, written in levels.items()}
        wells = [Well(w.name, {**w.condition, **new}) if w.name in chosen else w for w in wells]
    else:
        wells = swapped(work.spec, history, work.lab.offered(), wells, chosen)
    note = f"Swapped: {listed(sorted(chosen, key=well_position))}."
    return _store(work, state, wells, note, f"plate {number}", number, preview=False)


def efforts(work: Workspace, number: int | None) -> list[Option]:
    """The trade-off for the next plate, or for one that would be chosen again."""
    from platewise_agent.proposer.bench.options import options

    procedure_of(work.spec)
    state = work.read() if number is None else without(work.read(), number)
    proposing.check_budget(work, state)
    return options(work.spec, state.latest_history(), work.lab.offered())


def without(state: Snapshot, number: int) -> Snapshot:
    """The campaign as it would be with an unrun plate cancelled."""
    state.wells(number)
    if not state.unrun(number):
        raise PlatewiseError(f"plate {number} has been run, or a robot has it; change a later one")
    plate = state.ledger.plates[number]
    plates = {**state.ledger.plates, number: plate._replace(state=PlateState.CANCELLED)}
    ledger = replace(state.ledger, plates=plates)
    return Snapshot(state.spec, ledger, state, state.folder, state.lab_simulated)


def _level(spec: Spec, name: str, written: Any) -> Any:
    if name not in spec.factors:
        raise PlatewiseError(f"{name!r} is not a factor; {nearest(name, spec.factors)}")
    text = level_text(tuple(written) if isinstance(written, list) else written)
    try:
        return LevelReader(name, spec.factors[name]).read(text.strip())
    except ValueError as error:
        raise PlatewiseError(f"{name}: {error}") from None


def _store(
    work: Workspace,
    state: Snapshot,
    wells: Sequence[Well],
    note: str,
    source: str,
    replaced: int | None,
    preview: bool,
) -> Plate:
    from platewise_agent.proposer.given import assessed

    before = state if replaced is None else without(state, replaced)
    proposing.check_budget(work, before)
    wells = _placed(work.spec, wells, source)
    if faults := list(_faults(work, wells)) or list(_deck_faults(work.spec, wells)):
        raise InputError(source, faults)
    wells = list(_labelled(state, before, wells, replaced))
    proposal = assessed(work.spec, before.latest_history(), wells)
    notes = " ".join(filter(None, [note, proposal.note, *_remarks(before, wells)]))
    plate = proposing.plate_of(work, before, replace(proposal, note=notes), preview)
    return plate if preview else _in_place_of(work, state, plate, replaced)


def _in_place_of(work: Workspace, state: Snapshot, plate: Plate, number: int | None) -> Plate:
    if number is None:
        return proposing.store(work, state, plate)
    plate = replace(plate, note=f"Replaces plate {number}. {plate.note}".strip())
    proposing.store(work, state, plate, state.ledger.plates[number])
    try:
        files.withdraw(work, number)
    except PlatewiseError as error:
        raise PlatewiseError(f"plate {plate.number} is stored; {error}") from None
    return plate


def _placed(spec: Spec, wells: Sequence[Well], source: str) -> list[Well]:
    """Row by row, and each with a name."""
    named = {well.name for well in wells}
    kits = spec.plate.kit
    kit = min(kits, key=lambda k: sum(not k.vials_for(w.condition) for w in wells), default=None)
    free = [n for n in (spec.plate.in_kit(kit) if kit else spec.plate).usable if n not in named]
    placed = []
    for well in wells:
        fitting = (n for n in free if not (kit and kit.at and kit.misfits({n: well.condition})))
        if not (name := well.name or next(fitting, "")):
            fault = f"{len(wells)} wells do not fit the {'kit' if kit else 'plate'}; ask for fewer"
            raise InputError(source, [fault])
        free = free if well.name else [other for other in free if other != name]
        placed.append(replace(well, name=name))
    places = set(well_names(spec.plate.format))
    if outside := [well.name for well in placed if well.name not in places]:
        fault = f"a plate of {spec.plate.format} has no well {listed(outside, 3)}"
        raise InputError(source, [f"{fault}; move the wells, or set plate.format"])
    if not placed or len({well.name for well in placed}) < len(placed):
        raise InputError(source, ["give at least one well, and each once"])
    return sorted(placed, key=lambda well: well_position(well.name))


def _faults(work: Workspace, wells: Sequence[Well]) -> Iterator[str]:
    """What could not be set up, or must not be."""
    from platewise_agent.proposer.constraints.refusals import Refusals

    refusals, kits, offered = Refusals(work.spec), work.spec.plate.kit, work.lab.offered()
    runnable = None if offered is None else set(map(condition_key, offered))
    conditions = {well.name: well.condition for well in wells}
    kit = min(kits, key=lambda kit: len(kit.misfits(conditions)), default=None)
    for name, condition in conditions.items():
        if why := refusals.of(condition):
            yield f"well {name} {why}" + "; change it, or the campaign file" * (";" not in why)
        elif runnable is not None and condition_key(condition) not in runnable:
            yield f"well {name}: the {work.spec.lab.kind} lab cannot run this; change it"
        elif kit and kit.misfits({name: condition}):
            held = kit.at[name].name if name in kit.at else "no such vial"
            yield f"well {name}: the kit {kit.name} has {held} there; change it, or plate.kit"


def _deck_faults(spec: Spec, wells: Sequence[Well]) -> Iterator[str]:
    if spec.dosing:
        try:
            effort_for(Doser(procedure_of(spec)), wells)
        except DeckError as error:
            yield str(error)


def _labelled(
    state: Snapshot, before: Snapshot, wells: Sequence[Well], replaced: int | None
) -> Iterator[Well]:
    """A well that an edit left alone keeps its role and reason. Any other is given them."""
    from platewise_agent.proposer.constraints.refusals import Refusals

    number = replaced or state.next_plate - 1
    edited = number in state.ledger.plates and number not in before.on_plate
    kept = {well.name: well for well in state.plate_today(number).wells} if edited else {}
    had = {condition_key(e.nominal): e.place for e in reversed(before.experiments)}
    refusals = Refusals(state.spec)
    for well in wells:
        key, old = condition_key(well.condition), kept.get(well.name)
        if well.reason:
            yield well
        elif old and old.condition == well.condition and not (key in had and _new(old)):
            yield old
        elif refusals.is_control(well.condition):
            yield replace(well, reason="Control, on every plate.", role=Role.CONTROL)
        elif key in had:
            yield replace(well, reason=f"Replicate of {had[key]}.", role=Role.REPLICATE)
        else:
            yield replace(well, reason=OWN_CHOICE)
        had.setdefault(key, well.name)


def _new(well: Well) -> bool:
    return well.role is Role.EXPERIMENT


def _remarks(state: Snapshot, wells: Sequence[Well]) -> Iterator[str]:
    kits = state.spec.plate.kit
    if len(kits) > 1 and (kit := kit_of(kits, {well.name: well.condition for well in wells})):
        yield kit_note(kit)
    for name, factor in state.spec.factors.items():
        if factor.numeric:
            least, most = min(factor.levels), max(factor.levels)
            if beyond := [w.name for w in wells if not least <= w.condition[name] <= most]:  # type: ignore[operator]
                yield f"The {name} of {listed(beyond, 4)} is outside the campaign's range."
    given = {(well.name, condition_key(well.condition)) for well in wells}
    same = Counter(
        plate.number
        for plate in state.open_plates
        for e in state.on_plate[plate.number]
        if (e.well.name, condition_key(e.condition)) in given
    )
    for number, count in same.items():
        if 2 * count > len(wells):
            shared = f"It shares {counted(count, 'well')} with plate {number}, which is still open"
            yield f"{shared}; cancel that if this one replaces it."
