"""What stands on the robot's deck, and what a plate takes from it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from platewise_agent.core.conditions import snap
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.formats import well_name
from platewise_agent.dosing.doses import Doser, Stock
from platewise_agent.dosing.equipment import TIPS_IN_A_RACK, Pipette


class DeckError(PlatewiseError):
    """The deck has too few empty plates, tips, tubes or µL of a stock."""


class Place(NamedTuple):
    slot: str
    well: str

    def __str__(self) -> str:
        return f"{self.slot}:{self.well}"


@dataclass(frozen=True)
class Tube:
    """`volume` µL of the stock with this name."""

    place: Place
    stock: str
    volume: float


@dataclass(frozen=True)
class Deck:
    """The slots that hold an empty plate, the tips left in each rack, and the tubes.

    Tips are taken down each column in turn, so those left are a rack's last.
    """

    plates: tuple[str, ...]
    tips: dict[str, int]
    tubes: tuple[Tube, ...]


def rounded_up(volume: float) -> float:
    """A volume that is easy to measure out: in tens of µL from 100, and hundreds from 2,000."""
    step = 100 if volume > 2000 else 10 if volume > 100 else 1
    return float(step * math.ceil(snap(volume / step)))


class Supply:
    """Hands out a declared deck bit by bit. A draw is debited with its excess."""

    def __init__(self, doser: Doser, deck: Deck) -> None:
        self._doser = doser
        self._equipment = doser.procedure.equipment
        self._markup = 1 + doser.procedure.dosing.excess / 100
        self._deck = deck
        self._plates = [slot for slot in deck.plates if slot in self._equipment.plate.slots]
        self._tips = dict(deck.tips)
        self._left: dict[Place, float] = {tube.place: tube.volume for tube in deck.tubes}
        self._places: dict[str, list[Place]] = defaultdict(list)
        self._drawn: dict[Place, float] = defaultdict(float)
        for tube in deck.tubes:
            self._places[tube.stock].append(tube.place)

    def plate(self) -> str:
        """The slot of an empty plate, which is then no longer one."""
        if not self._plates:
            raise DeckError("no empty plate is left")
        return self._plates.pop(0)

    def draw(self, stock: Stock, volume: float) -> Place:
        """The first tube that can give a volume and keep its dead volume."""
        debit = volume * self._markup
        for place in self._places[stock.name]:
            rack = self._equipment.in_slot(place.slot)
            if rack and self._left[place] - debit >= rack.dead - 1e-6:
                break
        else:
            place = self._another_tube(stock)
        self._left[place] -= debit
        self._drawn[place] += debit
        return place

    def trough(self, stock: Stock, volume: float, open_one: bool) -> Place | None:
        """As `draw`, from a trough that a multichannel can reach, or None if there is none."""
        rack, debit = self._equipment.solvents, volume * self._markup
        if rack is None or rack.rows > 1 or debit > rack.capacity - rack.dead:
            return None
        own = (place for place in self._places[stock.name] if place.slot in rack.slots)
        place = next((place for place in own if self._left[place] - debit >= rack.dead), None)
        if place := place or (self._another_trough(stock) if open_one else None):
            self._left[place] -= debit
            self._drawn[place] += debit
        return place

    def has_tips(self, pipette: Pipette, count: int) -> bool:
        return sum(self._tips.get(slot, 0) // pipette.channels for slot in pipette.slots) >= count

    def tip(self, pipette: Pipette) -> tuple[Place, bool]:
        """The next tip, or a column's first, and whether a person must first put full racks in."""
        slot = next((s for s in pipette.slots if self._tips.get(s, 0) >= pipette.channels), None)
        if refill := slot is None:
            self._refill(pipette)
        slot = slot or pipette.slots[0]
        self._tips[slot] -= self._tips[slot] % pipette.channels
        column, row = divmod(TIPS_IN_A_RACK - self._tips[slot], 8)
        self._tips[slot] -= pipette.channels
        return Place(slot, well_name(row, column)), refill

    def tubes(self) -> tuple[Tube, ...]:
        """The tubes that were drawn from, as they stood at the start."""
        return tuple(tube for tube in self._deck.tubes if tube.place in self._drawn)

    def left(self) -> Deck:
        tubes = (Tube(t.place, t.stock, snap(self._left[t.place])) for t in self._deck.tubes)
        return Deck(tuple(self._plates), dict(self._tips), tuple(tubes))

    def _another_tube(self, stock: Stock) -> Place:
        known = self._places[stock.name]
        raise DeckError(f"it has {'too little' if known else 'no'} {stock.name}")

    def _another_trough(self, stock: Stock) -> Place | None:
        return None

    def _refill(self, pipette: Pipette) -> None:
        raise DeckError(f"it has too few tips for {pipette.name}")


class FreshSupply(Supply):
    """A deck that is set for one plate: full tip racks, and tubes as they are needed."""

    def __init__(self, doser: Doser) -> None:
        equipment = doser.procedure.equipment
        racks = (slot for pipette in equipment.pipettes for slot in pipette.slots)
        super().__init__(
            doser, Deck(equipment.plate.slots, dict.fromkeys(racks, TIPS_IN_A_RACK), ())
        )
        self._free = {
            rack.slots: iter([Place(slot, well) for slot in rack.slots for well in rack.wells])
            for rack in equipment.racks
        }

    def tubes(self) -> tuple[Tube, ...]:
        """What to put in each: what is drawn, its excess and the dead volume, rounded up."""
        found = []
        for name, places in self._places.items():
            for place in places:
                rack = self._equipment.in_slot(place.slot)
                assert rack is not None
                fill = rounded_up(self._drawn[place] + rack.dead)
                found.append(Tube(place, name, min(fill, rack.capacity)))
        return tuple(found)

    def _another_tube(self, stock: Stock) -> Place:
        rack = self._doser.rack(stock)
        if (place := next(self._free[rack.slots], None)) is None:
            raise DeckError(
                f"its stocks need more than the {rack.positions} positions in"
                f" {', '.join(rack.slots)}; give [dosing] more slots or larger tubes"
            )
        self._places[stock.name].append(place)
        self._left[place] = rack.capacity
        return place

    def _another_trough(self, stock: Stock) -> Place | None:
        rack = self._equipment.solvents
        assert rack is not None
        if place := next(self._free[rack.slots], None):
            self._places[stock.name].append(place)
            self._left[place] = rack.capacity
        return place

    def has_tips(self, pipette: Pipette, count: int) -> bool:
        return True

    def _refill(self, pipette: Pipette) -> None:
        self._tips |= dict.fromkeys(pipette.slots, TIPS_IN_A_RACK)
