"""The fake robot's HTTP. Given the OpenAPI file, it checks every request and reply against that."""

import json
import re
import threading
from contextlib import contextmanager
from email.parser import BytesParser
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.fake_opentrons.robot import Refusal

OPENAPI = Path(__file__).parents[3] / "shared/specs/opentrons/openapi-2024-10.json"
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
    ("GET", "/deck_configuration"): "deck_configuration",
    ("GET", "/robot/control/estopStatus"): "estop_status",
    ("GET", "/robot/door/status"): "door_status",
    ("GET", "/maintenance_runs/current_run"): "maintenance_run",
}
# Not checked: the OpenAPI file is older than these, or they are another server's on the same port.
UNCHECKED = {
    ("GET", "/labwareOffsets"): "stored_offsets",
    ("GET", "/auth/settings/accessControlEnabled"): "access_control_enabled",
    ("GET", "/server/update/health"): "update_health",
    ("GET", "/sessions"): "calibration_sessions",  # cut short, since they are only counted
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
            for (method, template), name in (ROUTES | UNCHECKED).items()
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
        # The file leaves out the 403s of the emergency stop.
        if self.server.checked and _openapi() and name in ROUTES.values() and status != 403:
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
