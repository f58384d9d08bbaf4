"""A fake Opentrons robot on loopback, which answers as the recorded one did.

It runs an uploaded protocol against a recorder, and counts the µL that reach each well.
Given the OpenAPI file, it checks every request and reply against that.
"""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager
from email.parser import BytesParser
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

NOW = "2027-01-01T08:00:00+00:00"
OPENAPI = Path(__file__).parents[2] / "shared/specs/opentrons/openapi-2024-10.json"
ROUTES = {
    ("GET", "/health"): "health",
    ("GET", "/instruments"): "instruments",
    ("GET", "/pipettes"): "mounts",
    ("POST", "/protocols"): "upload",
    ("GET", "/protocols"): "uploaded",
    ("GET", "/protocols/{protocolId}/analyses/{analysisId}"): "analysis",
    ("GET", "/runs"): "listing",
    ("POST", "/runs"): "create",
    ("GET", "/runs/{runId}"): "show",
    ("PATCH", "/runs/{runId}"): "release",
    ("POST", "/runs/{runId}/actions"): "act",
    ("GET", "/runs/{runId}/commands"): "commands",
}


class Refusal(Exception):
    def __init__(self, status, kind, detail="refused"):
        title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind)
        self.reply = (
            status,
            {"errors": [{"id": kind, "title": title, "detail": detail, "errorCode": "4000"}]},
        )


class Recorder:
    """Stands for the protocol context and its pipettes."""

    def __init__(self, source):
        self.commands, self.slots, self.name, self.has_tip = [], [], "", False
        exec(source, scope := {})
        scope["run"](self)

    def load_labware(self, name, slot):
        self.slots.append(slot)
        return Rack(slot)

    load_labware_from_definition = load_labware

    def load_instrument(self, *_):
        return self

    def aspirate(self, volume, well, kind="aspirate"):
        params = {"labwareId": f"labware-{well.slot}", "wellName": well.name, "volume": volume}
        self.commands.append((kind, {**params, "flowRate": 35, "pipetteId": "pipette"}))

    def dispense(self, volume, well):
        self.aspirate(volume, well, "dispense")

    def pause(self, message):
        self.commands.append(("waitForResume", {"message": message}))

    def __getattr__(self, _):
        return lambda *_: None


class Rack(dict):
    def __init__(self, slot):
        self.slot = slot

    def __missing__(self, name):
        well = SimpleNamespace(slot=self.slot, name=name, load_liquid=lambda *_: None)
        well.top = lambda _: well
        return well


class FakeRobot:
    """`trouble(name)` may say how a request goes wrong: "503", "lost reply", "hang", "html"."""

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
        self.closing = threading.Event()

    @property
    def current(self):
        return next((run for run in self.runs.values() if run["current"]), None)

    def work(self, stop_after=None, status="failed", skip=None):
        """Carry the current run to its next pause or its end, or stop after so many dispenses.

        At dispense number `skip`, the aspiration fails and a person tells the robot to go on.
        """
        run = self.current
        if run is None or run["status"] not in ("running", "paused"):
            return
        recorder, log = Recorder(self.protocols[run["protocolId"]]["source"]), self.logs[run["id"]]
        run["labware"] = [
            {
                "id": f"labware-{s}",
                "loadName": "x",
                "definitionUri": "a/x/1",
                "location": {"slotName": s},
            }
            for s in recorder.slots
        ]
        count = sum(command["commandType"] == "dispense" for command in log)
        for kind, params in recorder.commands[len(log) :]:
            failed = kind == "aspirate" and count == skip
            run["hasEverEnteredErrorRecovery"] |= failed
            log.append(
                {
                    "id": str(uuid4()),
                    "key": "k",
                    "commandType": kind,
                    "createdAt": NOW,
                    "params": params,
                }
                | {"status": "failed" if failed else "succeeded"}
            )
            if kind == "dispense" and count == stop_after:
                log[-1]["status"] = "failed"
                return run.update(
                    status=status, errors=[_error("Stall detected")] * (status == "failed")
                )
            if kind == "waitForResume":
                return run.update(status="paused")
            if kind == "dispense":
                slot = params["labwareId"].removeprefix("labware-")
                self.dispensed[slot, params["wellName"]] += params["volume"] * (count != skip)
                count += 1
        run.update(status="succeeded", completedAt=NOW)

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
        status, key = (200, key) if key else (201, str(uuid4()))
        new = {"source": body["files"], "metadata": scope.get("metadata", {}), "pending": 1}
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
            "protocolKind": "standard",
            "analysisSummaries": [{"id": "analysis", "status": state}],
        }

    def analysis(self, protocol, key):
        if self.protocols[protocol]["pending"]:
            self.protocols[protocol]["pending"] -= 1
            return 200, {"data": {"id": key, "status": "pending"}}
        errors = [_error("Labware not found")] * (self.verdict != "ok")
        done = {"id": key, "status": "completed", "result": self.verdict, "errors": errors}
        return 200, {"data": {**done, "commands": [], "labware": [], "pipettes": []}}

    def listing(self):
        meta = {"cursor": 0, "totalLength": len(self.runs)}
        return 200, {"data": list(self.runs.values()), "links": {}, "meta": meta}

    def create(self, body):
        if old := self.current:
            if old["status"] not in ("idle", "succeeded", "failed", "stopped"):
                raise Refusal(409, "RunAlreadyActive")
            old.update(current=False, status=old["status"].replace("idle", "stopped"))
        lists = "actions errors pipettes modules labware liquids labwareOffsets outputFileIds"
        run = {"id": str(uuid4()), "ok": True, "createdAt": NOW, "status": "idle", "current": True}
        run |= {name: [] for name in lists.split()} | {"hasEverEnteredErrorRecovery": False}
        run |= body["data"]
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
        run = self.show(key)[1]["data"]
        if not run["current"]:
            raise Refusal(409, "RunStopped")
        if run["status"] in ("succeeded", "failed", "stopped"):
            raise Refusal(409, "RunActionNotAllowed")
        self.plays += 1
        run["actions"].append(action := {"id": str(uuid4()), "createdAt": NOW, **body["data"]})
        run.update(status="running", startedAt=NOW)
        return 201, {"data": action}

    def commands(self, key, query):
        self.show(key)
        cursor, length = (int(query[name][0]) for name in ("cursor", "pageLength"))
        meta = {"cursor": cursor, "totalLength": len(self.logs[key])}
        return 200, {"data": self.logs[key][cursor : cursor + length], "links": {}, "meta": meta}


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


@cache
def _openapi():
    return json.loads(OPENAPI.read_bytes()) if OPENAPI.exists() else None


def breaches(method, template, query, body, status, reply):
    """How an exchange departs from the OpenAPI file."""
    from jsonschema import Draft202012Validator

    document = _openapi()
    operation = document["paths"][template][method.lower()]

    def faults(part, value):
        schema = {
            **part["content"]["application/json"]["schema"],
            "components": document["components"],
        }
        for error in Draft202012Validator(schema).iter_errors(value):
            yield f"{method} {template}: {error.json_path}: {error.message[:200]}"

    known = {parameter["name"] for parameter in operation.get("parameters", [])}
    yield from (f"{method} {template}: no parameter {name}" for name in query.keys() - known)
    if body and "files" in body:
        form = operation["requestBody"]["content"]["multipart/form-data"]["schema"]["$ref"]
        fields = document["components"]["schemas"][form.split("/")[-1]]["properties"]
        yield from (f"{method} {template}: no field {name}" for name in body.keys() - fields.keys())
    elif body:
        yield from faults(operation["requestBody"], body)
    if str(status) not in operation["responses"]:
        yield f"{method} {template}: no status {status}"
    elif status != 422:  # the file gives FastAPI's usual form, and the recording another
        yield from faults(operation["responses"][str(status)], reply)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _body(self):
        data, kind = (
            self.rfile.read(int(self.headers["Content-Length"] or 0)),
            self.headers["Content-Type"],
        )
        if kind and kind.startswith("multipart/"):
            parts = BytesParser().parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + data)
            return {
                part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
                for part in parts.get_payload()
            }
        return json.loads(data) if data else None

    def _answer(self):
        robot, url, body = self.server.robot, urlsplit(self.path), self._body()
        template, name, found = next(
            (template, name, found)
            for (method, template), name in ROUTES.items()
            if method == self.command
            and (found := re.fullmatch(re.sub(r"{\w+}", "([^/]+)", template), url.path))
        )
        robot.requests.append(name)
        query, trouble = parse_qs(url.query), robot.trouble(name)
        if trouble == "503":
            return self._send(503, b"busy")
        if trouble == "html":
            return self._send(200, b"<html>A printer</html>")
        if robot.token and self.headers["Authorization"] != f"Bearer {robot.token}":
            return self._send(401, b"{}")
        try:
            if "Opentrons-Version" not in self.headers:
                raise Refusal(422, "InvalidRequest")
            status, reply = getattr(robot, name)(*found.groups(), *filter(None, (body, query)))
        except Refusal as refusal:
            status, reply = refusal.reply
        if self.server.checked and _openapi():
            robot.breaches += breaches(self.command, template, query, body, status, reply)
        if trouble == "hang":
            robot.closing.wait(5)
        elif trouble != "lost reply":
            self._send(status, json.dumps(reply).encode())

    def _send(self, status, data):
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = _answer


@contextmanager
def serving(robot, checked=False):
    """The robot, with its `url`. If `checked`, a breach of the OpenAPI file fails the test."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.robot, server.checked = robot, checked
        robot.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield robot
        finally:
            robot.closing.set()
            server.shutdown()
    assert not robot.breaches, robot.breaches
