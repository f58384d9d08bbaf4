"""The limits of dosing, as rules for the proposer and as a report for `check`."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.core.errors import InputError
from platewise_agent.core.wording import first_few
from platewise_agent.dosing.doses import Dose, Doser, Stock, UndosableError
from platewise_agent.dosing.equipment import TIPS_IN_A_RACK, TOLERANCE, Labware
from platewise_agent.dosing.procedure import Stage, procedure_of
from platewise_agent.dosing.supplies import Draw, Supplies
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME

_LEVELS_NAMED = 8


def supplies(spec: Spec, deck: Mapping[str, Sequence[float]] | None = None) -> Supplies:
    """Rules under which any plate can be dosed on a declared `deck`, or on one set for it.

    A stock may fill several tubes, so the places that a full plate could need for that are kept
    back, and each stock then counts as one place.
    """
    doser = Doser(procedure_of(spec))
    firsts = [doser.procedure.stages[group[0]] for group in doser.procedure.additions]

    @cache
    def left(stage: Stage, stock: Stock) -> float:
        """Each tube but the last may be passed over with up to a dose still in it."""
        *others, last = sorted((deck or {}).get(stock.name, [0.0]))
        dose = doser.largest(stage) * (1 + TOLERANCE)
        return last + sum(max(0, volume - dose) for volume in others)

    def available(stage: Stage, dose: Dose) -> float:
        return left(stage, dose.stock) if deck is not None and dose.strokes else math.inf

    def draws(condition: Condition) -> list[Draw] | None:
        try:
            doses = doser.additions(condition)
        except UndosableError:
            return None
        found = [
            Draw(dose.stock.name, dose.volume, available(stage, dose), _rack_name(doser, dose))
            for stage, own in zip(firsts, doses, strict=True)
            for dose in own
            if dose.volume and dose.by != "pre-dosed"
        ]
        return None if any(draw.amount > draw.capacity for draw in found) else found

    places = _places(doser)
    _require_some(doser, sample(spec), places)
    channels = [one.channels for one in doser.procedure.equipment.pipettes]
    return Supplies(draws, places, by_column=8 in (*channels, doser.procedure.dosing.channels))


def sample(spec: Spec) -> list[Condition]:
    from platewise_agent.space import Space

    return Space.of(spec).sample()


def report(spec: Spec) -> tuple[list[str], list[str]]:
    """What the limits are, and warnings about what they rule out. Raises if that is everything."""
    doser = Doser(procedure_of(spec))
    conditions, places = sample(spec), _places(doser)
    _require_some(doser, conditions, places)
    dosable: list[tuple[Condition, list[Dose]]] = []
    broken: dict[str, list[UndosableError]] = {}
    for condition in conditions:
        try:
            dosable.append((condition, [d for stage in doser.doses(condition) for d in stage]))
        except UndosableError as error:
            broken.setdefault(error.rule, []).append(error)
    warnings = [
        f"about {_percent(len(found) / len(conditions))}% of the conditions cannot be dosed,"
        f" and are never proposed ({rule}). For example, {found[0]}"
        for rule, found in broken.items()
    ]
    warnings += _lost_levels(spec, conditions, [condition for condition, _ in dosable])
    for name, count in places.items():
        stocks = {d.stock for _, doses in dosable for d in doses if _rack_name(doser, d) == name}
        if (every := len(stocks)) > count:
            warnings.append(
                f"dosing.{name} has room for {count} of the {every} or more different stocks,"
                " so no plate uses more"
            )
    warnings += _tip_warnings(doser, [doses for _, doses in dosable])
    return list(_limits(doser)), warnings


def _percent(share: float) -> str:
    return f"{100 * share:.0f}" if share >= 0.01 else f"{100 * share:.1g}"


def _require_some(doser: Doser, conditions: Sequence[Condition], places: dict[str, int]) -> None:
    """Say why, if not one of the conditions can be dosed on a full plate."""
    faults: dict[str, str] = {}
    for condition in conditions:
        try:
            doses = [dose for stage in doser.doses(condition) for dose in stage]
        except UndosableError as error:
            faults.setdefault(error.rule, f"dosing: no condition can be dosed: {error}")
            continue
        taken = Counter(rack for rack, _ in {(_rack_name(doser, d), d.stock) for d in doses})
        short = {name: taken[name] - n for name, n in places.items() if taken[name] > n}
        if not short:
            return
        for name, count in short.items():
            faults[name] = (
                f"dosing.{name}: a plate of {doser.procedure.spec.plate.size} wells may need"
                f" {count} more positions than there are; add slots, use larger tubes or stronger"
                " stocks, or lower plate.size"
            )
    if faults:
        raise InputError(FILE_NAME, list(faults.values()))


def _racks(doser: Doser) -> dict[str, Labware]:
    equipment = doser.procedure.equipment
    both = {"stocks": equipment.stocks, "solvents": equipment.solvents}
    return {name: rack for name, rack in both.items() if rack}


def _rack_name(doser: Doser, dose: Dose) -> str:
    if dose.by != "robot" or not dose.volume:
        return ""
    return "stocks" if doser.rack(dose.stock) is doser.procedure.equipment.stocks else "solvents"


def _places(doser: Doser) -> dict[str, int]:
    """Each rack's positions, less the second and later tubes that a full plate could need."""
    procedure, racks = doser.procedure, _racks(doser)
    fillings = 1 + sum(stage.step.do == "evaporate" for stage in procedure.stages)
    places = {}
    for name, rack in racks.items():
        largest = [
            doser.largest(stage) * (1 + TOLERANCE)
            for stage in procedure.stages
            if len(racks) == 1 or (stage.step.do == "top up") == (name == "solvents")
        ]
        total = procedure.spec.plate.size * min(
            sum(largest), fillings * procedure.equipment.plate.capacity
        )
        usable = doser.usable(rack)
        stroke = min(max(largest, default=0), max(p.most for p in procedure.equipment.pipettes))
        # A tube is passed over only for a stroke that it cannot give, so all of a stock's tubes
        # but one give at least this much.
        given = max(usable - stroke, usable / 2)
        places[name] = rack.positions - (math.floor(total / given) if total > usable else 0)
    return places


def _lost_levels(
    spec: Spec, conditions: Sequence[Condition], dosable: Sequence[Condition]
) -> Iterator[str]:
    def counted(found: Sequence[Condition], name: str) -> Counter:
        levels = (condition[name] for condition in found)
        return Counter(one for x in levels for one in (x if isinstance(x, tuple) else (x,)))

    for name in spec.factors:
        seen, kept = counted(conditions, name), counted(dosable, name)
        if lost := sorted(level_text(level) for level in seen if not kept[level]):
            shown = first_few(lost, _LEVELS_NAMED)
            yield f"no condition was found that can be dosed with {name} {shown}"


def _tip_warnings(doser: Doser, wells: Sequence[Sequence[Dose]]) -> Iterator[str]:
    procedure = doser.procedure
    if procedure.dosing.new_tip == "stock":
        return
    for index, pipette in enumerate(procedure.equipment.pipettes):
        strokes = sum(len(d.strokes) for doses in wells for d in doses if d.pipette == index)
        needed = round(strokes / len(wells) * procedure.spec.plate.size)
        if 0 < (held := TIPS_IN_A_RACK * len(pipette.slots)) < needed:
            yield (
                f"a plate takes about {needed} tips for {pipette.name}, and its slots hold {held},"
                " so the robot will pause for more"
            )


def _limits(doser: Doser) -> Iterator[str]:
    dosing, equipment = doser.procedure.dosing, doser.procedure.equipment
    yield f"a well holds {equipment.plate.capacity:g} µL"
    for pipette in equipment.pipettes:
        yield f"{pipette.name} moves {pipette.least:g} to {pipette.most:g} µL at a time"
    for name, rack in _racks(doser).items():
        yield (
            f"{rack.positions} positions for {name}, each of {rack.capacity:g} µL"
            f" with {rack.dead:g} µL dead"
        )
    yield f"by hand, at least {dosing.least_by_hand:g} µL or {dosing.least_mass:g} mg"
