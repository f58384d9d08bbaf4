"""An Opentrons OT-2 or Flex, over HTTP.

A run is created, stored, and only then played, and it is played only while the robot calls it
idle. So whichever reply is lost, asking again never dispenses a plate twice. It is played only
if nothing has happened to the robot since a person's last word, or since its last plate.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from math import inf
from pathlib import Path
from time import monotonic, sleep, time
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from platewise_adapters.labs import opentrons_survey as surveys
from platewise_adapters.labs.folder import FolderOptions
from platewise_adapters.labs.opentrons_api import (
    ANALYSING,
    Api,
    Json,
    NoAnswerError,
    RefusedError,
    line,
)
from platewise_adapters.labs.opentrons_offsets import run_offsets
from platewise_adapters.labs.opentrons_runs import ENDED, played, progress_of, slot_of
from platewise_adapters.labs.opentrons_survey import RobotSurvey, take_survey
from platewise_adapters.labs.robot import RobotLab, held
from platewise_adapters.worklists.opentrons import protocol
from platewise_agent.core.errors import InputError
from platewise_agent.dosing.equipment import OPENTRONS, Equipment
from platewise_agent.dosing.liquid_classes import require_honoured
from platewise_agent.dosing.plan import Plan
from platewise_agent.dosing.remainder import first_transfer, remainder
from platewise_agent.dosing.robot import Fixtures
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.durations import Duration
from platewise_agent.spec.secrets import variable_under
from platewise_agent.store.logbook import Baseline, Progress, Run

PORT = 31950
TOKEN_VARIABLE = "OPENTRONS_TOKEN"
RETRY_SECONDS = (0.5, 2.0)
POLL_SECONDS = 0.5
WATCH_SECONDS = 5
SILENT_SECONDS = 600
"""How long a robot may fail to answer before a person is needed."""

_ANALYSING = "the robot is still analysing the protocol"
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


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

    def check(self) -> list[str]:
        require_honoured(self.spec)
        return []

    def fixtures(self) -> Fixtures | None:
        with self._if_reachable() as api:
            return take_survey(api).fixtures
        return None

    def inspect(self, equipment: Equipment, plan: Plan | None) -> None:
        require_honoured(self.spec, plan=plan)
        unseen = "The robot could not be read, so it will be checked before a plate starts."
        baseline = Baseline(cautions=(unseen,))
        with self._if_reachable() as api:
            survey = take_survey(api)
            if faults := list(surveys.differences(survey, equipment, plan)):
                raise InputError(f"the robot at {self._options.url}", faults)
            cautions = tuple(surveys.cautions(survey, equipment, plan))
            baseline = replace(_baseline(survey), disturbed=survey.stop, cautions=cautions)
        self.logbook.keep_newest(baseline)

    def watch(self) -> None:
        if (baseline := self.logbook.baseline()).disturbed:
            return
        with self._if_reachable(WATCH_SECONDS) as api:
            restarted = baseline.boot and api.boot() not in ("", baseline.boot)
            if why := surveys.stop_of(api, api.model()) or surveys.RESTARTED * bool(restarted):
                self.note_disturbance(why)

    def advance(self, plan: Plan, run: Run, may_start: bool) -> None:
        with closing(self._connect()) as api:
            for pause in (*RETRY_SECONDS, None):
                try:
                    return self._move(api, plan, may_start)
                except (NoAnswerError, RefusedError, *_MALFORMED) as error:
                    trouble: Exception = error
                # A conflict means that the run has moved on.
                if pause is None or (isinstance(trouble, RefusedError) and trouble.status != 409):
                    break
                sleep(pause)
        self.logbook.keep(plan.number, self._troubled(self.logbook.run(plan.number), trouble))

    def _connect(self, most: float = inf) -> Api:
        token = os.environ.get(self._options.token_variable, "").strip()
        return Api(self._options.url, min(self._options.timeout, most), token)

    @contextmanager
    def _if_reachable(self, most: float = inf) -> Iterator[Api]:
        """For looks that can do without an answer, as the robot is read again before it starts."""
        with (
            closing(self._connect(most)) as api,
            suppress(NoAnswerError, RefusedError, *_MALFORMED),
        ):
            yield api

    def _troubled(self, run: Run, error: Exception) -> Run:
        lead = f"the robot at {self._options.url}"
        if isinstance(error, NoAnswerError):
            since = run.silent_since or time()
            long = time() - since >= SILENT_SECONDS
            return replace(run, note=f"{lead} {error}", person=long, silent_since=since)
        problem = "does not answer as an Opentrons does; check lab.url"
        if isinstance(error, RefusedError):
            if error.kind == ANALYSING:
                return replace(run, note=_ANALYSING, person=False)
            if state := surveys.ESTOP_ERRORS.get(error.kind):  # it refuses to create or to play
                return _unplayed(run, surveys.estop_text(state))
            problem = f"refused a request ({error})"
            if error.status in (401, 403):
                problem = f"wants a valid access token; set {self._options.token_variable}"
        return replace(run, note=f"{lead} {problem}", person=True)

    def _move(self, api: Api, plan: Plan, may_start: bool) -> None:
        run = stored = self.logbook.run(plan.number)
        if run.progress is Progress.READY:
            run = stored = self._create(api, plan, replace(run, silent_since=0))
            self.logbook.keep(plan.number, run)
        if run.progress is Progress.STARTED:
            if (now := self._follow(api, plan, replace(run, silent_since=0), may_start)) != stored:
                self.logbook.keep(plan.number, now)
            if now.key and now.progress not in (Progress.STARTED, Progress.UNKNOWN):
                with suppress(NoAnswerError, RefusedError):  # the next run displaces it anyway
                    api.release(run.key)

    def _create(self, api: Api, plan: Plan, run: Run) -> Run:
        """Check the robot and the protocol, and make a run that has yet to be played."""
        survey, rest = take_survey(api), remainder(plan, run.done)
        firsts = {
            one["id"]: first_transfer(plan, one["metadata"].get("plateId"))
            for one in api.protocols()
        }
        # It may have been started in the app, or before the database was put back from a backup.
        for known in takewhile(lambda known: known["id"] != run.answered, reversed(survey.runs)):
            if (first := firsts.get(known.get("protocolId"))) is not None and played(known):
                return replace(run, progress=Progress.STARTED, key=known["id"], done=first)
        ours = {key for key, first in firsts.items() if first is not None and run.requested}
        if why := self._hindrance(survey, rest, run, ours):
            return held(run, why)
        try:
            key, analysis = api.upload(f"{rest.id}.py", protocol(rest))
        except RefusedError as error:
            if error.status != 422:
                raise
            return held(run, f"the robot refuses the protocol ({error}); correct [dosing]")
        deadline = monotonic() + self._options.timeout
        while (verdict := api.analysis(key, analysis))["status"] != "completed":
            if monotonic() > deadline:
                return replace(run, note=_ANALYSING, person=False)
            sleep(POLL_SECONDS)
        # The robot would play such a protocol, and fail part-way through the plate.
        if verdict["result"] != "ok":
            why = next((line(error["detail"]) for error in verdict["errors"]), verdict["result"])
            return held(run, f"the robot finds fault with the protocol ({why}); correct [dosing]")
        # Creating a run displaces an idle one, which someone may have made during the analysis.
        if why := self._hindrance(survey := take_survey(api), rest, run, ours):
            return held(run, why)
        labware = [(one["definitionUri"], slot_of(one) or "") for one in verdict["labware"]]
        self.logbook.keep(plan.number, run := replace(run, requested=True))
        made = api.create_run(key, list(run_offsets(survey.offsets, labware)))
        return replace(run, progress=Progress.STARTED, key=made)

    def _follow(self, api: Api, plan: Plan, run: Run, may_start: bool) -> Run:
        """What has become of a run. One that is still idle is played."""
        try:
            now = api.run(run.key)
        except RefusedError as error:
            if error.kind != "RunNotFound":
                raise
            note = "the robot has no record of its run"
            return replace(run, progress=Progress.UNKNOWN, note=note, person=True)
        if not played(now):
            if now["status"] in ENDED or not now["current"] or not may_start:
                return _unplayed(run, "its run was set aside before it began")
            survey = take_survey(api)
            if why := self._hindrance(survey, remainder(plan, run.done), run, {now["protocolId"]}):
                return _unplayed(run, why)
            self.logbook.keep_newest(_baseline(survey))
            api.play(run.key)
            now = {**now, "status": "running"}
        run = progress_of(api, plan, run, now)
        if run.progress is Progress.DONE and now["status"] != "succeeded":
            self.note_disturbance(f"the run of plate {plan.number} {now['status']} at its very end")
        return run

    def _hindrance(self, survey: RobotSurvey, plan: Plan, run: Run, ours: set[str]) -> str:
        """Why the robot may not start. An idle run of one of `ours` protocols is no reason."""
        baseline = self.logbook.baseline()
        if why := ". ".join(surveys.differences(survey, plan.equipment, plan)):
            return why
        if why := survey.stop or baseline.disturbed:
            return why
        if survey.door_open:
            return "the robot's door is open. Close it"
        if any(_open(known) and known.get("protocolId") not in ours for known in survey.runs):
            return "the robot has another run open; finish or cancel that"
        if not baseline.calibration:
            return ""
        if baseline.boot and survey.boot not in ("", baseline.boot):
            return surveys.RESTARTED
        booking = self.logbook.booking(plan.number)
        follows = booking.follows if booking and not run.confirmed else None
        since = f"plate {follows}" if follows else "the plate was approved"
        seen = {*baseline.runs, *self.logbook.keys()}
        others = [known for known in survey.runs if _eventful(known) and known["id"] not in seen]
        if error := next((error for known in others for error in known["errors"]), None):
            return f"another run on the robot has failed since {since} ({line(error['detail'])})"
        if others:
            return f"the robot has run something else since {since}"
        # A position check just after an approval is part of setting the deck.
        if follows and survey.calibration != baseline.calibration:
            return f"the robot has been calibrated, or a pipette changed, since {since}"
        return ""


def _unplayed(run: Run, note: str) -> Run:
    """Its key is dropped, so that the run is followed if a person plays it after all."""
    return replace(held(run, note), key="")


def _open(run: Json) -> bool:
    return run["current"] and run["status"] not in ENDED


def _eventful(run: Json) -> bool:
    """An emergency stop also fails a run that was never played, which may be its only trace."""
    return played(run) or bool(run["errors"])


def _baseline(survey: RobotSurvey) -> Baseline:
    runs = tuple(run["id"] for run in survey.runs if _eventful(run))
    return Baseline(survey.boot, survey.calibration, runs)
