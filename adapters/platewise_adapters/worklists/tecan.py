"""A Tecan worklist (.gwl), for EVOware and FluentControl."""

from collections.abc import Sequence

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.formats import well_position
from platewise_agent.dosing.equipment import Labware
from platewise_agent.dosing.liquid_classes import liquid_of
from platewise_agent.dosing.plan import DosingStep, Plan

LONGEST_NAME = 32


def gwl(plan: Plan, steps: Sequence[DosingStep]) -> bytes:
    """Latin-1 with CRLF. A break ends each step, so that the tips keep the order of addition."""
    equipment = plan.equipment
    lines = [_comment(f"{plan.campaign}, plate {plan.number} ({plan.id})")]
    for step in steps:
        lines.append(_comment(step.instruction))
        stock = None
        for count, transfer in enumerate(step.transfers):
            if count and transfer.fresh:
                lines.append("W;")
            if transfer.stock != stock:
                lines.append(_comment((stock := transfer.stock).name))
            liquid = _name(liquid_of(plan, step, transfer.stock).liquid_class, "liquid_class")
            if abs(round(transfer.volume, 2) - transfer.volume) > 1e-9:
                problem = f"a .gwl cannot hold {transfer.volume:g} µL, having two decimals"
                raise PlatewiseError(f'{problem}; set robot = "tecan" in [dosing]')
            for kind, slot, well in (("A", *transfer.source), ("D", plan.slot, transfer.well)):
                position = _position(equipment.in_slot(slot) or equipment.plate, well)
                label = _name(slot, "the slot")
                lines.append(f"{kind};{label};;;{position};;{transfer.volume:.2f};{liquid};;;")
        lines += ["W;", "B;"]
    return "".join(f"{line}\r\n" for line in lines).encode("latin-1", errors="replace")


def _position(labware: Labware, well: str) -> int:
    """From 1, down each column in turn."""
    row, column = well_position(well)
    return column * (labware.virtual_rows or labware.rows) + row + 1


def _comment(text: str) -> str:
    return "C;" + " ".join(text.replace(";", ",").split())


def _name(text: str, what: str) -> str:
    """A name that the worktable must know, so it is refused rather than changed."""
    if len(text) > LONGEST_NAME or any(
        c == ";" or ord(c) > 255 or not c.isprintable() for c in text
    ):
        rule = f"at most {LONGEST_NAME} Latin-1 characters, and no semicolon"
        raise PlatewiseError(f"[dosing]: {what} {text!r} does not fit a .gwl; use {rule}")
    return text
