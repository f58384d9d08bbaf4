"""The robot, its labware and its pipettes: the campaign file's word, or else the usual ones."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from platewise_agent.core.errors import InputError, nearest
from platewise_agent.core.formats import FORMATS, well_name
from platewise_agent.dosing.slots import rearranged
from platewise_agent.spec import Section, Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.dosing import DosingSpec

OPENTRONS = ("flex", "ot-2")
CHUTE, CHUTE_SLOT, USUAL_TRASH = "chute", "D3", "A3"
TIPS_IN_A_RACK = 96
TOLERANCE = 0.05
"""The share by which rounding to whole drops, or a top-up too small to pipette, may be off."""

_TIP_VOLUME = re.compile(r"_(\d+)ul", re.I)


@dataclass(frozen=True)
class Labware:
    """One kind of plate or rack, in each of `slots`. Volumes are in µL."""

    labware: str
    rows: int
    columns: int
    capacity: float
    slots: tuple[str, ...]
    dead: float = 0.0
    definition: dict[str, Any] | None = None
    virtual_rows: int | None = None

    @property
    def wells(self) -> list[str]:
        """Down each column in turn, as robots count them."""
        return [well_name(r, c) for c in range(self.columns) for r in range(self.rows)]

    @property
    def positions(self) -> int:
        return self.rows * self.columns * len(self.slots)


@dataclass(frozen=True)
class Pipette:
    """One stroke moves `least` to `most` µL. Without `slots` it needs no disposable tips."""

    name: str
    least: float
    most: float
    step: float = 0.01
    mount: str = ""
    tips: str = ""
    slots: tuple[str, ...] = ()
    channels: int = 1

    @property
    def refill(self) -> str:
        return f"Put full tip racks in {', '.join(self.slots)}."

    def strokes(self, volume: float, largest: float) -> tuple[float, ...]:
        """Nearly equal strokes of at most `largest` that make up a volume; none if it cannot."""
        ticks = round(volume / self.step)
        per_stroke = math.floor(min(self.most, largest) / self.step + 1e-9)
        if not ticks or not per_stroke or abs(ticks * self.step - volume) > TOLERANCE * volume:
            return ()
        count = -(-ticks // per_stroke)
        small, larger = divmod(ticks, count)
        if small * self.step < self.least - 1e-9:
            return ()
        return tuple(round((small + (i < larger)) * self.step, 9) for i in range(count))


@dataclass(frozen=True)
class Equipment:
    """Plain solvents go in `solvents`, or among the `stocks` if there is no such labware.

    A Flex drops its tips in the `trash`: the waste chute, or the bin in that slot.
    """

    robot: str
    plate: Labware
    stocks: Labware | None = None
    solvents: Labware | None = None
    pipettes: tuple[Pipette, ...] = ()
    trash: str = USUAL_TRASH

    @property
    def racks(self) -> list[Labware]:
        return [rack for rack in (self.stocks, self.solvents) if rack]

    @property
    def slots(self) -> list[str]:
        holders: list[Labware | Pipette] = [self.plate, *self.racks, *self.pipettes]
        return [slot for holder in holders for slot in holder.slots]

    def in_slot(self, slot: str) -> Labware | None:
        return next((one for one in (self.plate, *self.racks) if slot in one.slots), None)


@cache
def _usual() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("equipment.toml").read_text("utf-8"))


def equipment_of(spec: Spec) -> Equipment:
    """Raises everything that is missing or that clashes."""
    assert spec.dosing is not None
    dosing = spec.dosing
    faults: list[str] = []
    usual = _usual()["robots"][dosing.robot]
    rows, columns = FORMATS[spec.plate.format]
    plate = {**usual["plate"], "rows": rows, "columns": columns}
    maker = "opentrons" if dosing.robot in OPENTRONS else dosing.robot
    if name := _usual()["plates"].get(maker, {}).get(str(spec.plate.format)):
        plate["labware"] = name
    parts: dict[str, Any] = {}
    for key, default in {**usual, "plate": plate}.items():
        if key in ("plate", "stocks"):
            parts[key] = _labware(key, default, _given(getattr(dosing, key)), dosing.robot, faults)
    solvents = {**usual.get("solvents", {}), **_given(dosing.solvents)}
    if dosing.robot != "none" and solvents and solvents.get("slots") != ():
        default, given = usual.get("solvents", {}), _given(dosing.solvents)
        parts["solvents"] = _labware("solvents", default, given, dosing.robot, faults)
    if dosing.robot == "none" and (dosing.stocks or dosing.solvents or dosing.pipettes):
        faults.append("dosing.robot: stocks, solvents and pipettes are a robot's; name the robot")
    own = [_given(pipette) for pipette in dosing.pipettes or ()]
    pipettes = tuple(_pipettes(usual.get("pipettes", []), own, dosing.robot, faults))
    if any(pipette.channels > 1 for pipette in pipettes):
        if dosing.robot not in OPENTRONS or spec.lab.kind == "pylabrobot":
            faults.append(
                "dosing.pipettes: only an Opentrons protocol drives a multichannel; remove it"
            )
        elif all(pipette.channels > 1 for pipette in pipettes):
            faults.append(
                "dosing.pipettes: a multichannel fills whole columns only; add a single one"
            )
    if not faults:
        equipment = Equipment(dosing.robot, pipettes=pipettes, **parts)
        if (equipment.plate.rows, equipment.plate.columns) != (rows, columns):
            faults.append(f"dosing.plate: is not of format {spec.plate.format}; change one of them")
        free = _free_slots(dosing, usual.get("deck"), faults)
        equipment = _on_deck(equipment, dosing, free) if free else equipment
        faults += _slot_faults(equipment, free)
    if faults:
        raise InputError(FILE_NAME, faults)
    return equipment


def _given(section: Section | None) -> dict[str, Any]:
    return {key: value for key, value in section or () if value is not None}


def _labware(
    key: str, usual: dict[str, Any], given: dict[str, Any], robot: str, faults: list[str]
) -> Labware | None:
    place, catalogue = f"dosing.{key}", _usual()["labware"]
    if "definition" in given:
        try:
            given = {**_defined(given["definition"]), **given}
        except (LookupError, TypeError, ValueError, AttributeError):
            remedy = "use a file from Opentrons' Labware Creator, with its wells in a full grid"
            faults.append(f"{place}.definition: is no labware definition; {remedy}")
            return None
    name = given.get("labware", usual.get("labware", ""))
    keys = {"labware": name, **usual, **catalogue.get(name, {}), **given}
    needed = ["rows", "columns", "capacity", "slots", *(["dead"] * (key != "plate"))]
    if missing := [one for one in needed if keys.get(one) in (None, ())]:
        known = f", or a known labware ({nearest(name, catalogue)})" if name else ""
        faults.append(f"{place}: give its {' and '.join(missing)} (volumes in µL){known}")
    elif robot in OPENTRONS and not name:
        faults.append(f"{place}: Opentrons has no such plate; give a labware file as definition")
    elif key != "plate" and keys["dead"] >= keys["capacity"]:
        faults.append(f"{place}: the dead volume leaves nothing of its capacity; correct one")
    else:
        return Labware(**{**keys, "slots": tuple(keys["slots"])})
    return None


def _defined(definition: dict[str, Any]) -> dict[str, Any]:
    order = definition["ordering"]
    rows, columns = len(order[0]), len(order)
    if order != [[well_name(row, column) for row in range(rows)] for column in range(columns)]:
        raise ValueError
    return {
        "labware": str(definition["parameters"]["loadName"]),
        "rows": rows,
        "columns": columns,
        "capacity": min(float(well["totalLiquidVolume"]) for well in definition["wells"].values()),
    }


def _pipettes(
    usual: list[dict[str, Any]], own: list[dict[str, Any]], robot: str, faults: list[str]
) -> Iterator[Pipette]:
    catalogue = _usual()["pipettes"]
    for index, given in enumerate(own or usual):
        place = f"dosing.pipettes (item {index + 1})"
        seat = usual[index] if index < len(usual) else {}
        if seat.get("name") != given["name"]:
            seat = {key: seat[key] for key in ("mount", "slots", "tips") if key in seat}
        keys = {**seat, **catalogue.get(given["name"], {}), **given}
        if robot in OPENTRONS:
            ours = [n for n in catalogue if n.startswith("flex" if robot == "flex" else "p")]
            if keys["name"] not in ours:
                faults.append(f"{place}: the {robot} has no such pipette; {nearest('', ours)}")
                continue
            if not keys.get("mount") or not keys.get("slots"):
                faults.append(f"{place}: give its mount, and slots for its tip racks")
                continue
            built = catalogue[keys["name"]]
            if keys["least"] < built["least"] or keys["most"] > built["most"]:
                span = f"{built['least']} to {built['most']} µL"
                faults.append(f"{place}: {keys['name']} moves {span}; keep least and most within")
                continue
        if "least" not in keys or "most" not in keys:
            faults.append(f"{place}: give least and most, in µL")
            continue
        if tip := _TIP_VOLUME.search(keys.get("tips", "")):
            keys["most"] = min(keys["most"], float(tip[1]))
        if keys["least"] > keys["most"]:
            faults.append(f"{place}: least is more than most, or than its tips hold; correct it")
        yield Pipette(**{**keys, "slots": tuple(keys.get("slots", ()))})


def _free_slots(dosing: DosingSpec, deck: list[str] | None, faults: list[str]) -> list[str] | None:
    """An Opentrons' slots, less those of its trash and its modules."""
    trash = dosing.trash or USUAL_TRASH
    if dosing.trash and dosing.robot != "flex":
        faults.append("dosing.trash: only a Flex has a choice of trash; remove it")
    if deck is None:
        faults += ["dosing.occupied: is for an Opentrons; remove it"] * bool(dosing.occupied)
        return None
    for slot in dosing.occupied:
        if slot not in deck:
            faults.append(f"dosing.occupied: there is no slot {slot}; {nearest('', deck)}")
    taken = (CHUTE_SLOT if trash == CHUTE else trash, *dosing.occupied)
    return [slot for slot in deck if slot not in taken]


def _on_deck(equipment: Equipment, dosing: DosingSpec, free: list[str]) -> Equipment:
    """Slots that the file names stay. Racks keep their number, which the proposer counts on."""
    holders: dict[Any, Any] = dict(enumerate(equipment.pipettes))
    given: dict[Any, Any] = dict(enumerate(dosing.pipettes or ()))
    for key in ("plate", "stocks", "solvents"):
        if labware := getattr(equipment, key):
            holders[key], given[key] = labware, getattr(dosing, key)
    movable = [key for key in holders if "slots" not in _given(given.get(key))]
    before = {key: holder.slots for key, holder in holders.items()}
    after = rearranged(before, free, movable, whole=("stocks", "solvents"))
    moved = {key: replace(holder, slots=after[key]) for key, holder in holders.items()}
    pipettes = tuple(moved.pop(index) for index in range(len(equipment.pipettes)))
    return replace(equipment, pipettes=pipettes, trash=dosing.trash or USUAL_TRASH, **moved)


def _slot_faults(equipment: Equipment, deck: list[str] | None) -> Iterator[str]:
    for slot, count in Counter(equipment.slots).items():
        if count > 1:
            remedy = "set slots for the plate, stocks, solvents and pipettes so that none is shared"
            yield f"dosing: slot {slot} is used {count} times, the usual slots included; {remedy}"
        if deck is not None and slot not in deck:
            yield f"dosing: the {equipment.robot} has no free slot {slot}; {nearest('', deck)}"
    mounts = [pipette.mount for pipette in equipment.pipettes if pipette.mount]
    if len(set(mounts)) < len(mounts):
        yield "dosing.pipettes: two pipettes are on one mount; move one"
