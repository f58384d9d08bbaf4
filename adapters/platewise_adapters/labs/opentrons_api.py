"""The few calls that platewise makes to an Opentrons robot's HTTP API."""

import hashlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx

API_VERSION = "3"
PAGE = 500
ANALYSING = "LastAnalysisPending"

Json = dict[str, Any]


class NoAnswerError(Exception):
    """A timeout, a lost connection or a 5xx. The robot may or may not have done what was asked."""


class RefusedError(Exception):
    """A 4xx, or a busy analyzer: the robot did nothing. `kind` is the error's id."""

    def __init__(self, status: int, kind: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.kind = kind


def line(text: object) -> str:
    """What a robot said, fit for a message."""
    return "".join(filter(str.isprintable, " ".join(str(text).split())))[:300]


class Api:
    def __init__(self, url: str, timeout: float, token: str) -> None:
        headers = {"Opentrons-Version": API_VERSION}
        if token and token.isascii() and token.isprintable():
            headers["Authorization"] = f"Bearer {token}"
        # The robot is on the lab's own network, which a proxy from the environment is not.
        self._client = httpx.Client(
            base_url=url,
            headers=headers,
            timeout=timeout,
            trust_env=False,
            verify=url.startswith("https"),  # loading certificates is slow
        )

    def close(self) -> None:
        self._client.close()

    def model(self) -> str:
        return self._call("GET", "/health")["robot_model"]

    def boot(self) -> str:
        """What changes with each restart. It comes from the update server, if that is running."""
        return (self._find("/server/update/health") or {}).get("bootId", "")

    def access_control(self) -> bool:
        found = self._find("/auth/settings/accessControlEnabled")
        return bool(found and found["data"]["accessControlEnabled"])

    def estop(self) -> str:
        """A Flex's only."""
        return self._call("GET", "/robot/control/estopStatus")["data"]["status"]

    def door_open(self) -> bool:
        """Whether an open door would block a run."""
        door = self._call("GET", "/robot/door/status")["data"]
        return door["status"] == "open" and door["doorRequiredClosedForProtocol"]

    def in_maintenance(self) -> bool:
        return self._find("/maintenance_runs/current_run") is not None

    def in_session(self) -> bool:
        """Whether an OT-2 is being calibrated."""
        return bool((self._find("/sessions") or {}).get("data"))

    def pipettes(self, flex: bool) -> dict[str, Json]:
        """What is on each mount. `/instruments` is defined for the Flex only."""
        if not flex:
            return self._call("GET", "/pipettes")
        return {str(one.get("mount")): one for one in self._call("GET", "/instruments")["data"]}

    def cutouts(self) -> dict[str, str]:
        """The fixture at each slot of a Flex."""
        found = self._call("GET", "/deck_configuration")["data"]["cutoutFixtures"]
        return {one["cutoutId"].removeprefix("cutout"): one["cutoutFixtureId"] for one in found}

    def stored_offsets(self) -> list[Json]:
        """Oldest first. There are none before robot software 8.4."""
        return (self._find("/labwareOffsets") or {}).get("data", [])

    def upload(self, name: str, protocol: bytes) -> tuple[str, str]:
        """The ids of the protocol and its analysis. What the robot has is not sent again."""
        key = hashlib.sha256(protocol).hexdigest()
        known = (one for one in self.protocols() if one.get("key") == key)
        if (data := next((one for one in known if one["analysisSummaries"]), None)) is None:
            files = {"files": (name, protocol, "text/x-python")}
            data = self._call("POST", "/protocols", files=files, data={"key": key})["data"]
        return data["id"], data["analysisSummaries"][-1]["id"]

    def protocols(self) -> list[Json]:
        return self._call("GET", "/protocols")["data"]

    def analysis(self, protocol: str, analysis: str) -> Json:
        return self._call("GET", _path("protocols", protocol, "analyses", analysis))["data"]

    def runs(self) -> list[Json]:
        """The runs that the robot still remembers, oldest first."""
        return self._call("GET", "/runs")["data"]

    def create_run(self, protocol: str, offsets: list[Json]) -> str:
        run = {"protocolId": protocol, "labwareOffsets": offsets}
        return self._call("POST", "/runs", json={"data": run})["data"]["id"]

    def run(self, run: str) -> Json:
        return self._call("GET", _path("runs", run))["data"]

    def play(self, run: str) -> None:
        self._call("POST", _path("runs", run, "actions"), json={"data": {"actionType": "play"}})

    def release(self, run: str) -> None:
        self._call("PATCH", _path("runs", run), json={"data": {"current": False}})

    def commands(self, run: str) -> Iterator[Json]:
        cursor = 0
        while True:
            page = self._page(run, cursor, PAGE)
            yield from page["data"]
            cursor += len(page["data"])
            if not page["data"] or cursor >= page["meta"]["totalLength"]:
                return

    def last_command(self, run: str) -> Json | None:
        """The one under way, since a Python protocol queues none ahead."""
        total = self._page(run, 0, 1)["meta"]["totalLength"]
        return self._page(run, total - 1, 1)["data"][0] if total else None

    def _page(self, run: str, cursor: int, length: int) -> Json:
        query = {"cursor": cursor, "pageLength": length}
        return self._call("GET", _path("runs", run, "commands"), params=query)

    def _find(self, path: str) -> Json | None:
        """None if the robot has no such thing, or is too old to know of it."""
        try:
            return self._call("GET", path)
        except RefusedError as error:
            if error.status != 404:
                raise
            return None

    def _call(self, method: str, path: str, **options: Any) -> Json:
        try:
            reply = self._client.request(method, path, **options)
        except httpx.HTTPError as error:  # its text may quote a header, and so the token
            late = isinstance(error, httpx.TimeoutException)
            raise NoAnswerError("did not answer in time" if late else "cannot be reached") from None
        if reply.is_success:
            return reply.json()
        try:
            first = reply.json()["errors"][0]
            kind, detail = first["id"], first["detail"]
        except (ValueError, LookupError, TypeError):
            kind, detail = "", reply.reason_phrase
        if kind != ANALYSING and (not reply.is_client_error or reply.status_code in (408, 429)):
            raise NoAnswerError(f"answered {reply.status_code}")
        raise RefusedError(reply.status_code, kind, line(detail))


def _path(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)
