"""An Opentrons OT-2 or Flex, over HTTP.

A run is created, stored, and only then played, and it is played only while the robot calls it
idle. So whichever reply is lost, asking again never dispenses a plate twice.
"""

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from platewise_adapters.labs.folder import FolderOptions
from platewise_adapters.labs.opentrons_api import Api, NoAnswerError, RefusedError, line
from platewise_adapters.labs.robot import RobotLab
from platewise_adapters.worklists.opentrons import protocol
from platewise_agent.core.errors import InputError
from platewise_agent.core.formats import well_position
from platewise_agent.dosing.equipment import OPENTRONS
from platewise_agent.dosing.plan import Plan
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.durations import Duration
from platewise_agent.spec.secrets import variable_under
from platewise_agent.store.logbook import Progress, Run

PORT = 31950
TOKEN_VARIABLE = "OPENTRONS_TOKEN"
RETRY_SECONDS = (0.5, 2.0)
POLL_SECONDS = 0.5

_MODELS = {"flex": "OT-3 Standard", "ot-2": "OT-2 Standard"}
_ALIASES = {"flex_1channel_50": "p50_single_flex", "flex_1channel_1000": "p1000_single_flex"}
_ENDED = ("succeeded", "failed", "stopped")
_MOVING = ("running", "finishing", "stop-requested")
_NEEDS = {
    "paused": "is paused. Do the step that it shows, then resume it there",
    "blocked-by-open-door": "has its door open. Close it",
}


class OpentronsOptions(FolderOptions):
    """`token_variable` names the environment variable that holds an access token, if any."""

    url: str
    timeout: Duration = Field(default=30, gt=0)
    token_variable: str = TOKEN_VARIABLE

    _token = field_validator("token_variable")(variable_under(TOKEN_VARIABLE))

    @field_validator("url")
    @classmethod
    def _whole(cls, url: str) -> str:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.username is not None or parts.query:
            raise ValueError(f"should hold no password; put a token in {TOKEN_VARIABLE}")
        if parts.scheme not in ("http", "https") or not parts.hostname or " " in url:
            raise ValueError(f'should be the robot\'s address, such as "http://HOST:{PORT}"')
        port = f":{PORT}" * (parts.port is None and parts.scheme == "http")
        return f"{parts.scheme}://{parts.netloc}{port}{parts.path}"


class OpentronsLab(RobotLab):
    def __init__(self, spec: Spec, folder: Path) -> None:
        self._options = spec.lab.options(OpentronsOptions)
        super().__init__(spec, folder, self._options)
        if spec.dosing and spec.dosing.robot not in OPENTRONS:
            raise InputError(FILE_NAME, ['dosing.robot: this lab drives "flex" or "ot-2"; set one'])

    def advance(self, plan: Plan, run: Run, may_start: bool) -> None:
        options, number = self._options, plan.number
        token = os.environ.get(options.token_variable, "").strip()
        with closing(Api(options.url, options.timeout, token)) as api:
            for pause in (*RETRY_SECONDS, None):
                person = False
                try:
                    return self._move(api, plan, may_start)
                except NoAnswerError as error:
                    problem = str(error)
                except (ValueError, LookupError, TypeError, AttributeError):
                    problem, person = "does not answer as an Opentrons does; check lab.url", True
                except RefusedError as error:
                    problem, person = f"refused a request ({error})", True
                    if error.status in (401, 403):
                        problem = f"wants a valid access token; set {options.token_variable}"
                    if error.status != 409:  # a conflict means that the run has moved on
                        break
                if pause is not None:
                    time.sleep(pause)
        note = f"the robot at {options.url} {problem}"
        self.logbook.keep(number, replace(self.logbook.run(number), note=note, person=person))

    def _move(self, api: Api, plan: Plan, may_start: bool) -> None:
        run = self.logbook.run(plan.number)
        if run.progress is Progress.READY:
            self.logbook.keep(plan.number, run := self._create(api, plan, run))
        if run.progress is Progress.STARTED:
            if (now := _follow(api, plan, run, may_start)) != run:
                self.logbook.keep(plan.number, now)
            if now.ended:
                with suppress(NoAnswerError, RefusedError):  # the next run displaces it anyway
                    api.release(run.key)

    def _create(self, api: Api, plan: Plan, run: Run) -> Run:
        """Check the robot and the protocol, and make a run that has yet to be played."""
        if mismatch := _mismatch(api, plan):
            return _held(run, mismatch)
        try:
            ours, analysis = api.upload(f"{plan.id}.py", protocol(plan), plan.id)
        except RefusedError as error:
            if error.status != 422:
                raise
            return _held(run, f"the robot refuses the protocol ({error}); correct [dosing]")
        deadline = time.monotonic() + self._options.timeout
        while (verdict := api.analysis(ours, analysis))["status"] != "completed":
            if time.monotonic() > deadline:
                return replace(run, note="the robot is still analysing the protocol", person=False)
            time.sleep(POLL_SECONDS)
        # The robot would play such a protocol, and fail part-way through the plate.
        if verdict["result"] != "ok":
            why = next((line(error["detail"]) for error in verdict["errors"]), verdict["result"])
            return _held(run, f"the robot finds fault with the protocol ({why}); correct [dosing]")
        runs, same = api.runs(), api.protocols_for(plan.id)
        # It may have been started in the app, or before the database was put back from a backup.
        # A person has answered for the runs up to our own last one.
        for known in takewhile(lambda known: known["id"] != run.key, reversed(runs)):
            if known.get("protocolId") in same and _played(known):
                return Run(Progress.STARTED, key=known["id"])
        if disturbed := self._disturbed(plan, run, runs, ours):
            return _held(run, disturbed)
        self.logbook.keep(plan.number, replace(run, requested=True))
        return Run(Progress.STARTED, key=api.create_run(ours, _offsets(runs)))

    def _disturbed(self, plan: Plan, run: Run, runs: list[dict[str, Any]], ours: str) -> str:
        """Why the deck may not be as it was approved."""
        for known in runs:
            orphan = run.requested and known.get("protocolId") == ours
            if known["current"] and known["status"] not in _ENDED and not orphan:
                return "the robot has another run open; finish or cancel that"
        booking = self.logbook.booking(plan.number)
        if booking and booking.follows and not run.confirmed:
            played = [known["id"] for known in runs if _played(known)]
            if played[-1:] != [self.logbook.run(booking.follows).key]:
                return f"the robot has run something else since plate {booking.follows}"
        return ""


def _held(run: Run, note: str) -> Run:
    return Run(Progress.HELD, note, person=True, key=run.key)


def _offsets(runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The newest result of a Labware Position Check for each labware and place."""
    keys = ("definitionUri", "location", "vector")
    newest = {
        (offset["definitionUri"], str(offset["location"])): {key: offset[key] for key in keys}
        for run in runs
        for offset in run["labwareOffsets"]
    }
    return list(newest.values())


def _played(run: dict[str, Any]) -> bool:
    return bool(run.get("startedAt")) or any(a["actionType"] == "play" for a in run["actions"])


def _mismatch(api: Api, plan: Plan) -> str:
    robot = plan.equipment.robot
    if (model := api.model()) != _MODELS.get(robot):
        return f"the robot is an {line(model)}, and [dosing] says {robot}; correct one"
    attached = api.pipettes(flex=robot == "flex")
    for index in sorted({transfer.pipette for transfer in plan.transfers}):
        pipette = plan.equipment.pipettes[index]
        if (found := attached.get(pipette.mount)) not in (
            pipette.name,
            _ALIASES.get(pipette.name, ""),
        ):
            has = line(found or "nothing")
            return f"the {pipette.mount} mount has {has}, and [dosing] says {pipette.name}"
    return ""


def _follow(api: Api, plan: Plan, run: Run, may_start: bool) -> Run:
    """What has become of a run. One that is still idle is played."""
    try:
        now = api.run(run.key)
    except RefusedError as error:
        if error.kind != "RunNotFound":
            raise
        return replace(
            run, progress=Progress.UNKNOWN, note="the robot has no record of its run", person=True
        )
    status = now["status"]
    if not _played(now) and (status in _ENDED or not now["current"] or not may_start):
        return _held(run, "its run was set aside before it began")
    if status == "idle" and not _played(now):
        api.play(run.key)
        status = "running"
    if status in _MOVING:
        return replace(run, note="the robot is dosing it", person=False)
    if status not in _ENDED:
        needs = _NEEDS.get(status, f"needs help ({line(status)}). See its screen")
        return replace(run, note=f"the robot {needs}", person=True)
    if status == "succeeded" and not now.get("hasEverEnteredErrorRecovery"):
        return Run(Progress.DONE, key=run.key, done=len(plan.transfers))
    commands = list(api.commands(run.key))
    plates = {one["id"] for one in now["labware"] if _slot(one) == plan.slot}
    if not commands:  # a robot that loses power forgets what it had done
        note = f"its run {status}, and the robot has no record of how far it got"
        return replace(run, progress=Progress.UNKNOWN, note=note, person=True)
    if not (failed := _unfinished(plan, commands, plates)):
        return Run(Progress.DONE, key=run.key, done=len(plan.transfers))
    why = "".join(f" ({line(error['detail'])})" for error in now["errors"][:1])
    ending = "skipped transfers" if status == "succeeded" else status
    return Run(Progress.ABORTED, f"the run {ending}{why}", key=run.key, failed=failed)


def _slot(labware: dict[str, Any]) -> str | None:
    return labware["location"].get("slotName") if isinstance(labware["location"], dict) else None


def _unfinished(
    plan: Plan, commands: Iterable[dict[str, Any]], plates: set[str]
) -> tuple[str, ...]:
    """The wells that did not get exactly their transfers. A person may have skipped an error."""
    missing: dict[str, float] = defaultdict(float)
    for transfer in plan.transfers:
        missing[transfer.well] += transfer.volume
    full = False
    for command in commands:
        kind, params, done = (
            command["commandType"],
            command["params"],
            command["status"] == "succeeded",
        )
        if kind == "aspirate":
            full = done
        elif kind == "dispense" and params["labwareId"] in plates and done and full:
            missing[params["wellName"]] -= params["volume"]
    short = (well for well, volume in missing.items() if not math.isclose(volume, 0, abs_tol=0.005))
    return tuple(sorted(short, key=well_position))
