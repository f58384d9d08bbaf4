"""PyLabRobot's model of the deck: a saved layout, or a made-up one for the simulator."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pylabrobot import resources

from platewise_agent.dosing.equipment import Equipment

_SITES = 5
_RAILS = 6


def deck_for(equipment: Equipment, layout: Path | None) -> Any:
    if layout is None:
        return _usual_deck(equipment)
    saved = json.loads(layout.read_bytes())
    return _tecan_deck(saved) if saved["type"] == "TecanDeck" else resources.Deck.deserialize(saved)


def layout_faults(deck: Any, equipment: Equipment, slots: Iterable[str]) -> Iterator[str]:
    if not (deck.has_resource("trash") or isinstance(deck, resources.TecanDeck)):
        yield "lab.layout has nothing called 'trash'; add a place for used tips"
    for slot in sorted(slots):
        if not deck.has_resource(slot):
            yield f"lab.layout has nothing called {slot!r}; name it as in [dosing]"
            continue
        labware, found = equipment.in_slot(slot), deck.get_resource(slot)
        shape = getattr(found, "num_items_y", 0), getattr(found, "num_items_x", 0)
        if labware and shape != (labware.rows, labware.columns):
            yield f"{slot} has other rows and columns in [dosing]; correct one"
        elif not labware and not isinstance(found, resources.TipRack):
            yield f"lab.layout has no tip rack as {slot}; correct it, or [dosing]"


def item(deck: Any, slot: str, well: str) -> Any:
    return deck.get_resource(slot).get_item(well)


def tip_in(deck: Any, slot: str) -> Any:
    return item(deck, slot, "A1").make_tip()


def _tecan_deck(saved: dict[str, Any]) -> Any:
    """PyLabRobot 0.2.2 cannot read back a Tecan's parts, so they are made anew by model."""

    def made(part: dict[str, Any]) -> Any:
        if not part["type"].startswith("Tecan"):
            return resources.Resource.deserialize(part)
        if not callable(make := getattr(resources, str(part.get("model")), None)):
            raise ValueError(f"{part['name']} is none of PyLabRobot's own Tecan parts; use one")
        if isinstance(whole := make(name=part["name"]), resources.Carrier):
            for site, holder in enumerate(part["children"]):
                for labware in holder["children"]:
                    whole[site] = made(labware)
        return whole

    shape = {key: saved[key] for key in ("name", "num_rails", "size_x", "size_y", "size_z")}
    deck = resources.TecanDeck(**shape, with_wash_station=False)
    for part in saved["children"]:
        place = resources.Coordinate(*(part["location"][axis] for axis in "xyz"))
        deck.assign_child_resource(made(part), location=place)
    return deck


def _usual_deck(equipment: Equipment) -> Any:
    """A STAR's deck with the labware on carriers, in no real robot's places."""
    deck, rails = resources.STARDeck(), 1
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
