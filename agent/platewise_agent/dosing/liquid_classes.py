"""Each stock's liquid class, and the settings that a kind of worklist cannot honour."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.core.errors import InputError, nearest
from platewise_agent.dosing.doses import Doser, Stock, UndosableError
from platewise_agent.dosing.equipment import OPENTRONS, Equipment, equipment_of
from platewise_agent.dosing.limits import sample
from platewise_agent.dosing.plan import DosingStep, Plan
from platewise_agent.dosing.procedure import Stage, procedure_of
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.dosing import DosingSpec

# The part of an Echo's plate type that names a calibration, and the fluid that it is for.
_ECHO_FLUIDS = {"_DMSO": "DMSO", "_AQ_": "water"}
# As in Tecan's "Water Free Single" and "DMSO free dispense", but not "Serum-free" or "Contact Wet".
_FREE = re.compile(r"(?!.*(contact|wet))(.*[ _])?free([ _].*)?", re.I)


class Liquid(NamedTuple):
    """What the robot moves in a step. `fluid` is a stock's solvent, or else the stock itself."""

    step: str
    fluid: str
    slurry: bool
    liquid_class: str

    @property
    def remedy(self) -> str:
        return f"in the step's liquid_class, or for {self.fluid} in dosing.liquid_classes"


def _liquid(step: str, own: str, by_solvent: Mapping[str, str], stock: Stock) -> Liquid:
    """A step's `own` class comes before that of the solvent."""
    fluid = stock.solvent or stock.substance
    general = (named for solvent, named in by_solvent.items() if same_fluid(solvent, fluid))
    return Liquid(step, fluid, stock.form == "slurry", own or next(general, ""))


def same_fluid(one: str, other: str) -> bool:
    known = find_reagent(one)
    return one.casefold() == other.casefold() or (
        known is not None and known is find_reagent(other)
    )


def liquid_of(plan: Plan, step: DosingStep, stock: Stock) -> Liquid:
    return _liquid(step.name, step.liquid_class, plan.liquid_classes, stock)


def liquids_in(plan: Plan) -> list[Liquid]:
    """One for each transfer."""
    return [liquid_of(plan, step, one.stock) for step in plan.steps for one in step.transfers]


def liquids_of(spec: Spec) -> list[Liquid]:
    """The different ones in a sample of the campaign's conditions."""
    doser = Doser(procedure := procedure_of(spec))
    found: set[tuple[Stage, Stock]] = set()
    for condition in sample(spec):
        with suppress(UndosableError):
            for stage, doses in zip(procedure.stages, doser.doses(condition), strict=True):
                found |= {(stage, dose.stock) for dose in doses if dose.strokes}
    classes = procedure.dosing.liquid_classes
    return sorted({_liquid(s.name, s.step.liquid_class, classes, stock) for s, stock in found})


def require_honoured(spec: Spec, format: str = "", plan: Plan | None = None) -> None:
    """Raise what a worklist would drop, of one plate or any. By default, the robot's own kind."""
    if (dosing := spec.dosing) is None:
        return
    liquids = list(dict.fromkeys(liquids_in(plan))) if plan else liquids_of(spec)
    faults = [] if plan else list(unused_classes(dosing, liquids))
    format = format or ("opentrons" if dosing.robot in OPENTRONS else dosing.robot)
    if format == "opentrons":
        faults += classless(liquids, "an Opentrons protocol")
    elif format == "echo":
        faults += _echo_faults(liquids, plan.equipment if plan else equipment_of(spec))
    elif format == "tecan":
        shared = plan.share_tips if plan else dosing.new_tip == "stock"
        faults += _tecan_faults(liquids, dosing, shared)
    else:
        faults += _csv_faults(liquids, dosing)
    if faults:
        raise InputError(FILE_NAME, list(dict.fromkeys(faults)))


def unused_classes(dosing: DosingSpec, liquids: Iterable[Liquid]) -> Iterator[str]:
    fluids = {one.fluid for one in liquids}
    for solvent in dosing.liquid_classes:
        if not any(same_fluid(solvent, fluid) for fluid in fluids):
            remedy = nearest(solvent, sorted(fluids)) if fluids else "remove it"
            yield f"dosing.liquid_classes: the robot moves no {solvent}; {remedy}"


def classless(liquids: Iterable[Liquid], what: str) -> list[str]:
    return [
        f"dosing: {what} has no liquid classes; remove the liquid_class {one.liquid_class!r}"
        for one in liquids
        if one.liquid_class
    ]


def _echo_faults(liquids: Iterable[Liquid], equipment: Equipment) -> Iterator[str]:
    for one in liquids:
        if one.slurry:
            yield f"dosing.steps: an Echo cannot stir the slurry of {one.step}; dissolve it"
        rack = (equipment.solvents if one.step == "top up" else None) or equipment.stocks
        kind = one.liquid_class or (rack.labware if rack else "")
        meant = next((x for mark, x in _ECHO_FLUIDS.items() if mark in kind.upper()), None)
        if meant and not same_fluid(meant, one.fluid):
            yield (
                f"dosing: the Echo's plate type {kind} is calibrated for {meant}, not for"
                f" {one.fluid}; use {meant}, or name a plate type for that fluid {one.remedy}"
            )


def _tecan_faults(liquids: Iterable[Liquid], dosing: DosingSpec, shared: bool) -> Iterator[str]:
    for one in liquids:
        named = one.liquid_class
        if one.slurry and not named:
            yield f"dosing.steps: only a liquid class stirs {one.step}; name one {one.remedy}"
        if not shared:
            continue
        lead = "dosing.new_tip: a tip that touches a well would contaminate its stock, and only"
        if not named:
            yield f"{lead} a liquid class keeps it above; name a free-dispense class {one.remedy}"
        elif named not in dosing.free_dispense and not _FREE.fullmatch(named):
            yield (
                f"{lead} a free-dispense class keeps it above; if {named!r} is one, list it in"
                ' dosing.free_dispense, or else use new_tip = "well"'
            )


def _csv_faults(liquids: Iterable[Liquid], dosing: DosingSpec) -> Iterator[str]:
    moved = list(liquids)
    wanted = {
        "liquid_class": any(one.liquid_class for one in moved),
        "new_tip": bool(moved) and dosing.new_tip == "stock",
    }
    for field in (field for field, needed in wanted.items() if needed):
        if dosing.csv.rows == "vials" or field not in (dosing.csv.columns or {"": field}).values():
            remedy = f'give it a column, with rows = "transfers", or remove {field}'
            yield f"dosing.csv: the worklist would not hold {field}; {remedy}"
