"""A Python protocol for the OT-2 or the Flex. Users' text enters it only as string literals."""

import json
from collections.abc import Iterator

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.dosing.equipment import CHUTE, OPENTRONS, Labware
from platewise_agent.dosing.plan import Plan

API_LEVEL = "2.20"

_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf")
_TRANSFER = """
    def transfer(pipette, volume, slot, tube, well, tip=None, stir=False):
        if tip is not None and pipette.has_tip:
            pipette.drop_tip()
        if pipette.name in ("flex_1channel_50", "p50_single_flex"{eight}):
            pipette.configure_for_volume(volume)
        if tip is not None:
            pipette.pick_up_tip(deck[tip[0]][tip[1]])
        if stir:
            pipette.mix(3, volume, deck[slot][tube])
        pipette.aspirate(volume, deck[slot][tube])
        pipette.dispense(volume, plate[well]{height})
        pipette.blow_out(plate[well].top(-2))
"""


def protocol(plan: Plan) -> bytes:
    """The same bytes for the same plan, which is how a robot knows a protocol again."""
    if plan.equipment.robot not in OPENTRONS:
        remedy = 'set robot = "flex" or "ot-2" in [dosing]'
        raise PlatewiseError(f"plate {plan.number} is not planned for an Opentrons; {remedy}")
    metadata = {
        "protocolName": f"{plan.campaign[:100]}, plate {plan.number}",
        "description": f"Plate {plan.id}, written by platewise. Run it once only.",
        "plateId": plan.id,
    }
    robot = "Flex" if plan.equipment.robot == "flex" else "OT-2"
    head = [
        "import json\n",
        f"metadata = {metadata!a}",
        f"requirements = { ({'robotType': robot, 'apiLevel': API_LEVEL})!a}\n\n",
        "def run(protocol):",
    ]
    # A tip that goes back to its stock must not touch the well's liquid.
    eight = ', "flex_8channel_50", "p50_multi_flex"' * any(x.channels > 1 for x in plan.transfers)
    transfer = _TRANSFER.format(height=".top(-2)" * plan.share_tips, eight=eight)
    lines = [*head, *_indented(_setup(plan)), transfer, *_indented(_steps(plan))]
    return "\n".join([*lines, ""]).encode("ascii")


def _indented(lines: Iterator[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def _setup(plan: Plan) -> Iterator[str]:
    equipment, slots = plan.equipment, plan.slots
    if equipment.trash == CHUTE:
        yield "protocol.load_waste_chute()"
    elif equipment.robot == "flex":
        yield f"protocol.load_trash_bin({equipment.trash!a})"
    yield "deck = {}"
    for labware in (equipment.plate, *equipment.racks):
        for slot in filter(slots.__contains__, labware.slots):
            yield f"deck[{slot!a}] = {_load(labware, slot)}"
    used = {transfer.pipette for transfer in plan.transfers}
    for index, pipette in enumerate(equipment.pipettes):
        racks = [slot for slot in pipette.slots if slot in slots]
        for slot in racks:
            yield f"deck[{slot!a}] = protocol.load_labware({pipette.tips!a}, {slot!a})"
        if index in used:
            tips = ", ".join(f"deck[{slot!a}]" for slot in racks)
            load = f"protocol.load_instrument({pipette.name!a}, {pipette.mount!a}, [{tips}])"
            yield f"{pipette.mount} = {load}"
    yield f"plate = deck[{plan.slot!a}]"
    for number, recipe in enumerate(one for one in plan.recipes if one.tubes):
        colour = _COLOURS[number % len(_COLOURS)]
        yield f"liquid = protocol.define_liquid({recipe.stock.name!a}, '', {colour!a})"
        for tube in recipe.tubes:
            slot, well = tube.place
            yield f"deck[{slot!a}][{well!a}].load_liquid(liquid, {tube.volume:g})"


def _load(labware: Labware, slot: str) -> str:
    if labware.definition is None:
        return f"protocol.load_labware({labware.labware!a}, {slot!a})"
    text = json.dumps(labware.definition, separators=(",", ":"), sort_keys=True)
    return f"protocol.load_labware_from_definition(json.loads({text!a}), {slot!a})"


def _steps(plan: Plan) -> Iterator[str]:
    for step in plan.steps:
        yield f"protocol.{'pause' if step.waits else 'comment'}({step.instruction!a})"
        holding, stock = "", None
        for transfer in (one for one in step.transfers if one.channels):
            pipette = plan.equipment.pipettes[transfer.pipette]
            if holding and (holding != pipette.mount or transfer.refill):
                yield f"{holding}.drop_tip()"
            if transfer.refill:
                yield f"protocol.pause({pipette.refill!a})"
                yield f"{pipette.mount}.reset_tipracks()"
            if transfer.stock != stock:
                yield f"protocol.comment({transfer.stock.name!a})"
            holding, stock = pipette.mount, transfer.stock
            places = ", ".join(map(ascii, (*transfer.source, transfer.well)))
            tip = f", tip={tuple(transfer.tip)!a}" if transfer.tip else ""
            stir = ", stir=True" * (stock.form == "slurry")
            yield f"transfer({pipette.mount}, {transfer.volume}, {places}{tip}{stir})"
        if holding:
            yield f"{holding}.drop_tip()"
        yield ""
