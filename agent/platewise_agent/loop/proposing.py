"""Choosing the next plate, and storing it."""

import secrets

from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.plates import Plate, PlateState
from platewise_agent.loop import files
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Proposer, Workspace

# Without vowels or digits, an id spells no word and looks like no well.
_ID_LETTERS = "bcdfghjkmnpqrstvwxz"


class BudgetSpentError(PlatewiseError):
    """The campaign has had all the plates that its file allows."""


def preview(work: Workspace) -> Plate:
    """The plate that would come next. Nothing is stored."""
    state = work.read()
    work.check_lab(state)
    return _draft(work, state, "preview")


def _draft(work: Workspace, state: Snapshot, prefix: str) -> Plate:
    if state.plates_left == 0:
        spent = f"the budget of {work.spec.plates} plates is spent"
        raise BudgetSpentError(f"{spent}; raise `plates` in {work.file} to go on")
    number = state.next_plate
    with progress.task(f"Choosing plate {number}"):
        proposal = (work.proposer or _usual_proposer())(
            work.spec, state.latest_history(), work.lab.offered()
        )
    return Plate(
        number=number,
        id=f"{prefix}-P{number:03}",
        state=PlateState.PROPOSED,
        spec=work.spec,
        seed=proposal.seed,
        wells=tuple(proposal.wells),
        note=proposal.note,
        simulated=work.lab.simulated,
    )


def propose(work: Workspace, state: Snapshot) -> Plate:
    """Store the next plate, then write its files. The caller holds the lock."""
    plate = _draft(work, state, "".join(secrets.choice(_ID_LETTERS) for _ in range(6)))
    if work.folder:
        files.make_room(work.folder, plate)
        files.restore_files(work.folder, state.ledger)
    with work.write(state) as writer:
        writer.add_plate(plate)
    if work.folder:
        files.write_files(work.folder, plate)
    return plate


def _usual_proposer() -> Proposer:
    from platewise_agent import proposer

    return proposer.propose
