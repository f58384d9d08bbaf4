"""The few calls that platewise makes to an Opentrons robot's HTTP API."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx

API_VERSION = "3"
PAGE = 500

Json = dict[str, Any]


class NoAnswerError(Exception):
    """A timeout, a lost connection or a 5xx. The robot may or may not have done what was asked."""


class RefusedError(Exception):
    """A 4xx: the robot did nothing. `kind` is the error's id, such as `RunAlreadyActive`."""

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

    def pipettes(self, flex: bool) -> dict[str, str | None]:
        """The name of the pipette on each mount. `/instruments` is defined for the Flex only."""
        if not flex:
            return {mount: one.get("name") for mount, one in self._call("GET", "/pipettes").items()}
        found = self._call("GET", "/instruments")["data"]
        return {one.get("mount"): one.get("instrumentName") for one in found}

    def upload(self, name: str, protocol: bytes, key: str) -> tuple[str, str]:
        """The ids of the protocol and its analysis. The same bytes give the same protocol."""
        files = {"files": (name, protocol, "text/x-python")}
        data = self._call("POST", "/protocols", files=files, data={"key": key})["data"]
        return data["id"], data["analysisSummaries"][-1]["id"]

    def protocols_for(self, plate: str) -> set[str]:
        """Every protocol that doses the plate with this id, however it reached the robot."""
        found = self._call("GET", "/protocols")["data"]
        return {one["id"] for one in found if one["metadata"].get("plateId") == plate}

    def analysis(self, protocol: str, analysis: str) -> Json:
        return self._call("GET", _path("protocols", protocol, "analyses", analysis))["data"]

    def runs(self) -> list[Json]:
        """Those that the robot still remembers, oldest first."""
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
            query = {"cursor": cursor, "pageLength": PAGE}
            page = self._call("GET", _path("runs", run, "commands"), params=query)
            yield from page["data"]
            cursor += len(page["data"])
            if not page["data"] or cursor >= page["meta"]["totalLength"]:
                return

    def _call(self, method: str, path: str, **options: Any) -> Json:
        try:
            reply = self._client.request(method, path, **options)
        except httpx.HTTPError as error:  # its text may quote a header, and so the token
            late = isinstance(error, httpx.TimeoutException)
            raise NoAnswerError("did not answer in time" if late else "cannot be reached") from None
        if reply.is_success:
            return reply.json()
        if not reply.is_client_error or reply.status_code in (408, 429):
            raise NoAnswerError(f"answered {reply.status_code}")
        try:
            first = reply.json()["errors"][0]
            kind, detail = first["id"], first["detail"]
        except (ValueError, LookupError, TypeError):
            kind, detail = "", reply.reason_phrase
        raise RefusedError(reply.status_code, kind, line(detail))


def _path(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)
