"""`deck.csv`: what a person has put on the deck for several plates."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.dosing.deck import Deck, Place, Tube, rounded_up
from platewise_agent.dosing.doses import Doser, Stock, UndosableError
from platewise_agent.dosing.equipment import TIPS_IN_A_RACK, Equipment, Labware
from platewise_agent.dosing.limits import sample
from platewise_agent.dosing.plan import recipe
from platewise_agent.dosing.procedure import procedure_of
from platewise_agent.spec import Spec
from platewise_agent.tables import Table, read_table, split_unit

if TYPE_CHECKING:
    import pandas as pd

DECK_FILE = "deck.csv"
EMPTY_PLATE = "empty plate"
TIPS = "tips"


def read_deck(spec: Spec, path: Path) -> tuple[Deck, str]:
    """The deck, and the hash of its file. Raises all its faults at once."""
    doser = Doser(procedure_of(spec))
    equipment = doser.procedure.equipment
    table = read_table(path, expect=("slot", "well", "holds", "amount"))
    slot_at, well_at = table.require("slot"), table.require("well")
    holds_at, amount_at = table.require("holds"), table.require("amount")
    if split_unit(table.header[amount_at])[1] not in ("", "µL", "μL", "uL", "ul"):
        raise table.error("give the amounts of stocks in µL, under the heading 'amount'")
    stocks = {_key(stock.name): stock for stock in _needs(doser)}
    plates, tips, tubes, faults = [], {}, [], []
    taken: set[Place] = set()
    for number, row in enumerate(table.rows):
        well = row[well_at].upper()
        place = Place(_slot(equipment, row[slot_at]), well[:1] + well[1:].lstrip("0"))
        holds = _key(row[holds_at])
        try:
            if place in taken:
                raise ValueError(f"{str(place).rstrip(':')} is listed twice; keep one row")
            taken.add(place)
            if holds in (EMPTY_PLATE, TIPS) and place.well:
                raise ValueError(f"a slot holds {holds}, not a well; empty the well's cell")
            if holds == EMPTY_PLATE:
                _require(place.slot, equipment.plate.slots, "a plate")
                plates += [place.slot] * _count(table, number, amount_at, 1)
            elif holds == TIPS:
                _require(place.slot, [s for p in equipment.pipettes for s in p.slots], TIPS)
                tips[place.slot] = _count(table, number, amount_at, TIPS_IN_A_RACK)
            elif holds in stocks:
                volume = table.number(number, amount_at)
                tubes.append(_tube(equipment, place, stocks[holds].name, volume))
            else:
                known = [EMPTY_PLATE, TIPS, *(stock.name for stock in stocks.values())]
                remedy = nearest(row[holds_at], known)
                raise ValueError(f"{row[holds_at]!r} is no stock of this campaign; {remedy}")
        except ValueError as error:
            faults.append(f"{table.place(number)}: {error}")
    if faults:
        raise table.error(faults)
    return Deck(tuple(plates), tips, tuple(tubes)), table.sha256


def draft_deck(spec: Spec, plates: int) -> pd.DataFrame:
    """A deck with every stock, and how to make each tube.

    Later plates crowd onto the best levels, so each stock gets as much of its greatest possible
    need as the positions allow.
    """
    doser = Doser(procedure_of(spec))
    equipment, needs = doser.procedure.equipment, _needs(doser)
    if plates > len(equipment.plate.slots):
        remedy = "give dosing.plate more slots, or ask for fewer plates"
        raise PlatewiseError(f"the deck has room for {len(equipment.plate.slots)} plates; {remedy}")
    wells, markup = plates * spec.plate.size, 1 + doser.procedure.dosing.excess / 100
    tubes: list[Tube] = []
    recipes = {}
    for rack in equipment.racks:
        own = {stock: need for stock, need in needs.items() if doser.rack(stock) is rack}
        places = iter([Place(slot, well) for slot in rack.slots for well in rack.wells])
        for stock, count in _shared_out(own, wells, rack, doser.usable(rack)).items():
            # A tube is left behind with up to one dose in it.
            most = own[stock][1]
            volume = min(rack.capacity, rounded_up((wells / count + 1) * most * markup + rack.dead))
            for _ in range(count):
                tubes.append(Tube(place := next(places), stock.name, volume))
                recipes[place] = recipe(doser.procedure.dosing, stock, 0, volume).directions
    racks = (slot for pipette in equipment.pipettes for slot in pipette.slots)
    deck = Deck(equipment.plate.slots[:plates], dict.fromkeys(racks, TIPS_IN_A_RACK), tuple(tubes))
    frame = deck_frame(deck)
    places_listed = map(Place, frame["slot"], frame["well"])
    return frame.assign(recipe=[recipes.get(place, "") for place in places_listed])


def deck_frame(deck: Deck) -> pd.DataFrame:
    """The deck as its file lists it."""
    import pandas as pd

    rows = [
        *((slot, "", EMPTY_PLATE, 1) for slot in deck.plates),
        *((slot, "", TIPS, count) for slot, count in deck.tips.items()),
        *((*tube.place, tube.stock, math.floor(tube.volume)) for tube in deck.tubes),
    ]
    return pd.DataFrame(rows, columns=["slot", "well", "holds", "amount"])


def _needs(doser: Doser) -> dict[Stock, tuple[float, float]]:
    """The mean and the most µL that a well takes of each stock that the robot draws."""
    conditions = sample(doser.procedure.spec)
    needs: dict[Stock, tuple[float, float]] = {}
    for condition in conditions:
        try:
            doses = [dose for stage in doser.doses(condition) for dose in stage if dose.strokes]
        except UndosableError:
            continue
        drawn: dict[Stock, float] = {}
        for dose in doses:
            drawn[dose.stock] = drawn.get(dose.stock, 0) + dose.volume
        for stock, volume in drawn.items():
            mean, most = needs.get(stock, (0.0, 0.0))
            needs[stock] = (mean + volume / len(conditions), max(most, volume))
    return dict(sorted(needs.items(), key=lambda item: item[0].name.casefold()))


def _shared_out(
    needs: dict[Stock, tuple[float, float]], wells: int, rack: Labware, usable: float
) -> Counter[Stock]:
    """How many tubes each stock gets."""
    if len(needs) > rack.positions:
        raise PlatewiseError(
            f"the campaign has {len(needs)} stocks for the {rack.positions} positions in"
            f" {', '.join(rack.slots)}; add slots or drop levels, or approve a plate at a time"
        )
    counts = Counter(dict.fromkeys(needs, 1))
    for _ in range(rack.positions - len(needs)):
        short = [s for s, n in counts.items() if n * usable < (wells + n) * needs[s][1]]
        if short:
            counts[max(short, key=lambda stock: sum(needs[stock]) / counts[stock])] += 1
    return counts


def _key(text: str) -> str:
    return " ".join(text.casefold().split())


def _slot(equipment: Equipment, text: str) -> str:
    return next((slot for slot in equipment.slots if _key(slot) == _key(text)), text)


def _require(slot: str, slots: list[str] | tuple[str, ...], what: str) -> None:
    if slot not in slots:
        raise ValueError(f"[dosing] does not keep {what} in slot {slot!r}; {nearest('', slots)}")


def _count(table: Table, row: int, column: int, most: int) -> int:
    count = table.number(row, column)
    if count not in range(most + 1):
        raise ValueError(f"the amount should be a whole number from 0 to {most}; correct it")
    return int(count or 0)


def _tube(equipment: Equipment, place: Place, stock: str, volume: float | None) -> Tube:
    _require(place.slot, [slot for rack in equipment.racks for slot in rack.slots], "stocks")
    rack = equipment.in_slot(place.slot)
    assert rack is not None
    if place.well not in rack.wells:
        span = f"{rack.wells[0]} to {rack.wells[-1]}"
        raise ValueError(f"slot {place.slot} has no well {place.well!r}; choose from {span}")
    # Less than the dead volume is of no use, and is what mL, or 1.710 for 1710, look like.
    if volume is None or not (volume == 0 or rack.dead <= volume <= rack.capacity):
        span = f"{rack.dead:g} to {rack.capacity:g} µL"
        raise ValueError(f"the amount should be {span}, or 0; write it as a plain number of µL")
    return Tube(place, stock, volume)
