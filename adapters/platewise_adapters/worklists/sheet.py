"""The bench sheet: what to prepare, where it goes, and what to do, on a page to print."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from platewise_adapters.worklists.directions import Direction, amount, directions, labels
from platewise_adapters.worklists.maps import Mapper, PrintedMap
from platewise_agent.core.conditions import level_text
from platewise_agent.domain.plates import Plate, Role
from platewise_agent.dosing.equipment import TIPS_IN_A_RACK
from platewise_agent.dosing.plan import DosingStep, Plan, figure, with_unit
from platewise_agent.spec.kits import kit_of

if TYPE_CHECKING:
    from jinja2 import Template

LEVELS_LISTED = 6


class PrintedStep(NamedTuple):
    """A step with its map, unless its wells are all alike or an earlier step has the `same`."""

    step: DosingStep
    lines: list[Direction]
    map: PrintedMap | None
    same: int | None


def page(plan: Plan, plate: Plate) -> str:
    mapper = Mapper([well.name for well in plate.wells])
    roles = defaultdict(list)
    for well in plate.wells:
        if well.role not in (Role.EXPERIMENT, Role.REPLICATE):
            roles[well.role].append(well.name)
    return _template().render(
        plan=plan,
        plate=plate,
        kit=kit_of(plate.spec.plate.kit, {w.name: w.condition for w in plate.wells}, plate.note),
        roles=roles,
        settings=list(_settings(plan, plate, mapper)),
        deck=list(_deck(plan)),
        sections=list(_sections(plan, plate, mapper)),
    )


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"figure": figure, "with_unit": with_unit}
    return environment.from_string(files(__package__).joinpath("sheet.html").read_text("utf-8"))


def _settings(plan: Plan, plate: Plate, mapper: Mapper) -> Iterator[tuple[str, PrintedMap | None]]:
    """What no step doses, and so a person must set, with a map if it differs by well."""
    for name in plan.settings:
        levels = {w.name: w.condition[name] for w in plate.wells if name in w.condition}
        if levels:
            every = sorted(set(levels.values()))
            unit = factor.unit if (factor := plate.spec.factors.get(name)) else ""
            shown = f"{name}: {', '.join(map(level_text, every))} {unit}".strip()
            shown = shown if len(every) <= LEVELS_LISTED else f"{name}: as on the map"
            texts = {well: level_text(level) or "none" for well, level in levels.items()}
            yield shown, mapper.map(texts) if len(every) > 1 else None


def _sections(plan: Plan, plate: Plate, mapper: Mapper) -> Iterator[PrintedStep]:
    drawn: dict[frozenset, int] = {}
    for step in plan.steps:
        lines, held = (
            list(directions(step, plate.spec.plate.format, len(plate.wells))),
            labels(step),
        )
        same = drawn.setdefault(frozenset(held.items()), step.number)
        if not held or (len(held) == len(plate.wells) and len(set(held.values())) == 1):
            yield PrintedStep(step, lines, None, None)
        elif same != step.number:
            yield PrintedStep(step, lines, None, same)
        else:
            if step.by == "pre-dosed" and len(amounts := {amount(x) for _, x in step.doses}) == 1:
                lines = [Direction("In each vial", amounts.pop(), "placed as on the map")]
            yield PrintedStep(step, lines, mapper.map(held), None)


def _deck(plan: Plan) -> Iterator[tuple[str, str, str]]:
    """Each slot that the plate uses, with its labware and contents."""
    equipment = plan.equipment
    if not plan.parts:
        return
    yield plan.slot, equipment.plate.labware, f"the plate, labelled {plan.id}"
    sources = {tube.place.slot for recipe in plan.recipes for tube in recipe.tubes}
    for rack in equipment.racks:
        for slot in filter(sources.__contains__, rack.slots):
            yield slot, rack.labware, "stocks" if rack is equipment.stocks else "troughs"
    tips = [one.tip.slot for one in plan.transfers if one.tip for _ in range(one.channels)]
    for pipette in equipment.pipettes:
        mount = f", {pipette.mount} mount" * bool(pipette.mount)
        for slot in filter(tips.__contains__, pipette.slots):
            count = tips.count(slot)
            rack_of = "" if plan.left else "a full rack; "
            refill = ", with a pause for new racks" * (count > TIPS_IN_A_RACK)
            yield (
                slot,
                pipette.tips,
                f"{rack_of}{count} tips are used by {pipette.name}{mount}{refill}",
            )
