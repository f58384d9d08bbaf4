"""Choosing a plate within what is left on a declared deck."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.history import History
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.dosing.deck import Deck
from platewise_agent.dosing.equipment import equipment_of
from platewise_agent.dosing.plan import plan_plate
from platewise_agent.dosing.robot import Robot
from platewise_agent.loop.inspecting import fitted
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec import Spec
from platewise_agent.store.logbook import Logbook


def within_deck(
    work: Workspace, state: Snapshot, history: History, propose: Callable[[History], Any]
) -> Any:
    """The proposal for a plate. A deck that cannot fill one is spent, and so sets no limit."""
    kept = None
    if (deck := _deck_left(work, state)) is not None:
        with suppress(PlatewiseError):
            spec = fitted(work)
            found = propose(replace(history, deck=_drawable(spec, deck)))
            plate = Plate(state.next_plate, "", PlateState.PROPOSED, spec, 0, tuple(found.wells))
            plan_plate(spec, plate, deck)
            kept = found
    if kept is not None and len(kept.wells) >= work.spec.plate.size:
        return kept
    free = propose(history)
    return kept if kept is not None and len(kept.wells) >= len(free.wells) else free


def _drawable(spec: Spec, deck: Deck) -> dict[str, list[float]]:
    """The µL that each tube can give, less its dead volume and the excess, by stock."""
    assert spec.dosing is not None
    equipment, markup = equipment_of(spec), 1 + spec.dosing.excess / 100
    found: dict[str, list[float]] = {}
    for tube in deck.tubes:
        if rack := equipment.in_slot(tube.place.slot):
            found.setdefault(tube.stock, []).append(max(0, tube.volume - rack.dead) / markup)
    return found


def _deck_left(work: Workspace, state: Snapshot) -> Deck | None:
    """What the next plate would find, after those that wait before it."""
    standing = Logbook(work.store).standing() if isinstance(work.lab, Robot) else None
    waiting = [p.number for p in state.open_plates if p.state is PlateState.PROPOSED]
    if standing is None or standing.plates_left <= len(waiting):
        return None
    deck = standing.deck
    for number in (number for number in waiting if number not in standing.booked):
        with suppress(PlatewiseError):
            deck = plan_plate(fitted(work), state.plate_today(number), deck).left or deck
    return deck if deck.plates else None
