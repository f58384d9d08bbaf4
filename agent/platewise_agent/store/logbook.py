"""What is remembered about a robot: each plate's approved plan and run, and the declared deck.

Every entry is one receipt, stored before the robot is touched.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import TypeVar

from pydantic import TypeAdapter

from platewise_agent.dosing.deck import Deck
from platewise_agent.dosing.plan import Plan
from platewise_agent.store import Store

Entry = TypeVar("Entry")


class Progress(StrEnum):
    READY = "ready"
    """The robot may start, or go on from a pause."""
    HELD = "held"
    """Nothing has been dispensed, and a person must look first."""
    STARTED = "started"
    PAUSED = "paused"
    UNKNOWN = "unknown"
    DONE = "done"
    ABORTED = "aborted"


@dataclass(frozen=True)
class Run:
    """How far a plate has got. `note` says why it waits, and `person` that it waits for one.

    `done` counts the transfers known to be made, and `failed` names the wells left unfinished.
    `key` is the robot's name for the run. A run is `confirmed` once a person has looked at the
    deck, and `resumed` once they have done what the pause after `done` transfers was for.
    It is `requested` once the robot may have made a run whose name never reached us.
    """

    progress: Progress = Progress.READY
    note: str = ""
    person: bool = False
    key: str = ""
    done: int = 0
    failed: tuple[str, ...] = ()
    confirmed: bool = False
    resumed: bool = False
    requested: bool = False

    @property
    def ended(self) -> bool:
        return self.progress in (Progress.DONE, Progress.ABORTED)


@dataclass(frozen=True)
class Declaration:
    """A deck as a person declared it, for so many `plates`. `sha256` is that of its file."""

    serial: int
    deck: Deck
    plates: int
    sha256: str


@dataclass(frozen=True)
class Booking:
    """A plate's place in the queue, made while the declaration with this `serial` was the last.

    `before` and `left` are the declared deck without and with its debit. They are None for a
    plate whose deck is set for it alone. `follows` is the plate dosed on that deck before it.
    """

    serial: int = 0
    before: Deck | None = None
    left: Deck | None = None
    follows: int | None = None


@dataclass(frozen=True)
class StandingDeck:
    """The last declaration, the plates `booked` on it in order, and the `deck` that is left.

    It is `void` once the deck has been set for another plate.
    """

    declared: Declaration
    booked: tuple[int, ...]
    deck: Deck
    void: bool

    @property
    def plates_left(self) -> int:
        return 0 if self.void else max(0, self.declared.plates - len(self.booked))


_adapter: Callable[[type], TypeAdapter] = cache(TypeAdapter)


class Logbook:
    def __init__(self, store: Store) -> None:
        self.store = store

    def run(self, plate: int) -> Run:
        return self._read(plate, Run) or Run()

    def plan(self, plate: int) -> Plan | None:
        """The plan that was approved, which later edits of the campaign file leave as it is."""
        return self._read(plate, Plan)

    def booking(self, plate: int) -> Booking | None:
        return self._read(plate, Booking)

    def keep(self, plate: int, entry: Run | Plan | Booking | Declaration) -> None:
        data = _adapter(type(entry)).dump_python(entry, mode="json")
        self.store.keep_receipt(plate, _service(type(entry)), data)

    def standing(self) -> StandingDeck | None:
        """A declaration is kept with the plate that was then the newest."""
        numbers = list(self.store.read().plates)
        found = (self._read(number, Declaration) for number in reversed(numbers))
        if (declared := next(filter(None, found), None)) is None:
            return None
        since = {n: b for n in numbers if (b := self.booking(n)) and b.serial == declared.serial}
        after = {booking.follows: number for number, booking in since.items() if booking.left}
        booked, deck = [], declared.deck
        number = after.get(None)
        while number is not None:
            booked.append(number)
            deck, number = since[number].left or deck, after.get(number)
        return StandingDeck(declared, tuple(booked), deck, void=len(booked) < len(since))

    def _read(self, plate: int, kind: type[Entry]) -> Entry | None:
        data = self.store.receipt(plate, _service(kind))
        return _adapter(kind).validate_python(data) if data else None


def _service(kind: type) -> str:
    return f"robot {kind.__name__.lower()}"
