"""Any liquid handler that PyLabRobot drives, or its simulator.

The robot has no memory of its own here: this process moves it. So each transfer is stored as it
is made, and a run that is found half done stops and asks.
"""

import asyncio
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from importlib.util import find_spec
from io import StringIO
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from platewise_adapters.labs.folder import FolderOptions
from platewise_adapters.labs.robot import RobotLab, cut_short, held
from platewise_agent.core.errors import InputError
from platewise_agent.core.extras import missing_extra
from platewise_agent.dosing.equipment import Equipment, equipment_of
from platewise_agent.dosing.liquid_classes import Liquid, liquids_in, liquids_of, unused_classes
from platewise_agent.dosing.plan import Plan
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.durations import Duration
from platewise_agent.store.logbook import Baseline, Progress, Run

SIMULATOR = "simulator"
_CHATTERBOX = "LiquidHandlerChatterboxBackend"


class PyLabRobotOptions(FolderOptions):
    """`backend` is a class of PyLabRobot's, and `layout` a deck that it has saved as JSON.

    `timeout` is how long one transfer may take.
    """

    backend: str
    backend_options: dict[str, Any] = {}
    layout: str | None = None
    timeout: Duration = Field(default=600, gt=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.backend != SIMULATOR and self.layout is None:
            raise ValueError("a real robot must know where its labware stands; give a layout")
        return self


class PyLabRobotLab(RobotLab):
    def __init__(self, spec: Spec, folder: Path) -> None:
        self._options = spec.lab.options(PyLabRobotOptions)
        super().__init__(spec, folder, self._options)
        if not all(pipette.slots for pipette in equipment_of(spec).pipettes):
            remedy = 'give each its tips and slots, or set robot = "hamilton"'
            raise InputError(FILE_NAME, [f"dosing.pipettes: this lab needs tip racks; {remedy}"])

    @property
    def _backend(self) -> str:
        return _CHATTERBOX if self._options.backend == SIMULATOR else self._options.backend

    @property
    def _layout(self) -> Path | None:
        return None if self._options.layout is None else self.folder / self._options.layout

    def check(self) -> list[str]:
        assert self.spec.dosing is not None
        liquids = liquids_of(self.spec)
        if faults := list(unused_classes(self.spec.dosing, liquids)):
            raise InputError(FILE_NAME, faults)
        return self._require_fit(equipment_of(self.spec), liquids, None)

    def inspect(self, equipment: Equipment, plan: Plan | None) -> None:
        """The layout stands for the robot, which cannot be asked without moving it."""
        cautions = [f"there is no {self._layout} yet, so it will be checked before a plate starts"]
        if self._layout is None or self._layout.exists():
            liquids = list(set(liquids_in(plan))) if plan else liquids_of(self.spec)
            cautions = self._require_fit(equipment, sorted(liquids), plan)
        sentences = tuple(f"{one[0].upper()}{one[1:]}." for one in cautions)
        self.logbook.keep_newest(Baseline(cautions=sentences))

    def _require_fit(
        self, equipment: Equipment, liquids: list[Liquid], plan: Plan | None
    ) -> list[str]:
        """Returns warnings."""
        if find_spec("pylabrobot") is None:
            raise missing_extra("the pylabrobot lab", "pylabrobot")
        from platewise_adapters.labs import pylabrobot_backends as backends
        from platewise_adapters.labs.pylabrobot_deck import deck_for, layout_faults, tip_in

        assert self.spec.dosing is not None
        shared = plan.share_tips if plan else self.spec.dosing.new_tip == "stock"
        try:
            backend, deck = backends.backend_class(self._backend), deck_for(equipment, self._layout)
        except Exception as error:  # a layout is read by the classes that it names
            raise InputError(FILE_NAME, [f"the robot cannot be set up ({_why(error)})"]) from None
        # A layout may leave out the slots that only a declared deck or a large plate would fill.
        holders = [equipment.plate.slots, *(x.slots for x in equipment.racks)]
        racks = [pipette.slots[0] for pipette in equipment.pipettes]
        slots = plan.used_slots if plan else {*racks, *(slots[0] for slots in holders)}
        faults = list(layout_faults(deck, equipment, slots))
        tips = [] if faults else [tip_in(deck, x) for x in slots if not equipment.in_slot(x)]
        faults += backends.faults_of(backend, self._options.backend_options, liquids, shared)
        for liquid, tip in product(liquids, tips):
            # The simulator is a STAR to a class that is named, and needs none.
            rehearsed = self._backend == _CHATTERBOX and liquid.liquid_class
            try:
                kind = backends.backend_class("STARBackend") if rehearsed else backend
                backends.handling(kind, liquid, tip, shared)
            except ValueError as error:
                faults.append(str(error))
        if faults:
            raise InputError(FILE_NAME, list(dict.fromkeys(faults)))
        return backends.cautions_of(backend)

    def advance(self, plan: Plan, run: Run, may_start: bool) -> None:
        total, pauses = len(plan.transfers), _pauses(plan)
        if run.progress is Progress.STARTED and run.done < total:
            # Dosing holds the campaign's lock, so the process that was doing it is gone.
            note = f"platewise stopped while dosing it, after {run.done} of {total} transfers"
            run = Run(Progress.UNKNOWN, note, person=True, done=run.done, failed=run.failed)
        elif run.done < total and (why := self.logbook.baseline().disturbed):
            run = held(run, why)
        elif run.done < total and (run.resumed or run.done not in pauses):
            end = min((index for index in pauses if index > run.done), default=total)
            run = self._dose(plan, run, end)
        if run.progress is Progress.READY and not run.resumed and run.done in pauses:
            note = f"the robot waits. {pauses[run.done]}"
            run = Run(Progress.PAUSED, note, person=True, done=run.done, failed=run.failed)
        elif run.done == total and not run.ended:
            run = run.dosed(plan)
        self.logbook.keep(plan.number, run)

    def _dose(self, plan: Plan, run: Run, end: int) -> Run:
        """Make the transfers up to `end`."""
        if find_spec("pylabrobot") is None:
            raise missing_extra("the pylabrobot lab", "pylabrobot")
        from platewise_adapters.labs.pylabrobot_driver import Tally, drive, handler_for

        def keep(done: int) -> None:
            self.logbook.keep(plan.number, Run(Progress.STARTED, done=done, failed=run.failed))

        options, tally, handler = self._options, Tally(run.done, keep), None
        try:
            # The simulator prints every move, and standard output may be JSON.
            with redirect_stdout(StringIO()) if self._backend == _CHATTERBOX else nullcontext():
                handler = handler_for(
                    plan, run.done, self._backend, options.backend_options, self._layout
                )
                asyncio.run(drive(handler, plan, end, options.timeout, tally))
        except Exception as error:  # each of PyLabRobot's drivers has errors of its own
            if handler is None:  # the robot was not touched, so this may be tried again
                note = f"the robot could not be set up ({_why(error)})"
                return replace(run, note=note, person=True)
            note = f"the run failed ({_why(error)})"
            if tally.done == run.done and not tally.dispensing:
                return held(run, note)
            if tally.done < end:
                spoilt = [plan.transfers[tally.done].well] * tally.dispensing
                return cut_short(plan, run, tally.done + tally.dispensing, spoilt, note)
            self.note_disturbance(f"{note} after its last transfer into plate {plan.number}")
        return Run(done=end, failed=run.failed)


def _why(error: Exception) -> str:
    return " ".join((str(error) or type(error).__name__).split())[:300]


def _pauses(plan: Plan) -> dict[int, str]:
    """What a person must do before each transfer that waits for one."""
    asked: dict[int, list[str]] = {}
    index = 0
    for step in plan.steps:
        if step.waits:
            asked.setdefault(index, []).append(step.instruction)
        for transfer in step.transfers:
            if transfer.refill:
                asked.setdefault(index, []).append(plan.equipment.pipettes[transfer.pipette].refill)
            index += 1
    return {index: " ".join(lines) for index, lines in asked.items()}
