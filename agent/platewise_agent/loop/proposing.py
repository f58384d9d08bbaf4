"""Choosing the next plate, and storing it."""

import secrets
from dataclasses import replace
from typing import Any

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.loop import files
from platewise_agent.loop.deck_limits import within_deck
from platewise_agent.loop.reruns import dropped_pins
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Proposer, Workspace
from platewise_agent.store import StoredPlate

# Without vowels or digits, an id spells no word and looks like no well.
_ID_LETTERS = "bcdfghjkmnpqrstvwxz"


class BudgetSpentError(PlatewiseError):
    """The campaign has had all the plates that its file allows."""


def propose(work: Workspace, state: Snapshot) -> Plate:
    """Choose the next plate, and store it. The caller holds the lock."""
    return store(work, state, draft(work, state))


def check_budget(work: Workspace, state: Snapshot) -> None:
    if state.plates_left == 0:
        spent = f"the budget of {work.spec.plates} plates is spent"
        raise BudgetSpentError(f"{spent}; raise `plates` in {work.file} to go on")


def draft(
    work: Workspace, state: Snapshot, preview: bool = False, max_actions: int | None = None
) -> Plate:
    """The optimizer's next plate. `max_actions` replaces the campaign file's, for this one."""
    check_budget(work, state)
    spec = work.spec if max_actions is None else work.spec.within_actions(max_actions)
    with progress.task(f"Choosing plate {state.next_plate}"):
        choose, offered = work.proposer or _usual_proposer(), work.lab.offered()
        proposal = within_deck(
            work, state, state.latest_history(), lambda history: choose(spec, history, offered)
        )
    plate = plate_of(work, state, proposal, preview)
    return replace(plate, note=" ".join([plate.note, *dropped_pins(state)]).strip())


def plate_of(work: Workspace, state: Snapshot, proposal: Any, preview: bool) -> Plate:
    prefix = "preview" if preview else "".join(secrets.choice(_ID_LETTERS) for _ in range(6))
    return Plate(
        number=state.next_plate,
        id=f"{prefix}-P{state.next_plate:03}",
        state=PlateState.PROPOSED,
        spec=work.spec,
        seed=proposal.seed,
        wells=tuple(proposal.wells),
        note=proposal.note,
        simulated=work.lab.simulated,
    )


def store(
    work: Workspace, state: Snapshot, plate: Plate, replaced: StoredPlate | None = None
) -> Plate:
    """Store a plate, then write its files. The caller holds the lock.

    A plate that it has `replaced` is cancelled in the same transaction.
    """
    if work.folder:
        files.make_room(work.folder, plate)
        files.restore_files(work.folder, state.ledger)
    with work.write(state) as writer:
        if replaced:
            writer.move(replaced, PlateState.CANCELLED, f"replaced by plate {plate.number}")
        writer.add_plate(plate)
    if work.folder:
        files.write_files(work.folder, plate)
    return plate


def _usual_proposer() -> Proposer:
    from platewise_agent import proposer

    return proposer.propose
