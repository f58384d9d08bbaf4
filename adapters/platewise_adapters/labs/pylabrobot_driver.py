"""A plan as PyLabRobot's calls, with its tracking of volumes and tips as a second check."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pylabrobot import resources
from pylabrobot.liquid_handling import LiquidHandler
from pylabrobot.liquid_handling.standard import Mix

from platewise_adapters.labs.pylabrobot_backends import (
    Handling,
    backend_class,
    channel_for,
    handling,
    shed_tips,
)
from platewise_adapters.labs.pylabrobot_deck import deck_for, item, layout_faults, tip_in
from platewise_agent.dosing.liquid_classes import liquids_in
from platewise_agent.dosing.plan import Plan
from platewise_agent.dosing.remainder import remainder
from platewise_agent.dosing.transfers import Transfer

_STIRS = 3
_STIR_RATE = 100  # µL/s
_BELOW_RIM = 2  # mm


@dataclass
class Tally:
    """The transfers `done`, of which `keep` is told, and whether the next is `dispensing`."""

    done: int
    keep: Callable[[int], None]
    dispensing: bool = False


def handler_for(
    plan: Plan, done: int, backend: str, options: dict[str, Any], layout: Path | None
) -> LiquidHandler:
    """A handler whose deck holds what is left after so many transfers. Nothing moves yet."""
    resources.set_volume_tracking(True)
    resources.set_tip_tracking(True)
    deck = deck_for(plan.equipment, layout)
    for fault in layout_faults(deck, plan.equipment, plan.used_slots):
        raise ValueError(fault)
    left = {tube.place: tube.volume for recipe in plan.recipes for tube in recipe.tubes}
    for transfer in plan.transfers[:done]:
        left[transfer.source] -= transfer.volume
    for place, volume in left.items():
        item(deck, *place).tracker.set_volume(volume)
    for transfer in remainder(plan, done).transfers:
        if transfer.tip:
            deck.get_resource(transfer.tip.slot).set_tip_state({transfer.tip.well: True})
    return LiquidHandler(backend_class(backend)(**options), deck)


async def drive(handler: LiquidHandler, plan: Plan, end: int, timeout: float, tally: Tally) -> None:
    """Make a plan's transfers up to `end`. All are worked out before the first is made."""
    transfers = remainder(plan, tally.done).transfers[: end - tally.done]
    tips = {one.pipette: tip_in(handler.deck, one.tip.slot) for one in transfers if one.tip}
    moves = list(zip(transfers, liquids_in(plan)[tally.done :], strict=False))
    handlings = {
        (liquid, index): handling(type(handler.backend), liquid, tips[index], plan.share_tips)
        for liquid, index in {(liquid, one.pipette) for one, liquid in moves}
    }
    await asyncio.wait_for(handler.setup(), timeout)
    try:
        channels = {index: [channel_for(handler, tip)] for index, tip in tips.items()}
        tally.keep(tally.done)
        for transfer, liquid in moves:
            how, channel = handlings[liquid, transfer.pipette], channels[transfer.pipette]
            move = _transfer(handler, plan.slot, transfer, channel, how, tally)
            await asyncio.wait_for(move, timeout)
            tally.done, tally.dispensing = tally.done + 1, False
            tally.keep(tally.done)
        await asyncio.wait_for(shed_tips(handler), timeout)
    finally:
        await asyncio.wait_for(handler.stop(), timeout)


async def _transfer(
    handler: LiquidHandler,
    slot: str,
    transfer: Transfer,
    channel: list[int],
    how: Handling,
    tally: Tally,
) -> None:
    deck, volume, common = handler.deck, transfer.volume, {"use_channels": channel, **how.arguments}
    if transfer.tip:
        if any(head.has_tip for head in handler.head.values()):
            await shed_tips(handler)
        await handler.pick_up_tips([item(deck, *transfer.tip)], use_channels=channel)
    stir = [Mix(volume, _STIRS, _STIR_RATE)] if transfer.stock.form == "slurry" else None
    await handler.aspirate([item(deck, *transfer.source)], [volume], mix=stir, **common)
    well = item(deck, slot, transfer.well)
    height = [well.get_size_z() - _BELOW_RIM] if how.above else None
    tally.dispensing = True
    await handler.dispense([well], [volume], liquid_height=height, **common)
