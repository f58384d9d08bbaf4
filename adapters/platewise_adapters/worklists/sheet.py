"""The bench sheet: what to prepare, where it goes, and what to do, on a page to print."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from platewise_agent.core.conditions import level_text
from platewise_agent.core.formats import ROW_NAMES, well_name, well_position
from platewise_agent.domain.plates import Plate
from platewise_agent.dosing.doses import Dose, Stock
from platewise_agent.dosing.equipment import TIPS_IN_A_RACK
from platewise_agent.dosing.plan import DosingStep, Plan, figure, with_unit

if TYPE_CHECKING:
    from jinja2 import Template

LONGEST_IN_A_WELL = 9
WIDEST_MAP = 12
"""A map with more columns is printed in strips."""


def page(plan: Plan, plate: Plate) -> str:
    wells = sorted(plate.wells, key=lambda well: well_position(well.name))
    positions = [well_position(well.name) for well in wells]
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*positions, strict=True))
    units = {name: factor.unit for name, factor in plate.spec.factors.items()}
    return _template().render(
        plan=plan,
        wells=wells,
        units=units,
        settings=list(_settings(plan, plate)),
        deck=list(_deck(plan)),
        steps=[(step, *_additions(step)) for step in plan.steps],
        rows=[(ROW_NAMES[row], row) for row in rows],
        strips=[columns[i : i + WIDEST_MAP] for i in range(0, len(columns), WIDEST_MAP)],
        well_name=well_name,
        level_text=level_text,
    )


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"figure": figure, "with_unit": with_unit}
    return environment.from_string(files(__package__).joinpath("sheet.html").read_text("utf-8"))


def _settings(plan: Plan, plate: Plate) -> Iterator[str]:
    """What no step doses, and so a person must set."""
    for name in plan.settings:
        levels = sorted({well.condition[name] for well in plate.wells if name in well.condition})
        if levels:
            unit = plate.spec.factors[name].unit
            shown = f"{', '.join(map(level_text, levels))} {unit}".strip()
            yield f"{name}: {shown}" + " (differs by well; see the last table)" * (len(levels) > 1)


def _deck(plan: Plan) -> Iterator[tuple[str, str, str]]:
    """Each slot that the plate uses, with its labware and contents."""
    equipment = plan.equipment
    if not plan.parts:
        return
    yield plan.slot, equipment.plate.labware, f"the plate, labelled {plan.id}"
    sources = {tube.place.slot for recipe in plan.recipes for tube in recipe.tubes}
    for rack in equipment.racks:
        for slot in filter(sources.__contains__, rack.slots):
            yield slot, rack.labware, "stocks" if rack is equipment.stocks else "solvents"
    tips = [transfer.tip.slot for transfer in plan.transfers if transfer.tip]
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


def _additions(step: DosingStep) -> tuple[list[dict[str, Any]], dict[str, list[tuple[str, str]]]]:
    """A step's stocks, and what each well gets: by name, or by number if the names are long."""
    by_stock: dict[Stock, list[tuple[str, Dose]]] = defaultdict(list)
    for well, dose in step.doses:
        by_stock[dose.stock].append((well, dose))
    stocks, cells = [], defaultdict(list)
    names = [stock.substance for stock in by_stock]
    named = len(set(names)) == len(names) and all(len(name) <= LONGEST_IN_A_WELL for name in names)
    for number, (stock, doses) in enumerate(by_stock.items(), start=1):
        key = stock.substance if named else f"#{number}"
        amounts = [_amount(dose) for _, dose in doses]
        micromoles = sorted({dose.micromoles for _, dose in doses if dose.micromoles})
        unit = amounts[0][1]
        stocks.append(
            {
                "key": "" if named else key,
                "stock": stock,
                "wells": len(doses),
                "each": _span([with_unit(amount, unit) for amount, _ in sorted(amounts)]),
                "micromoles": _span(list(map(figure, micromoles))),
                "total": with_unit(sum(amount for amount, _ in amounts), unit),
            }
        )
        for (well, _), (amount, _) in zip(doses, amounts, strict=True):
            cells[well].append((key, with_unit(amount, unit)))
    return stocks, cells


def _amount(dose: Dose) -> tuple[float, str]:
    """A pre-dosed solution has been dried, so it counts by what is left."""
    if dose.by == "pre-dosed" and dose.stock.molarity and dose.micromoles:
        return dose.micromoles, "µmol"
    return (dose.mass, "mg") if dose.mass else (dose.volume, "µL")


def _span(values: list[str]) -> str:
    return " to ".join(dict.fromkeys(values[:1] + values[-1:]))
