"""A stand-in for eLabFTW on loopback. Every exchange is held to eLabFTW's own OpenAPI file."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.conftest import SHARED

KEY = "3-a-secret-notebook-key"
SPECIFICATION = SHARED / "specs" / "elabftw" / "openapi-v2-5.6.12.yaml"
JSON = "application/json"


class FakeElab:
    """`trouble(method, path)` may answer with a status, or "late": done, but never answered."""

    def __init__(self):
        self.entries, self.exchanges, self.url, self.version = {}, [], "", "5.6"
        self.trouble = lambda method, path: None
        self.lock, self.ending, self._ids = threading.RLock(), threading.Event(), 0

    def section(self, more=""):
        return f'[notebook]\nkind = "elabftw"\nurl = "{self.url}"\n{more}\n'

    def entry(self, marker):
        (found,) = self.titled(marker)
        return found

    def titled(self, marker):
        with self.lock:
            return [entry for entry in self.entries.values() if marker in entry["title"]]

    def attach(self, entry, name, data):
        upload = {"id": self._id(), "real_name": name, "filesize": len(data), "state": 1}
        upload |= {"hash": hashlib.sha256(data).hexdigest(), "hash_algorithm": "sha256"}
        entry["files"].append((upload, data))
        return upload["id"]

    def _id(self):
        with self.lock:
            self._ids += 1
            return self._ids

    def answer(self, method, path, query, headers, sent):
        """A status, and JSON, bytes, or for 201 the new id."""
        if headers.get("Authorization") != KEY:
            return error(401, f"No such key: {headers.get('Authorization')}")
        if method != "GET" and "file" not in sent and headers.get("Content-Type") != JSON:
            return error(400, "Incorrect content-type header.")
        if (method, path) == ("POST", "/experiments"):
            entry = {"id": self._id(), "title": sent.get("title", "Untitled"), "state": 1}
            entry["category"], body = sent.get("category"), ""
            # As postAction in src/Models/AbstractEntity.php, or AbstractConcreteEntity.php in 5.2.
            if "template" in sent:
                entry["category"], body = None, "<p>From the template</p>"
                if self.version == "5.2":
                    entry["title"] = "The template's title"
            self.entries[entry["id"]] = entry | {"body": body, "files": [], "said": []}
            return 201, entry["id"]
        if (method, path) == ("GET", "/experiments"):
            found = [
                public(entry)
                for entry in self.entries.values()
                if str(entry["state"]) in query.get("state", "1").split(",")
                and query.get("q", "") in entry["title"] + entry["body"]
            ]
            return 200, found[: int(query.get("limit", 15))]
        route = re.fullmatch(r"/experiments/(\d+)(?:/(uploads|comments)(?:/(\d+))?)?", path)
        if not route or (entry := self.entries.get(int(route[1]))) is None:
            return error(404, "Nothing to show with this id")
        if method == "PATCH" and entry["state"] != 1:
            return error(422, "Only the Unarchive action is allowed on an archived entity.")
        match method, route[2], route[3]:
            case "GET", None, None:
                return 200, public(entry)
            case "PATCH", None, None:  # the real one also drops comments and ids
                entry.update(sent)
                entry["body"] = re.sub(r'<!--.*?-->| id="[^"]*"', "", entry["body"])
                return 200, public(entry)
            case "GET", "uploads", None:
                states = query.get("state", "1").split(",")
                return 200, [one for one, _ in entry["files"][::-1] if str(one["state"]) in states]
            case "POST", "uploads", None:
                return 201, self.attach(entry, *sent["file"])
            case "GET", "uploads", number if query.get("format") == "binary":
                return 200, next(data for one, data in entry["files"] if one["id"] == int(number))
            case "GET", "comments", None:
                return 200, list(entry["said"])
            case "POST", "comments", None:
                entry["said"].append({"id": self._id(), "comment": sent["comment"]})
                return 201, entry["said"][-1]["id"]
        return error(400, "The fake does not do this.")


def public(entry):
    return {key: entry[key] for key in ("id", "title", "body", "state")}


def error(status, message):
    return status, {"code": str(status), "message": message, "description": ""}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fake, parts = self.server.fake, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        if len(data := self.rfile.read(length)) < length:
            return
        path, query = parts.path.removeprefix("/api/v2"), dict(parse_qsl(parts.query))
        media = self.headers.get("Content-Type", "")
        sent = json.loads(data) if data and "json" in media else _form(media, data)
        if isinstance(trouble := fake.trouble(self.command, path), int):
            return self._reply(path, *error(trouble, "Something went wrong."))
        with fake.lock:
            status, reply = fake.answer(self.command, path, query, self.headers, sent)
            fake.exchanges.append((self.command, path, query, media, sent, status, reply))
        if trouble == "late":
            fake.ending.wait(30)
        else:
            self._reply(path, status, reply)

    do_POST = do_PATCH = do_GET

    def _reply(self, path, status, reply):
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode() * (status != 201)
        with suppress(OSError):
            self.send_response(status)
            if status == 201:  # a real server names its configured host, which may be another
                self.send_header(
                    "Location", f"http://127.0.0.1:{self.server.server_port}/x/{reply}"
                )
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _form(media, data):
    message = message_from_bytes(f"Content-Type: {media}\n\n".encode() + data, policy=policy.HTTP)
    return {
        part.get_param("name", header="content-disposition"): (
            part.get_filename(),
            part.get_payload(decode=True),
        )
        for part in message.iter_parts()
    }


@contextmanager
def running():
    fake = FakeElab()
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.fake, fake.url = fake, f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # a client that was killed
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield fake
        finally:
            fake.ending.set()
            server.shutdown()
    if SPECIFICATION.exists():
        shapes = {(e[0], re.sub(r"\d+", "1", e[1]), e[5], bool(e[6])): e for e in fake.exchanges}
        for exchange in shapes.values() if len(fake.exchanges) > 200 else fake.exchanges:
            check_exchange(*exchange)


@cache
def _specification():
    import yaml

    return yaml.load(
        SPECIFICATION.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    )


def _resolved(node):
    while "$ref" in node:
        *_, kind, name = node["$ref"].split("/")
        node = _specification()["components"][kind][name]
    return node


def _fields(schema):
    schema = _resolved(schema)
    parts = [*schema.get("allOf", ()), *schema.get("anyOf", ())]
    return {*schema.get("properties", ()), *(name for part in parts for name in _fields(part))}


def _conforms(value, schema):
    """Stricter than the schema alone, which would let a misspelt field pass."""
    from jsonschema import Draft4Validator

    Draft4Validator({**schema, "components": _specification()["components"]}).validate(value)
    items = (value, _resolved(schema)["items"]) if isinstance(value, list) else ([value], schema)
    for item in items[0]:
        assert not isinstance(item, dict) or item.keys() <= _fields(items[1]), item


def check_exchange(method, path, query, media, sent, status, reply):
    template = re.sub(r"\d+", "{subid}", re.sub(r"\d+", "{id}", path, count=1))
    if template.count("/") > 2:
        template = template.replace("experiments", "{entity_type}")
    item = _specification()["paths"][template]
    operation = item[method.lower()]
    listed = map(_resolved, [*item.get("parameters", ()), *operation.get("parameters", ())])
    parameters = {one["name"]: one["schema"] for one in listed if one["in"] == "query"}
    for name, text in query.items():
        _conforms(int(text) if parameters[name]["type"] == "integer" else text, parameters[name])
    if sent:
        body = _resolved(operation["requestBody"])["content"][media.partition("; boundary")[0]]
        _conforms({k: "" if k == "file" else v for k, v in sent.items()}, body["schema"])
    response = _resolved(operation["responses"][str(status)])
    if status == 201:
        assert "location" in response["headers"]
    elif isinstance(reply, bytes):
        assert "*/*" in response["content"]
    else:
        _conforms(reply, response["content"][JSON]["schema"])
