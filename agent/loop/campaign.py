"""The front of the engine, for Python, the command line and the scheduler alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from agent import plugins
from agent.labs import Lab
from agent.loop import advice, audit, decisions, files, frames, proposing, stepping
from agent.loop.recording import Ingested, record
from agent.loop.state import State
from agent.loop.status import BEST_SHOWN, Status, status
from agent.loop.workspace import Proposer, Workspace
from agent.store import Store, Verdict
from agent.tables import TableSource, read_table

if TYPE_CHECKING:
    import dimod
    import pandas as pd

    from agent.history import History
    from agent.plates import Plate
    from agent.spec import Spec


class Campaign:
    """One optimization. Each call sees the campaign file and the database as they are now."""

    def __init__(
        self, spec: Spec, lab: Lab, store: Store, proposer: Proposer | None = None
    ) -> None:
        """A campaign without a folder, which writes no files."""
        self._last = Workspace(spec, lab, store, proposer=proposer)

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        """The campaign in a folder that has a `campaign.toml`."""
        campaign = cls.__new__(cls)
        campaign._last = Workspace.open(Path(folder).expanduser())
        return campaign

    @classmethod
    def in_memory(cls, spec: Spec, lab: Lab, proposer: Proposer | None = None) -> Self:
        """A campaign that leaves nothing behind, for simulations."""
        return cls(spec, lab, Store.in_memory(), proposer)

    def __repr__(self) -> str:
        return f"<Campaign {self._last.spec.name!r}>"

    def _repr_html_(self) -> str:
        return plugins.load("view", "campaign")(self)

    @property
    def folder(self) -> Path | None:
        return self._last.folder

    @property
    def spec(self) -> Spec:
        return self.workspace().spec

    @property
    def lab(self) -> Lab:
        return self.workspace().lab

    def workspace(self) -> Workspace:
        """What the parts of the loop work with, for those who call them directly."""
        if self._last.folder is not None:
            self._last = Workspace.open(self._last.folder, self._last)
        return self._last

    def propose(self, preview: bool = False) -> Plate:
        """Store the next plate and write its files. A `preview` is the same plate, unstored."""
        work = self.workspace()
        if preview:
            return proposing.preview(work)
        with work.locked() as state:
            return proposing.propose(work, state)

    def ingest(
        self, source: TableSource, plate: int | None = None, correct: bool = False, **options: Any
    ) -> Ingested:
        """Record a file or frame of results by well, or, without wells, earlier experiments.

        A value that differs from the stored one is refused, unless you `correct` it.
        """
        table = read_table(source)
        given = {key: x for key, x in options.items() if x is not None and x is not False}
        with self._changing() as (work, state):
            return record(work, state, table, plate, correct=correct, **given)

    def step(self) -> stepping.Step:
        """Move as far as is possible now: collect results, then propose and submit a plate."""
        return stepping.step(self.workspace())

    def run(
        self,
        plates: int | None = None,
        on_step: Callable[[stepping.Step], None] | None = None,
        wait: float | None = None,
    ) -> list[stepping.Step]:
        """Complete so many more plates: by default the rest of the budget, or else one.

        It returns early when the campaign is finished or has to wait, unless `wait` gives the
        seconds between looks.
        """
        return stepping.run(self.workspace, plates, on_step, wait)

    def approve(self, plate: int | None = None) -> Plate:
        """Allow a plate to go to a lab that drives hardware."""
        work = self.workspace()
        with work.locked() as state:
            number = decisions.approve(work, state, plate)
        return work.read().ledger.plate(number)

    def cancel(self, plate: int, note: str = "") -> None:
        """Give up a plate that has no results. Its conditions can be proposed again."""
        with self._changing() as (work, state):
            decisions.cancel(work, state, plate, note)

    def close(self, plate: int, note: str = "") -> None:
        """Stop waiting for the rest of a plate. Its unmeasured conditions are free again."""
        with self._changing() as (work, state):
            decisions.close(work, state, plate, note)

    def accept(self, plate: int, note: str = "") -> None:
        """Learn from a plate that was held or rejected."""
        with self._changing() as (work, state):
            decisions.judge(work, state, plate, Verdict.ACCEPTED, note)

    def reject(self, plate: int, note: str = "") -> None:
        """Set a whole plate's results aside, and free its conditions."""
        with self._changing() as (work, state):
            decisions.judge(work, state, plate, Verdict.REJECTED, note)

    def correct(
        self,
        well: str,
        value: float | str,
        plate: int | None = None,
        target: str | None = None,
        note: str = "",
    ) -> str:
        """Replace a result with a number, a bound such as `<5`, or `failed`. Says what changed."""
        with self._changing() as (work, state):
            return decisions.correct(work, state, well, str(value), plate, target, note)

    def retract(
        self,
        wells: str | Sequence[str] = (),
        plate: int | None = None,
        target: str | None = None,
        file: Path | str | None = None,
        note: str = "",
    ) -> int:
        """Withdraw the results of some wells, or those read from a file. Returns their number."""
        names = [wells] if isinstance(wells, str) else wells
        with self._changing() as (work, state):
            return decisions.retract(work, state, names, plate, target, file, note)

    def plates(self) -> list[Plate]:
        """Every plate as it was proposed, cancelled ones too."""
        ledger = self.workspace().store.read()
        return [ledger.plate(number) for number in ledger.plates]

    def plate(self, number: int) -> Plate:
        return self.workspace().store.read().plate(number)

    def results(self, details: bool = False) -> pd.DataFrame:
        """A row per well, with NaN where unmeasured. `details` adds each cell's text and file."""
        return frames.results(self.state(), details)

    def predict(self, conditions: TableSource) -> pd.DataFrame:
        """The table, with `<target>_predicted`, `_low` and `_high` (a 90% interval)."""
        return frames.predictions(self.state(), conditions)

    def qubo(self, penalty: float | None = None) -> dimod.BinaryQuadraticModel:
        """The model's QUBO with the rules as penalties, for annealing hardware."""
        from agent.qubo.export import campaign_bqm

        state = self.state()
        return campaign_bqm(state.spec, state.history, penalty)

    def status(self, best: int = BEST_SHOWN) -> Status:
        """The plates, the best conditions, and what to do next."""
        work = self.workspace()
        files.restore_if_possible(work.folder, work.store.read())
        return status(work, best)

    def report(self, out: Path | str | None = None) -> Path:
        """Write one self-contained HTML page, by default `report.html`, and return its path."""
        return plugins.load("view", "report")(self, out)

    def figures(self) -> dict[str, Any]:
        """The report's figures by name. Each shows in Jupyter, and has its text as `.svg`."""
        return plugins.load("view", "figures")(self)

    def outlook(self) -> advice.Outlook | None:
        """Whether more plates are likely to pay. None before the first result."""
        return advice.refresh_outlook(self.workspace())

    def log(self, plate: int | None = None, well: str | None = None) -> list[audit.Entry]:
        """What has happened to the campaign, a plate or a well, oldest first."""
        return audit.log(self.workspace(), plate, well)

    def backup(self, out: Path | str | None = None) -> Path:
        """Save the campaign to a new zip file, even while it runs, and return that."""
        from agent.loop.archive import back_up

        return back_up(self.workspace(), None if out is None else Path(out))

    def state(self) -> State:
        """Every experiment in today's names, for views and reports."""
        return self.workspace().read()

    def history(self) -> History:
        """What the proposer is told."""
        return self.state().history

    @contextmanager
    def _changing(self) -> Iterator[tuple[Workspace, State]]:
        work = self.workspace()
        with work.locked() as state:
            yield work, state
        if len(work.read().trusted) <= advice.JUDGED_AT_ONCE:
            advice.update_outlook(work, state)
