"""What the labs that dose share: a logbook of their runs, and results that come as files."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from platewise_adapters.labs.folder import FolderLab, FolderOptions
from platewise_agent.core.errors import InputError
from platewise_agent.core.formats import well_position
from platewise_agent.domain.plates import Plate
from platewise_agent.dosing.equipment import Equipment
from platewise_agent.dosing.plan import Plan, plan_plate
from platewise_agent.dosing.remainder import untouched
from platewise_agent.dosing.robot import Fixtures
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.store.locate import open_store
from platewise_agent.store.logbook import Booking, Logbook, Progress, Run
from platewise_agent.tables import Table


class RobotLab(ABC):
    """A robot measures nothing, so results are looked for as the folder lab does."""

    simulated = False
    needs_approval = True

    def __init__(self, spec: Spec, folder: Path, options: FolderOptions) -> None:
        if spec.dosing is None or spec.dosing.robot == "none":
            remedy = "add it; `platewise init --example opentrons` shows one"
            fault = f"lab.kind: the {spec.lab.kind} lab needs [dosing] with a robot; {remedy}"
            raise InputError(FILE_NAME, [fault])
        self.spec = spec
        self.folder = folder
        self._files = FolderLab(spec, folder, options)
        self.inbox = self._files.inbox

    @cached_property
    def logbook(self) -> Logbook:
        # A lab is only called with the campaign's lock held.
        return Logbook(open_store(self.folder, self.spec, nullcontext()))

    def offered(self) -> None:
        return None

    def submit(self, plate: Plate) -> None:
        self._files.submit(plate)
        if self.logbook.booking(plate.number) is None:  # it was approved for another lab
            standing = self.logbook.standing()
            self.logbook.keep(plate.number, plan_plate(self.spec, plate))
            self.logbook.keep(plate.number, Booking(standing.declared.serial if standing else 0))
        self.attend(plate.number)

    def collect(self, plate: Plate) -> Sequence[Table]:
        return self._files.collect(plate)

    def attend(self, plate: int) -> None:
        run, plan = self.logbook.run(plate), self.logbook.plan(plate)
        stored = self.logbook.store.read().find(plate)
        # A plate with results has evidently been run, whatever the logbook says.
        may_start = stored.open and not any(well.results for well in stored.wells)
        if plan and (
            run.progress is Progress.STARTED or (run.progress is Progress.READY and may_start)
        ):
            self.advance(plan, run, may_start)

    def fixtures(self) -> Fixtures | None:
        return None

    def watch(self) -> None:
        return None

    def note_disturbance(self, why: str) -> None:
        """Keep the next plate from starting without a person's word."""
        self.logbook.keep_newest(replace(self.logbook.baseline(), disturbed=why))

    @abstractmethod
    def check(self) -> list[str]: ...

    @abstractmethod
    def inspect(self, equipment: Equipment, plan: Plan | None) -> None: ...

    @abstractmethod
    def advance(self, plan: Plan, run: Run, may_start: bool) -> None:
        """Move a ready or started run on, and keep in the logbook how far it got."""


def held(run: Run, note: str) -> Run:
    """A run that goes no further without a person's word. No well is lost."""
    progress = Progress.STOPPED if run.done else Progress.HELD
    return replace(run, progress=progress, note=note, person=True)


def cut_short(plan: Plan, run: Run, done: int, spoilt: Iterable[str], note: str) -> Run:
    """A run that ended after `done` transfers, of which those into the `spoilt` wells went wrong.

    While some well is still empty, the plate waits and can be gone on with.
    """
    failed = tuple(sorted({*run.failed, *spoilt}, key=well_position))
    run = replace(run, done=done, failed=failed, resumed=run.resumed and done == run.done)
    if untouched(plan, done):
        return held(run, note + " before its first dispense" * (not done))
    if run.failed or done < len(plan.transfers):
        return run.given_up(plan, note)
    return run.dosed(plan)
