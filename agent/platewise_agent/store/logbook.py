"""What is remembered about a robot: each plate's approved plan and run, and the declared deck.

Every entry is one receipt, stored before the robot is touched.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import TypeVar

from pydantic import TypeAdapter

from platewise_agent.core.formats import well_position
from platewise_agent.dosing.deck import Deck
from platewise_agent.dosing.plan import Plan
from platewise_agent.dosing.robot import Fixtures
from platewise_agent.store import Store

Entry = TypeVar("Entry")


class Progress(StrEnum):
    READY = "ready"
    """The robot may start, or go on from a pause."""
    HELD = "held"
    """Nothing has been dispensed, and a person must look first."""
    STARTED = "started"
    PAUSED = "paused"
    STOPPED = "stopped"
    """It was cut short with some wells still empty, and goes on only at a person's word."""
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
    `answered` is the key of the last run that a person has answered for, and `silent_since` the
    Unix time since which the robot has not replied.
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
    answered: str = ""
    silent_since: float = 0

    @property
    def ended(self) -> bool:
        return self.progress in (Progress.DONE, Progress.ABORTED)

    @property
    def halted(self) -> bool:
        """Whether it was cut short, and has yet to move again."""
        waits = self.progress is Progress.READY and bool(self.done) and self.confirmed
        return waits or self.progress is Progress.STOPPED

    def dosed(self, plan: Plan) -> "Run":
        """The run at its end. A well that was spoilt on the way stays failed."""
        note = "the run was interrupted, and then finished" * bool(self.failed)
        return Run(Progress.DONE, note, key=self.key, done=len(plan.transfers), failed=self.failed)

    def given_up(self, plan: Plan, note: str) -> "Run":
        """The run ended where it is, with every well failed that is not known to be complete."""
        failed = sorted({*self.failed, *plan.unfinished(self.done)}, key=well_position)
        return Run(Progress.ABORTED, note, key=self.key, done=self.done, failed=tuple(failed))


@dataclass(frozen=True)
class Baseline:
    """The robot at a person's last word or its last start. Without a `calibration` it was unseen.

    `boot` and `calibration` are marks to compare, and `runs` those that it had played.
    `disturbed` is what has been seen to happen since, and `cautions` are for that person.
    """

    boot: str = ""
    calibration: str = ""
    runs: tuple[str, ...] = ()
    disturbed: str = ""
    cautions: tuple[str, ...] = ()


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

    def keep(
        self, plate: int, entry: Run | Plan | Booking | Declaration | Baseline | Fixtures
    ) -> None:
        data = _adapter(type(entry)).dump_python(entry, mode="json")
        self.store.keep_receipt(plate, _service(type(entry)), data)

    def keep_newest(self, entry: Declaration | Baseline | Fixtures) -> None:
        """What is about the robot, and no plate, is kept with the plate that is the newest."""
        self.keep(max(self.store.read().plates), entry)

    def keys(self) -> set[str]:
        """The robot's names for the plates' runs."""
        return {run["key"] for run in self.store.receipts(_service(Run)).values()}

    def baseline(self) -> Baseline:
        return self._newest(Baseline) or Baseline()

    def fixtures(self) -> Fixtures | None:
        return self._newest(Fixtures)

    def standing(self) -> StandingDeck | None:
        if (declared := self._newest(Declaration)) is None:
            return None
        numbers = list(self.store.read().plates)
        since = {n: b for n in numbers if (b := self.booking(n)) and b.serial == declared.serial}
        after = {booking.follows: number for number, booking in since.items() if booking.left}
        booked, deck = [], declared.deck
        number = after.get(None)
        while number is not None:
            booked.append(number)
            deck, number = since[number].left or deck, after.get(number)
        return StandingDeck(declared, tuple(booked), deck, void=len(booked) < len(since))

    def _newest(self, kind: type[Entry]) -> Entry | None:
        found = self.store.receipts(_service(kind))
        return _adapter(kind).validate_python(found[max(found)]) if found else None

    def _read(self, plate: int, kind: type[Entry]) -> Entry | None:
        data = self.store.receipt(plate, _service(kind))
        return _adapter(kind).validate_python(data) if data else None


def _service(kind: type) -> str:
    return f"robot {kind.__name__.lower()}"
