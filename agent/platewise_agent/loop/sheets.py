"""Which recipe a plate was set up by, if the campaign file changed while it was on the bench.

A plate that needs no approval follows the file until it has results. Its last sheet or worklist
is then the only evidence of what went into it.
"""

from contextlib import suppress

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop.changes import Change
from platewise_agent.loop.edits import declaration_text
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace

_RECEIPT = "sheet"


def note_sheet(work: Workspace, number: int) -> None:
    """Remember the changes that a plate's sheet or worklist, as made now, follows."""
    state = work.read()
    if state.ledger.find(number).state is PlateState.PROPOSED:
        receipt = {"follows": [change.text for change in _since(state, number)]}
        if work.store.receipt(number, _RECEIPT) != receipt:
            with suppress(PlatewiseError):  # a folder that is read-only
                work.store.keep_receipt(number, _RECEIPT, receipt)


def check_set_up(work: Workspace, state: Snapshot, number: int | None) -> None:
    """Refuse a plate's first results if it was not run, or may have been by an earlier recipe."""
    state.check_was_run(number)
    if number is None or state.ledger.plates[number].state is not PlateState.PROPOSED:
        return
    for change in _since(state, number):
        sheet = work.store.receipt(number, _RECEIPT)
        # Without a sheet, nobody has been told the recipe.
        told = sheet or change.what == "reaction.substrates"
        if told and change.earlier is None and change.text not in sheet.get("follows", ()):
            when = "its last sheet or worklist was made" if sheet else "it was proposed"
            raise PlatewiseError(
                f"plate {number} may be another experiment, as {change.text} after {when}. Add this"
                f' to {work.file}, with "pooled" if the plate was run the new way, or if it makes'
                f" no difference:\n{declaration_text(change)}"
            )


def _since(state: Snapshot, number: int) -> list[Change]:
    """The changes to what goes into a well, since the plate was proposed."""
    places = ("dosing", "plate.kit", "reaction.substrates")
    changes = state.changes_after(state.ledger.plates[number].version)
    return [change for change in changes if change.what.startswith(places)]
