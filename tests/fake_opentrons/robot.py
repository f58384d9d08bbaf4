"""The fake robot's state and answers. Files are cited from robot-server/robot_server/."""

import re
import threading
from collections import Counter
from uuid import uuid4

from tests.fake_opentrons.recorder import Recorder

NOW = "2027-01-01T08:00:00+00:00"
ENDED = ("succeeded", "failed", "stopped")
PLAIN = {"1": "singleLeftSlot", "2": "singleCenterSlot", "3": "singleRightSlot"}
ESTOP_ERRORS = {
    "physicallyEngaged": "EstopEngaged",
    "logicallyEngaged": "EstopNotAcknowledged",
    "notPresent": "EstopNotAttached",
}


class Refusal(Exception):
    def __init__(self, status, kind, detail="refused"):
        title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind)
        self.reply = (
            status,
            {"errors": [{"id": kind, "title": title, "detail": detail, "errorCode": "4000"}]},
        )


class FakeRobot:
    """`trouble(name)` may say how a request goes wrong: "503", "lost reply", "hang", "html".

    `dispensed` counts the µL that reach each well. `fixtures` are what is not a plain slot, and
    `offsets` the store, which is None before robot software 8.4.
    An analysis takes `analysing` looks.
    """

    def __init__(self, flex=True):
        self.flex = flex
        self.pipettes = {"left": "p50_single_flex", "right": "p1000_single_flex"}
        if not flex:
            self.pipettes = {"left": "p20_single_gen2", "right": "p300_single_gen2"}
        self.protocols, self.runs, self.logs = {}, {}, {}
        self.dispensed = Counter()
        self.plays, self.requests, self.breaches = 0, [], []
        self.verdict, self.token = "ok", None
        self.trouble = lambda name: None
        self.fixtures, self.offsets, self.analysing = {"A3": "trashBinAdapter"}, [], 1
        self.estop, self.door_open, self.calibrating = "disengaged", False, False
        self.access_control, self.boot = False, str(uuid4())
        self.closing = threading.Event()

    @property
    def current(self):
        return next((run for run in self.runs.values() if run["current"]), None)

    def work(
        self, stop_after=None, status="failed", skip=None, at="dispense", why="Stall detected"
    ):
        """Carry the current run to its next pause or its end, or stop after so many dispenses.

        It stops `at` the next dispense or aspirate. At dispense number `skip`, the aspiration
        fails and a person tells the robot to go on. With `status="running"` it is only under way.
        """
        run = self.current
        if run is None or run["status"] not in ("running", "paused"):
            return
        recorder, log = Recorder(self.protocols[run["protocolId"]]["source"]), self.logs[run["id"]]
        run["labware"] = recorder.labware
        for command in log[-1:]:
            command["status"] = "succeeded"
        count = sum(command["commandType"] == "dispense" for command in log)
        for kind, params in recorder.commands[len(log) :]:
            if (kind, count, status) == (at, stop_after, "running"):
                return
            failed = kind == "aspirate" and count == skip
            run["hasEverEnteredErrorRecovery"] |= failed
            made = {"id": str(uuid4()), "key": "k", "createdAt": NOW, "params": params}
            log.append({**made, "commandType": kind, "status": "failed" if failed else "succeeded"})
            # Only a run meets the real deck (protocols/protocol_analyzer.py).
            for area in (area for area in recorder.areas if self.flex and not self._provides(area)):
                detail = f"{area} not provided by deck configuration."
                return run.update(status="failed", errors=[_error(detail)])
            if kind == at and count == stop_after:
                log[-1]["status"] = "failed"
                errors = [_error(why)] * (status == "failed")
                return run.update(status=status, errors=errors, completedAt=NOW)
            if kind == "waitForResume":
                log[-1]["status"] = "running"
                return run.update(status="paused")
            if kind == "dispense":
                slot = params["labwareId"].removeprefix("labware-")
                well, multi = params["wellName"], re.search("8channel|multi", params["pipetteId"])
                for row in "ABCDEFGH" if multi else well[0]:
                    self.dispensed[slot, row + well[1:]] += params["volume"] * (count != skip)
                count += 1
        run.update(status="succeeded", completedAt=NOW)

    def _provides(self, area):
        if area == "1ChannelWasteChute":
            return "wastechute" in self.fixtures.get("D3", "").lower()
        if area.startswith("movableTrash"):
            return self.fixtures.get(area[-2:]) == "trashBinAdapter"
        return self.fixtures.get(area, "stagingAreaRightSlot") == "stagingAreaRightSlot"

    def press_estop(self, after=0):
        """It fails the current run: between two dispenses, or before it is played.

        One that has ended keeps no trace of it (runs/run_orchestrator_store.py).
        """
        self.estop = "physicallyEngaged"
        if (run := self.current) and run["status"] == "idle":
            run.update(status="failed", errors=[_error("E-stop activated")], completedAt=NOW)
        self.work(stop_after=after, at="aspirate", why="E-stop activated")

    def door(self, is_open):
        """Closing it leaves a run paused (api/src/opentrons/protocol_engine/state/commands.py)."""
        self.door_open = is_open
        if (run := self.current) and run["status"] in ("running", "paused", "blocked-by-open-door"):
            run["status"] = "blocked-by-open-door" if is_open else "paused"

    def restart(self, saved=0):
        """A run's summary is saved only when it ends, though some commands may be `saved`."""
        self.boot, self.calibrating = str(uuid4()), False
        if run := self.current:
            run["current"] = False
            if run["status"] not in ENDED:
                run.update(status="stopped", labware=[])
                del self.logs[run["id"]][saved:]

    def store_offset(self, uri, z, slot=None):
        """As labware_offsets/models.py. Without a slot it is the labware's default."""
        place = [{"kind": "onAddressableArea", "addressableAreaName": slot}]
        offset = {"id": str(uuid4()), "createdAt": NOW, "definitionUri": uri}
        offset |= {"locationSequence": place if slot else "anyLocation"}
        self.offsets.append({**offset, "vector": {"x": 0, "y": 0, "z": z}})

    def stored_offsets(self):
        """labware_offsets/router.py: oldest first, and none reaches a run by itself."""
        if self.offsets is None:
            raise Refusal(404, "NotFound")
        return 200, {"data": self.offsets, "meta": {"cursor": 0, "totalLength": len(self.offsets)}}

    def deck_configuration(self):
        slots = {row + column: name for row in "ABCD" for column, name in PLAIN.items()}
        found = [
            {"cutoutId": f"cutout{slot}", "cutoutFixtureId": name}
            for slot, name in (slots | self.fixtures).items()
        ]
        return 200, {"data": {"cutoutFixtures": found}}

    def estop_status(self):
        """robot/control/router.py"""
        if not self.flex:
            raise Refusal(403, "NotSupportedOnOT2")
        sides = {"leftEstopPhysicalStatus": "disengaged", "rightEstopPhysicalStatus": "notPresent"}
        return 200, {"data": {"status": self.estop, **sides}}

    def _require_estop(self):
        """robot/control/dependencies.py"""
        if self.estop != "disengaged":
            raise Refusal(403, ESTOP_ERRORS[self.estop])

    def door_status(self):
        state = "open" if self.door_open else "closed"
        return 200, {"data": {"status": state, "doorRequiredClosedForProtocol": self.flex}}

    def maintenance_run(self):
        """maintenance_runs/router/base_router.py"""
        if not (self.calibrating and self.flex):
            raise Refusal(404, "NoCurrentRunFound")
        return 200, {"data": _new_run(), "links": {}}

    def calibration_sessions(self):
        session = {"id": "s", "createdAt": NOW, "sessionType": "deckCalibration"}
        return 200, {"data": [session] * (self.calibrating and not self.flex)}

    def access_control_enabled(self):
        """auth-server/auth_server/settings/router.py"""
        return 200, {"data": {"accessControlEnabled": self.access_control}}

    def update_health(self):
        """update-server/otupdate/common/control.py"""
        return 200, {"name": "fake", "bootId": self.boot}

    def health(self):
        links = dict.fromkeys(("apiLog", "serialLog", "serverLog", "apiSpec", "systemTime"), "/")
        return 200, {
            **dict.fromkeys(
                ("name", "api_version", "fw_version", "board_revision", "system_version"), "0"
            ),
            "robot_model": "OT-3 Standard" if self.flex else "OT-2 Standard",
            "logs": [],
            "maximum_protocol_api_version": [2, 21],
            "minimum_protocol_api_version": [2, 15],
            "links": links,
        }

    def instruments(self):
        found = [
            {"mount": mount, "instrumentType": "pipette", "instrumentModel": name, "ok": True}
            | {"serialNumber": "1", "instrumentName": name}
            | {"data": {"channels": 1, "min_volume": 5.0, "max_volume": 50.0}}
            for mount, name in self.pipettes.items()
        ]
        return 200, {"data": found, "meta": {"cursor": 0, "totalLength": len(found)}}

    def mounts(self):
        return 200, {
            mount: {"model": name, "name": name, "tip_length": 1, "id": "1"}
            | {"mount_axis": "z", "plunger_axis": "b"}
            for mount, name in self.pipettes.items()
        }

    def upload(self, body):
        try:
            exec(body["files"], scope := {})
        except SyntaxError as error:
            raise Refusal(422, "ProtocolFilesInvalid", str(error)) from None
        key = next((k for k, p in self.protocols.items() if p["source"] == body["files"]), None)
        if key and self.protocols[key]["pending"] > 1:  # protocols/router.py
            raise Refusal(503, "LastAnalysisPending")
        status, key = (200, key) if key else (201, str(uuid4()))
        new = {"source": body["files"], "metadata": scope.get("metadata", {})}
        new |= {"pending": self.analysing, "key": body["key"].decode() if "key" in body else None}
        self.protocols.setdefault(key, new)
        return status, {"data": self._protocol(key)}

    def uploaded(self):
        meta = {"cursor": 0, "totalLength": len(self.protocols)}
        return 200, {"data": list(map(self._protocol, self.protocols)), "meta": meta}

    def _protocol(self, key):
        state = "pending" if self.protocols[key]["pending"] else "completed"
        return {
            "id": key,
            "createdAt": NOW,
            "files": [{"name": "p.py", "role": "main"}],
            "protocolType": "python",
            "robotType": self.health()[1]["robot_model"],
            "metadata": self.protocols[key]["metadata"],
            "analyses": [],
            **({"key": own} if (own := self.protocols[key]["key"]) else {}),
            "protocolKind": "standard",
            "analysisSummaries": [{"id": "analysis", "status": state}],
        }

    def analysis(self, protocol, key):
        if self.protocols[protocol]["pending"]:
            self.protocols[protocol]["pending"] -= 1
            return 200, {"data": {"id": key, "status": "pending"}}
        errors = [_error("Labware not found")] * (self.verdict != "ok")
        done = {"id": key, "status": "completed", "result": self.verdict, "errors": errors}
        labware = Recorder(self.protocols[protocol]["source"]).labware
        return 200, {"data": {**done, "commands": [], "labware": labware, "pipettes": []}}

    def listing(self):
        meta = {"cursor": 0, "totalLength": len(self.runs)}
        return 200, {"data": list(self.runs.values()), "links": {}, "meta": meta}

    def create(self, body):
        self._require_estop()
        if old := self.current:
            if old["status"] not in ("idle", *ENDED):
                raise Refusal(409, "RunAlreadyActive")
            old.update(current=False, status=old["status"].replace("idle", "stopped"))
        run = _new_run() | {"ok": True, "outputFileIds": []} | body["data"]
        run["labwareOffsets"] = [{"id": "o", "createdAt": NOW} | x for x in run["labwareOffsets"]]
        self.runs[run["id"]], self.logs[run["id"]] = run, []
        return 201, {"data": self.runs[run["id"]]}

    def show(self, key):
        if key not in self.runs:
            raise Refusal(404, "RunNotFound")
        return 200, {"data": self.runs[key]}

    def release(self, key, body):
        self.show(key)[1]["data"].update(body["data"])
        return self.show(key)

    def act(self, key, body):
        """runs/router/actions_router.py: a play deletes a maintenance run."""
        self._require_estop()
        run = self.show(key)[1]["data"]
        if not run["current"]:
            raise Refusal(409, "RunStopped")
        if run["status"] in (*ENDED, "blocked-by-open-door"):
            raise Refusal(409, "RunActionNotAllowed")
        self.plays += 1
        run["actions"].append(action := {"id": str(uuid4()), "createdAt": NOW, **body["data"]})
        run.update(status="blocked-by-open-door" if self.door_open else "running", startedAt=NOW)
        self.calibrating = False
        return 201, {"data": action}

    def commands(self, key, query):
        self.show(key)
        cursor, length = (int(query[name][0]) for name in ("cursor", "pageLength"))
        meta = {"cursor": cursor, "totalLength": len(self.logs[key])}
        return 200, {"data": self.logs[key][cursor : cursor + length], "links": {}, "meta": meta}


def _new_run():
    lists = "actions errors pipettes modules labware liquids labwareOffsets"
    run = {"id": str(uuid4()), "createdAt": NOW, "status": "idle", "current": True}
    return run | {name: [] for name in lists.split()} | {"hasEverEnteredErrorRecovery": False}


def _error(detail):
    kinds = {"errorType": "ExceptionInProtocolError", "errorCode": "4000", "isDefined": False}
    return {
        "id": "e",
        "createdAt": NOW,
        "detail": detail,
        "errorInfo": {},
        "wrappedErrors": [],
        **kinds,
    }
