"""Any liquid handler that PyLabRobot drives, or its simulator.

The robot has no memory of its own here: this process moves it. So each transfer is stored as it
is made, and a run that is found half done stops and asks.
"""

import asyncio
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from platewise_adapters.labs.folder import FolderOptions
from platewise_adapters.labs.robot import RobotLab
from platewise_agent.core.errors import InputError
from platewise_agent.core.extras import missing_extra
from platewise_agent.dosing.equipment import equipment_of
from platewise_agent.dosing.plan import Plan
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.durations import Duration
from platewise_agent.store.logbook import Progress, Run

SIMULATOR = "simulator"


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

    def advance(self, plan: Plan, run: Run, may_start: bool) -> None:
        total, pauses = len(plan.transfers), _pauses(plan)
        if run.progress is Progress.STARTED and run.done < total:
            # Dosing holds the campaign's lock, so the process that was doing it is gone.
            note = f"platewise stopped while dosing it, after {run.done} of {total} transfers"
            run = Run(Progress.UNKNOWN, note, person=True, done=run.done)
        elif run.done < total and (run.resumed or run.done not in pauses):
            end = min((index for index in pauses if index > run.done), default=total)
            run = self._dose(plan, run, end)
        if run.progress is Progress.READY and not run.resumed and run.done in pauses:
            run = Run(Progress.PAUSED, f"the robot waits. {pauses[run.done]}", True, done=run.done)
        elif run.done == total:
            run = Run(Progress.DONE, done=total)
        self.logbook.keep(plan.number, run)

    def _dose(self, plan: Plan, run: Run, end: int) -> Run:
        """Make the transfers up to `end`."""
        if find_spec("pylabrobot") is None:
            raise missing_extra("the pylabrobot lab", "pylabrobot")
        from platewise_adapters.labs.pylabrobot_driver import drive, handler_for

        options, made = self._options, []

        def note(done: int) -> None:
            self.logbook.keep(plan.number, Run(Progress.STARTED, done=done))
            made.append(done)

        layout = None if options.layout is None else self.folder / options.layout
        simulated = options.backend == SIMULATOR
        try:
            # The simulator prints every move, and standard output may be JSON.
            with redirect_stdout(StringIO()) if simulated else nullcontext():
                backend = "LiquidHandlerChatterboxBackend" if simulated else options.backend
                handler = handler_for(plan, run.done, backend, options.backend_options, layout)
                asyncio.run(drive(handler, plan, range(run.done, end), options.timeout, note))
        except Exception as error:  # each of PyLabRobot's drivers has errors of its own
            why = " ".join((str(error) or type(error).__name__).split())[:300]
            if not made:
                return replace(run, note=f"the robot could not be set up ({why})", person=True)
            if made[-1] < end:
                failed = tuple(plan.unfinished(made[-1]))
                return Run(
                    Progress.ABORTED, f"the run failed ({why})", done=made[-1], failed=failed
                )
        return Run(done=end)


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
