"""eLabFTW, through its REST API, version 2."""

import hashlib
import html
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import httpx

from platewise_agent.domain.notebooks import Attachment, NotebookDownError, NotebookError, Page
from platewise_agent.spec.notebook import NotebookSpec

MAX_REPLY_BYTES = 64 << 20
_HTML = 1
_EVERYONE = 3  # the scope of a search, whatever the user's preference is
_ANY_STATE = "1,2,3"  # normal, archived and deleted

_certificates = cache(httpx.create_ssl_context)  # loading them costs more than a whole look


class ElabFtw:
    """An experiment for each plate."""

    def __init__(self, section: NotebookSpec, key: str) -> None:
        self._section = section
        self._key = key
        self._client = httpx.Client(
            base_url=f"{section.url}".removesuffix("/api/v2") + "/api/v2",
            headers={"Authorization": key},
            timeout=section.timeout,
            verify=_certificates(),
        )

    def find(self, marker: str) -> str | None:
        search = {
            "q": marker,
            "scope": _EVERYONE,
            "state": _ANY_STATE,
            "order": "id",
            "sort": "asc",
        }
        found = self._list("/experiments", params=search | {"limit": 100})
        ids = [entry["id"] for entry in found if f"[{marker}]" in (entry.get("title") or "")]
        return str(min(ids)) if ids else None

    def create(self, title: str) -> str:
        """A server may drop the title or category beside a template, so both are set afterwards."""
        template = self._section.model_dump(include={"template"}, exclude_none=True)
        fields = {"title": title, "content_type": _HTML, **template}
        headers, _ = self._call("POST", "/experiments", json=fields)
        # Only the id is taken, because the host in it is the one that the server thinks it has.
        if (found := re.search(r"/(\d+)/?$", headers.get("location", ""))) is None:
            raise NotebookDownError(f"{self._section.url} did not name the new entry", unsure=True)
        if template:
            with suppress(NotebookError):  # the id must not be lost, and `write` does this again
                self._call("PATCH", f"/experiments/{found[1]}", json=self._labels(title))
        return found[1]

    def write(self, entry: str, page: Page) -> None:
        path = f"/experiments/{entry}"
        body = self._json(path, dict).get("body") or ""
        # After the first time, the title and category are the chemist's to change.
        labels = {} if f" of the record of {page.marker}." in body else self._labels(page.title)
        self._call("PATCH", path, json={**labels, "body": _with_page(body, page)})
        there = self._list(f"{path}/uploads", params={"state": _ANY_STATE})
        hashes = {upload.get("hash") for upload in there}
        for name, data in page.files.items():
            if hashlib.sha256(data).hexdigest() not in hashes:
                self._call("POST", f"{path}/uploads", files={"file": (name, data)})

    def attachments(self, entry: str) -> Sequence[Attachment]:
        uploads = sorted(self._list(f"/experiments/{entry}/uploads"), key=lambda one: one["id"])
        return [Attachment(str(one["id"]), one.get("real_name") or "") for one in uploads]

    def download(self, entry: str, attachment: Attachment, most_bytes: int) -> bytes:
        path = f"/experiments/{entry}/uploads/{attachment.id}"
        return self._call("GET", path, most_bytes, params={"format": "binary"})[1]

    def comment(self, entry: str, text: str) -> None:
        path = f"/experiments/{entry}/comments"
        said = (html.unescape(one.get("comment") or "").split() for one in self._list(path))
        if text.split() not in said:
            self._call("POST", path, json={"comment": text})

    def close(self) -> None:
        self._client.close()

    def _labels(self, title: str) -> dict[str, Any]:
        return {"title": title, **self._section.model_dump(include={"category"}, exclude_none=True)}

    def _list(self, path: str, **request: Any) -> list[dict[str, Any]]:
        found = self._json(path, list, **request)
        if not all(isinstance(one, dict) and isinstance(one.get("id"), int) for one in found):
            raise self._stranger()
        return found

    def _json(self, path: str, kind: type, **request: Any) -> Any:
        try:
            found = json.loads(self._call("GET", path, **request)[1])
        except ValueError:
            raise self._stranger() from None
        if not isinstance(found, kind):
            raise self._stranger()
        return found

    def _stranger(self) -> NotebookDownError:
        return NotebookDownError(f"{self._section.url} does not answer as eLabFTW; check the url")

    def _call(
        self, method: str, path: str, most: int = MAX_REPLY_BYTES, **request: Any
    ) -> tuple[httpx.Headers, bytes]:
        url, data = self._section.url, bytearray()
        try:
            with self._client.stream(method, path, **request) as reply:
                for chunk in reply.iter_bytes():
                    data += chunk
                    if len(data) >= most:
                        break
        except httpx.HTTPError as error:
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            cause = self._tidy(str(error)) or type(error).__name__
            raise NotebookDownError(f"{url} cannot be reached ({cause})", not unsent) from None
        if reply.is_success:
            return reply.headers, bytes(data)
        answer = f"{url} answered {reply.status_code}{self._complaint(data)}"
        if reply.is_server_error or reply.status_code in (408, 429):
            raise NotebookDownError(answer, unsure=reply.is_server_error)
        if reply.status_code == 401:
            raise NotebookDownError(f"{answer}; check the key in {self._section.key_variable}")
        if reply.is_redirect or (reply.status_code == 404 and path == "/experiments"):
            raise NotebookDownError(f"{answer}; check the url")
        remedy = "check that the key may write, and that the entry is not locked or deleted"
        raise NotebookError(f"{answer}; {remedy}")

    def _complaint(self, data: bytearray) -> str:
        try:
            error = json.loads(data)
            words = f"{error['message']} {error.get('description') or ''}"
        except (ValueError, TypeError, KeyError):
            return ""
        return f" ({self._tidy(words)})"

    def _tidy(self, text: str) -> str:
        return " ".join(text.replace(self._key, "[the key]").split())[:300]


def _with_page(body: str, page: Page) -> str:
    """The server strips comments and ids from a body, so visible lines fence our part of it."""
    start, end = f"Start of the record of {page.marker}.", f"End of the record of {page.marker}."
    warning = "platewise rewrites it, so put your own notes above or below."
    ours = f"<p>{start} {warning}</p>\n{page.html}\n<p>{end}</p>"
    # Searched from the end: if a fence was deleted, what lay beside it is no longer ours.
    first = body.rfind(start)
    last = body.find(end, first) if first >= 0 else -1
    if last < 0:
        return f"{body}\n{ours}".lstrip()
    before = re.sub(r"<p(\s[^<>]*)?>\s*$", "", body[:first])
    return before + ours + body[last + len(end) :].removeprefix("</p>")
