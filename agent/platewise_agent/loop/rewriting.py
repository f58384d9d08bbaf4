"""Trying out new text for the campaign file, and putting it in the file's place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.loop import decisions, given
from platewise_agent.loop.changes import Change
from platewise_agent.loop.checking import Checked, check
from platewise_agent.loop.edits import edit_faults, undeclared
from platewise_agent.loop.loading import spec_in
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.edits import Earlier
from platewise_agent.spec.load import MAX_FILE_BYTES, file_text, parse_text
from platewise_agent.tables import write_atomically


@dataclass(frozen=True)
class Trial:
    """The campaign as it would be under `text`, in which the `changes` are declared."""

    text: str
    changes: Sequence[Change]
    state: Snapshot
    checked: Checked


class _Supposed(Workspace):
    """A campaign under a file that it does not have yet, and without its `redone` plates."""

    redone: Sequence[int] = ()

    @classmethod
    def under(cls, folder: Path, text: str, redone: Sequence[int]) -> "_Supposed":
        work = cls.with_spec(folder, spec_in(folder, parse_text(text, folder / FILE_NAME)))
        work.redone = redone
        return work

    def read(self) -> Snapshot:
        state = Snapshot(self.spec, self.store.read(), None, self.folder, self.lab.simulated)
        for number in self.redone:
            state = given.without(state, number)
        return state


def try_out(
    folder: Path, text: str, earlier: Earlier, note: str = "", redone: Sequence[int] = ()
) -> Trial:
    """Raises all that is wrong with the text. Nothing is stored."""
    if len(text.encode()) > MAX_FILE_BYTES:
        raise InputError(FILE_NAME, ["is larger than 2 MB; list fewer levels"])
    work = _Supposed.under(folder, text, redone)
    if changes := undeclared(work.read()):
        document = tomlkit.parse(text)
        for change in changes:
            document.setdefault("changed", tomlkit.aot()).append(change.declaration(earlier, note))
        text = tomlkit.dumps(document)
        work = _Supposed.under(folder, text, redone)
    if faults := edit_faults(state := work.read()):
        raise InputError(work.file, faults)
    return Trial(text, changes, state, check(work))


def rewrite(folder: Path, trial: Trial, was: str, what: str, redone: Sequence[int] = ()) -> None:
    """Put a trial's text in place of the one that the file `was`, and cancel the `redone` plates.

    `what` is for the history.
    """
    work = _Supposed.under(folder, trial.text, ())
    with work.locked() as state:
        if file_text(folder) != was or state.ledger.revision != trial.state.ledger.revision:
            raise PlatewiseError("the campaign changed meanwhile, so nothing was saved; try again")
        write_atomically(folder / FILE_NAME, trial.text.encode())
        for number in redone:
            decisions.cancel(work, work.read(), number, "to be chosen again under the new setup")
        if state.ledger.versions:
            with work.write(work.read()) as writer:
                writer.log(None, "set up", what)
