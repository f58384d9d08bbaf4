"""A plan as PyLabRobot's calls, with its tracking of volumes and tips as a second check."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pylabrobot import resources
from pylabrobot.liquid_handling import LiquidHandler, backends
from pylabrobot.liquid_handling.standard import Mix

from platewise_agent.core.errors import nearest
from platewise_agent.dosing.plan import Plan
from platewise_agent.dosing.transfers import Transfer

_SITES = 5
_RAILS = 6
_STIRS = 3
_STIR_RATE = 100  # µL/s
_BELOW_RIM = 2  # mm


def handler_for(
    plan: Plan, done: int, backend: str, options: dict[str, Any], layout: Path | None
) -> LiquidHandler:
    """A handler whose deck holds what is left after so many transfers. Nothing moves yet."""
    known = [name for name in dir(backends) if name.endswith(("Backend", "Simulator"))]
    if backend not in known:
        raise ValueError(f"lab.backend: PyLabRobot has no {backend!r}; {nearest(backend, known)}")
    resources.set_volume_tracking(True)
    resources.set_tip_tracking(True)
    deck = resources.Deck.load_from_json_file(str(layout)) if layout else _usual_deck(plan)
    used = {place.slot for one in plan.transfers for place in (one.source, one.tip) if place}
    for slot in sorted({plan.slot, *used}):
        if not deck.has_resource(slot):
            raise ValueError(f"lab.layout has nothing called {slot!r}; name it as in [dosing]")
        labware, found = plan.equipment.in_slot(slot), deck.get_resource(slot)
        if labware and (found.num_items_y, found.num_items_x) != (labware.rows, labware.columns):
            raise ValueError(f"{slot} has other rows and columns in [dosing]; correct one")
    left = {tube.place: tube.volume for recipe in plan.recipes for tube in recipe.tubes}
    for transfer in plan.transfers[:done]:
        left[transfer.source] -= transfer.volume
    for place, volume in left.items():
        _item(deck, *place).tracker.set_volume(volume)
    for transfer in plan.transfers[done:]:
        if transfer.tip:
            deck.get_resource(transfer.tip.slot).set_tip_state({transfer.tip.well: True})
    return LiquidHandler(getattr(backends, backend)(**options), deck)


async def drive(
    handler: LiquidHandler, plan: Plan, span: range, timeout: float, note: Callable[[int], None]
) -> None:
    """Make some of a plan's transfers. `note` is told the count before the first and after each."""
    transfers = plan.transfers
    await asyncio.wait_for(handler.setup(), timeout)
    try:
        note(span.start)
        for index in span:
            await asyncio.wait_for(_transfer(handler, plan, transfers[index]), timeout)
            note(index + 1)
        await asyncio.wait_for(handler.discard_tips(), timeout)
    finally:
        await asyncio.wait_for(handler.stop(), timeout)


async def _transfer(handler: LiquidHandler, plan: Plan, transfer: Transfer) -> None:
    deck, volume = handler.deck, transfer.volume
    if transfer.tip:
        if handler.head[0].has_tip:
            await handler.discard_tips()
        await handler.pick_up_tips([_item(deck, *transfer.tip)], use_channels=[0])
    stir = [Mix(volume, _STIRS, _STIR_RATE)] if transfer.stock.form == "slurry" else None
    await handler.aspirate([_item(deck, *transfer.source)], [volume], use_channels=[0], mix=stir)
    well = _item(deck, plan.slot, transfer.well)
    # A tip that goes back to its stock must not touch the well's liquid.
    height = [well.get_size_z() - _BELOW_RIM] if plan.share_tips else None
    await handler.dispense([well], [volume], use_channels=[0], liquid_height=height)


def _item(deck: Any, slot: str, well: str) -> Any:
    return deck.get_resource(slot).get_item(well)


def _usual_deck(plan: Plan) -> Any:
    """A STAR's deck with the labware on carriers, in no real robot's places."""
    equipment, deck, rails = plan.equipment, resources.STARDeck(), 1
    tips = [(slot, one.tips) for one in equipment.pipettes for slot in one.slots]
    plates = [(s, one.labware) for one in (equipment.plate, *equipment.racks) for s in one.slots]
    for make, items in ((resources.TIP_CAR_480_A00, tips), (resources.PLT_CAR_L5AC_A00, plates)):
        for start in range(0, len(items), _SITES):
            carrier = make(name=f"carrier on rail {rails}")
            for site, (slot, name) in enumerate(items[start : start + _SITES]):
                if not callable(getattr(resources, name, None)):
                    remedy = "use one of its names in [dosing], or give lab.layout"
                    raise ValueError(f"PyLabRobot has no labware {name!r} for {slot}; {remedy}")
                carrier[site] = getattr(resources, name)(name=slot)
            deck.assign_child_resource(carrier, rails=rails)
            rails += _RAILS
    return deck
