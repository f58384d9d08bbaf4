"""The front of the engine, for Python, the command line and the scheduler alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.domain.labs import Lab
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import (
    advice,
    arrivals,
    attending,
    audit,
    closing,
    decisions,
    files,
    frames,
    given,
    reruns,
    robot_news,
    robots,
    sheets,
    stepping,
    undoing,
)
from platewise_agent.loop.peaks import peak_table
from platewise_agent.loop.recording import Ingested, Review, record, review
from platewise_agent.loop.robots import Reply
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import BEST_SHOWN, Status, status
from platewise_agent.loop.unattended import alerts, turns
from platewise_agent.loop.unattended.alerts import Alert
from platewise_agent.loop.unattended.turns import Activity, Turn
from platewise_agent.loop.workspace import Proposer, Workspace
from platewise_agent.store import Store, Verdict
from platewise_agent.store.logbook import Logbook, Run, StandingDeck
from platewise_agent.tables import TableSource, read_table

if TYPE_CHECKING:
    import dimod
    import pandas as pd

    from platewise_agent.domain.doubts import Doubt
    from platewise_agent.domain.history import History
    from platewise_agent.domain.plates import Plate, Well
    from platewise_agent.dosing.effort import Option
    from platewise_agent.dosing.plan import Plan
    from platewise_agent.intake.inbox import Inbox
    from platewise_agent.loop.checking import Checked
    from platewise_agent.loop.development.recommendation import Recommendation
    from platewise_agent.loop.development.study import Study
    from platewise_agent.loop.rewriting import Trial
    from platewise_agent.loop.writeup import WrittenUp
    from platewise_agent.spec import Spec
    from platewise_agent.spec.edits import Earlier


class Campaign:
    """One optimization. Each call sees the campaign file and the database as they are now.

    Commands, pages and adapters do everything through it. A change ends with a `refit`, unless
    `refits` is turned off by a caller that does that later, as the scheduler does.
    """

    refits = True
    fresh_for = 0.0
    """The seconds for which the lists that the campaign file names need not be read again."""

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
    def open_to_read(cls, folder: Path | str) -> tuple[Self, InputError | None]:
        """As `open`, but a fault in the campaign file is returned, with the campaign as stored."""
        try:
            (campaign := cls.open(folder)).state()
        except InputError as fault:
            if (work := Workspace.as_stored(Path(folder).expanduser())) is None:
                raise
            campaign = cls.__new__(cls)
            campaign._last = work
            return campaign, fault
        return campaign, None

    @classmethod
    def in_memory(cls, spec: Spec, lab: Lab, proposer: Proposer | None = None) -> Self:
        """A campaign that leaves nothing behind, for simulations."""
        return cls(spec, lab, Store.in_memory(), proposer)

    def __repr__(self) -> str:
        return f"<Campaign {self._last.spec.name!r}>"

    @property
    def folder(self) -> Path | None:
        return self._last.folder

    @property
    def spec(self) -> Spec:
        return self._workspace().spec

    @property
    def lab(self) -> Lab:
        return self._workspace().lab

    def _workspace(self) -> Workspace:
        if self._last.folder is not None:
            self._last = Workspace.open(self._last.folder, self._last, self.fresh_for)
        return self._last

    @property
    def file(self) -> str:
        """The campaign file, for messages."""
        return self._last.file

    def command(self, name: str, rest: str = "") -> str:
        """A command on this campaign, for messages."""
        return self._last.command(name, rest)

    def check(self, reactivity: bool = False) -> Checked:
        """The size of the space, with warnings. Raises whatever would stop a plate."""
        from platewise_agent.loop.checking import check

        return check(self._workspace(), reactivity)

    @staticmethod
    def try_out(
        folder: Path, text: str, earlier: Earlier, note: str = "", redone: Sequence[int] = ()
    ) -> Trial:
        """What a campaign would be under other text for its file, without the `redone` plates."""
        from platewise_agent.loop import rewriting

        return rewriting.try_out(folder, text, earlier, note, redone)

    @staticmethod
    def rewrite(
        folder: Path, trial: Trial, was: str, what: str, redone: Sequence[int] = ()
    ) -> None:
        """Make a trial's text the campaign file, if that is still as it `was`."""
        from platewise_agent.loop import rewriting

        rewriting.rewrite(folder, trial, was, what, redone)

    def propose(
        self,
        preview: bool = False,
        number: int | None = None,
        table: TableSource | None = None,
        replace: int | None = None,
        max_actions: int | None = None,
    ) -> Plate:
        """Store the next plate and write its files. A `preview` is the same plate, unstored.

        With a `number` the call can be repeated: it proposes only if that plate is the next.
        A `table` gives your own wells. An unrun plate that you `replace` is cancelled.
        """
        return given.next_plate(self._workspace(), number, table, replace, max_actions, preview)

    def propose_wells(self, wells: Sequence[Well], note: str = "", preview: bool = False) -> Plate:
        """Store these wells as the next plate, with predictions. A name may be left empty."""
        with self._locked() as (work, state):
            return given.store_given(work, state, wells, note, preview)

    def swap(
        self, plate: int, well: str | Sequence[str], condition: Mapping[str, Any] | None = None
    ) -> Plate:
        """Replace an unrun plate with one whose wells have these levels, or the next best."""
        with self._locked() as (work, state):
            return given.swap(work, state, plate, well, condition)

    def redo(self, plate: int, max_actions: int | None = None) -> Plate:
        """Replace an unrun plate with one that is chosen again, within so many actions."""
        return self.propose(replace=plate, max_actions=max_actions)

    def effort(self, plate: int | None = None) -> list[Option]:
        """The next plate, or an unrun one, under several limits of actions. Nothing is stored."""
        return given.efforts(self._workspace(), plate)

    def rerun(
        self, wells: str | Sequence[str], plate: int | None = None, times: int = 1, note: str = ""
    ) -> int:
        """Put these wells' conditions on the next plate, 0 or more times. Returns their number."""
        with self._locked() as (work, state):
            return reruns.rerun(work, state, wells, plate, times, note)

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

    def review(self, source: TableSource, plate: int | None = None, **options: Any) -> Review:
        """What `ingest` would store."""
        return review(self._workspace(), self.state(), read_table(source), plate, **options)

    def ingest_reviewed(
        self,
        source: TableSource,
        plate: int | None,
        agreed: Callable[[Review], bool],
        **options: Any,
    ) -> Ingested | None:
        """As `ingest`, but only if its review is still the one that a person `agreed` to."""
        table = read_table(source)
        with self._changing() as (work, state):
            if agreed(review(work, state, table, plate, **options)):
                return record(work, state, table, plate, **options)
        return None

    def step(self) -> stepping.Step:
        """Move as far as is possible now: collect results, then propose and submit a plate."""
        return stepping.step(self._workspace())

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
        return stepping.run(self._workspace, plates, on_step, wait)

    def approve(self, plate: int | None = None) -> Plate:
        """Allow a plate to go to a lab that drives hardware."""
        with self._locked() as (work, state):
            number = decisions.approve(work, state, plate)
        return work.read().ledger.plate(number)

    def approve_deck(
        self, plates: int, file: Path | None = None, reloaded: bool = False
    ) -> StandingDeck:
        """Let so many plates go to the robot, on the deck that a file declares."""
        with self._changing() as (work, state):
            return robots.declare(work, state, plates, file, reloaded)

    def deck(self) -> StandingDeck | None:
        """What is left on the declared deck, if there is one."""
        return Logbook(self._workspace().store).standing()

    def draft_deck(self, plates: int = 1) -> pd.DataFrame:
        """The rows of a deck file with every stock, laid out for the robot as it is now."""
        with self._locked() as (work, _):
            return robots.draft(work, plates)

    def cautions(self) -> tuple[str, ...]:
        """What the robot's last inspection found that a person who approves should know."""
        return Logbook(self._workspace().store).baseline().cautions

    def plan(self, plate: int) -> Plan:
        """How a plate is dosed."""
        return robots.plan_of(self._workspace(), plate)

    def robot_news(self, plate: int) -> str:
        """What the robot is doing with a plate, or waits for."""
        return robot_news.waiting(self._workspace(), plate)

    def question(self, plate: int) -> str:
        """What the robot needs a person to `answer` about a plate, if anything."""
        return robot_news.question(self._workspace(), plate)

    def replies(self, plate: int) -> tuple[Reply, ...]:
        """The answers that the robot's question about a plate offers."""
        return robot_news.replies(self._workspace(), plate)

    def answer(self, plate: int, said: Reply) -> Run:
        """Say what was found at a robot that stopped to ask."""
        with self._changing() as (work, state):
            return robots.answer(work, state, plate, said)

    def abort(self, plate: int, note: str = "", wells: Sequence[str] | None = None) -> None:
        """Say that a run was aborted, which fails its unfinished wells."""
        with self._changing() as (work, state):
            closing.abort(work, state, plate, note, wells)

    def cancel(self, plate: int, note: str = "") -> None:
        """Give up a plate that has no results. Its conditions can be proposed again."""
        with self._changing() as (work, state):
            decisions.cancel(work, state, plate, note)

    def close(self, plate: int, note: str = "") -> None:
        """Stop waiting for the rest of a plate. Its unmeasured conditions are free again."""
        with self._changing() as (work, state):
            decisions.close(work, state, plate, note)

    def doubts(self, plate: int | None = None) -> list[Doubt]:
        """The plates, lines and wells that disagree with everything else, each with the reason."""
        return [doubt for doubt in self.state().account.doubts if plate in (None, doubt.plate)]

    def accept(self, plate: int | None = None, note: str = "", wells: Sequence[str] = ()) -> None:
        """Learn from a plate, or from some `wells`, though they were held, doubted or rejected."""
        with self._changing() as (work, state):
            decisions.judge(work, state, plate, Verdict.ACCEPTED, note, wells)

    def reject(self, plate: int | None = None, note: str = "", wells: Sequence[str] = ()) -> None:
        """Set the results of a plate, or of some `wells`, aside, and free their conditions."""
        with self._changing() as (work, state):
            decisions.judge(work, state, plate, Verdict.REJECTED, note, wells)

    def correct(
        self,
        well: str,
        value: float | str | Mapping[str, str],
        plate: int | None = None,
        target: str | None = None,
        note: str = "",
    ) -> str:
        """Replace a result with a number, a bound such as `<5`, or `failed`. Says what changed."""
        text = value if isinstance(value, Mapping) else str(value)
        with self._changing() as (work, state):
            return decisions.correct(work, state, well, text, plate, target, note)

    def retract(
        self,
        wells: str | Sequence[str] = (),
        plate: int | None = None,
        target: str | None = None,
        file: Path | str | None = None,
        note: str = "",
    ) -> int:
        """Withdraw the results of some wells, or those read from a file. Returns their number."""
        with self._changing() as (work, state):
            return decisions.retract(work, state, wells, plate, target, file, note)

    def files(self) -> list[undoing.SavedFile]:
        """Each time that a file of results was saved, oldest first."""
        return undoing.saved_files(self.state())

    def undo(self, file: int | str | None = None, note: str = "") -> undoing.SavedFile:
        """Take back a saved file, by its id or name, or else the last. What it replaced returns."""
        with self._changing() as (work, state):
            return undoing.undo(work, state, file, note)

    def note_sheet(self, plate: int) -> None:
        """Remember that a plate's sheet or worklist has been made by today's recipe."""
        sheets.note_sheet(self._workspace(), plate)

    def note_written(self, plate: int, file: Path) -> None:
        """Remember a runnable file of a plate, so that it is renamed if the plate is cancelled."""
        files.note_written(self._workspace(), plate, file)

    def plates(self) -> list[Plate]:
        """Every plate as it was proposed, cancelled ones too."""
        ledger = self._workspace().store.read()
        return [ledger.plate(number) for number in ledger.plates]

    def plate(self, number: int) -> Plate:
        return self._workspace().store.read().plate(number)

    def results(self, details: bool = False) -> pd.DataFrame:
        """A row per well, with NaN where unmeasured. `details` adds each cell's text and file."""
        return frames.results(self.state(), details)

    def peaks(self, wells: Sequence[str] = (), plate: int | None = None) -> pd.DataFrame:
        """A row per peak behind the results of some wells, a plate, or the whole campaign."""
        return peak_table(self.state(), wells, plate)

    def predict(self, conditions: TableSource) -> pd.DataFrame:
        """The table, with `<target>_predicted`, `_low` and `_high` (a 90% interval)."""
        return frames.predictions(self.state(), conditions)

    def qubo(self, penalty: float | None = None) -> dimod.BinaryQuadraticModel:
        """The model's QUBO with the rules as penalties, for annealing hardware."""
        from platewise_agent.proposer.export import campaign_bqm

        state = self.state()
        return campaign_bqm(state.spec, state.history, penalty)

    def status(self, best: int = BEST_SHOWN) -> Status:
        """The plates, the best conditions, and what to do next."""
        work = self._workspace()
        files.restore_if_possible(work.folder, work.store.read())
        return status(work, best)

    def outlook(self) -> advice.Outlook | None:
        """Whether more plates are likely to pay. None before the first result."""
        return advice.refresh_outlook(self._workspace())

    def recommend(self, without: Sequence[str] = ()) -> Recommendation:
        """One condition and two alternatives, `without` some reagents or classes of solvents."""
        from platewise_agent.loop.development.recommendation import recommend

        return recommend(self.state(), self.lab.offered(), without, self.outlook())

    def robustness(
        self, well: str, plate: int | None, vary: Mapping[str, float | str]
    ) -> list[Plate]:
        """Store the plates that vary some settings by ± so much around a well, or "recommended"."""
        from platewise_agent.loop.development.robustness import store_study

        with self._locked() as (work, state):
            return store_study(work, state, well, plate, vary)

    def studies(self) -> list[Study]:
        """What each robustness study has shown, oldest first."""
        from platewise_agent.loop.development.study import studies

        return studies(self.state())

    def stored_outlook(self) -> advice.Outlook | None:
        """The outlook if it is known for today's results, without fitting a model."""
        work = self._workspace()
        return advice.stored_outlook(work, work.read())

    def refit(self, since: Snapshot) -> None:
        """Refit the surrogates and store their outlook, if a plate has ended `since`."""
        advice.update_outlook(self._workspace(), since)

    def take_turn(self, serving_since: datetime, now: datetime | None = None) -> Turn:
        """One unattended `step`, under the rules of `[schedule]`."""
        return turns.take_turn(self._workspace(), serving_since, now)

    def needs(self, now: datetime | None = None) -> list[Alert]:
        """All that waits for a person."""
        return alerts.needs(self._workspace(), now)

    def alerts(self, activity: Activity, now: datetime) -> list[Alert]:
        """What a person should be told after a turn."""
        return list(alerts.alerts_for(self._workspace(), activity, now))

    def write_up(self, closed_too: bool = True) -> WrittenUp:
        """Bring the notebook up to date, and read the results that are attached there."""
        from platewise_agent.loop.writeup import write_up

        return write_up(self._workspace(), closed_too)

    def inbox(self) -> Inbox | None:
        """The folder in which the lab's results turn up, if it has one."""
        return arrivals.inbox_of(self._workspace())

    def proposed_at(self) -> dict[int, datetime]:
        return closing.moved_at(self._workspace(), PlateState.PROPOSED)

    def log(self, plate: int | None = None, well: str | None = None) -> list[audit.LogEntry]:
        """What has happened to the campaign, a plate or a well, oldest first."""
        return audit.log(self._workspace(), plate, well)

    def backup(self, out: Path | str | None = None) -> Path:
        """Save the campaign to a new zip file, even while it runs, and return that."""
        from platewise_agent.loop.archive import back_up

        if self.folder is None:
            raise PlatewiseError("a campaign without a folder cannot be backed up")
        return back_up(self.folder, out).file

    def state(self) -> Snapshot:
        """Every experiment in today's names, for views and reports."""
        return self._workspace().read()

    def history(self) -> History:
        """What the proposer is told."""
        return self.state().history

    @contextmanager
    def _locked(self) -> Iterator[tuple[Workspace, Snapshot]]:
        work = self._workspace()
        with work.locked() as state:
            yield work, state

    @contextmanager
    def _changing(self) -> Iterator[tuple[Workspace, Snapshot]]:
        """As `_locked`, for a change that may end a plate."""
        with self._locked() as (work, before):
            yield work, before
            attending.give_up_measured(work)
        if self.refits and advice.quick_to_judge(work.read()):
            self.refit(before)
