"""What every request passes before any route sees it, so that no route can forget a check."""

from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from platewise.web.dashboard.replies import plain_page
from platewise.web.service.access import Access
from platewise.web.service.people import Person, signed_in
from platewise_agent.core.people import acting_as
from platewise_agent.tables.sheet import MAX_BYTES

SIGN_IN, SIGN_OUT = "/sign-in", "/sign-out"
MAX_BODY_BYTES = 16 << 20
MAX_RESULTS_BYTES = MAX_BYTES + (1 << 20)  # a file of results, and the form around it
MAX_SIGN_IN_BYTES = 4096

# A route may send its own, as a page with an inline script must.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline';"
        " base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under `no-referrer` our own forms would have no Origin
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


def cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies between ports, so two servers on one computer need two names."""
    return f"platewise-{request.url.port or 0}"


class Guard:
    """Refuses foreign hosts, other origins, strangers, a viewer's changes and large bodies."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        limit = MAX_SIGN_IN_BYTES if scope["path"] == SIGN_IN else MAX_BODY_BYTES
        if scope["path"].endswith(("/results", "/uploads", "/new/table")):
            limit = MAX_RESULTS_BYTES
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:  # a chunked body states no length
                raise HTTPException(413, _too_large(limit))
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = HTTPConnection(scope)
        person = self._sender(request) if self._called_by_name(request) else None
        before = signed_in.set(person)
        try:
            with acting_as(person.name if person else ""):
                answer = self._refusal(request, person, limit) or self._app
                await answer(scope, counted, hardened)
        finally:
            signed_in.reset(before)

    def _refusal(
        self, request: HTTPConnection, person: Person | None, limit: int
    ) -> Response | None:
        path, reading = request.scope["path"], _reading(request)
        if not self._called_by_name(request):
            unknown = "unknown host name; start the server with --allow-host NAME"
            return JSONResponse({"detail": unknown}, 421)
        if _from_elsewhere(request, reading):
            return JSONResponse({"detail": "requests from another origin are refused"}, 403)
        if path not in (SIGN_IN, SIGN_OUT):
            if person is None:
                return _ask_to_sign_in(request)
            if not (reading or person.may("edit")):
                return refuse(request, 403, f"{person.name} may only view, so nothing was changed")
        length = request.headers.get("content-length", "")
        if length.isdecimal() and (len(length) > 20 or int(length) > limit):
            return refuse(request, 413, _too_large(limit))
        return None

    def _called_by_name(self, request: HTTPConnection) -> bool:
        """A page that points its own name at this address still sends that name."""
        host = request.headers.get("host", "").lower()
        try:
            parts = urlsplit(f"//{host}")
            plain = parts.netloc == host and parts.username is None and parts.port != 0
        except ValueError:
            return False
        address = (request.scope.get("server") or ("",))[0]
        return plain and parts.hostname in {*self._access.hosts, address}

    def _sender(self, request: HTTPConnection) -> Person | None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._access.people.with_key(key)
        # A browser names the origin of every change, and one that is not ours is refused.
        if _reading(request) or "origin" in request.headers:
            return self._access.people.with_session(request.cookies.get(cookie_name(request), ""))
        return None


def _reading(request: HTTPConnection) -> bool:
    return request.scope["method"] in ("GET", "HEAD")


def _is_browser(request: HTTPConnection) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _from_elsewhere(request: HTTPConnection, reading: bool) -> bool:
    """SameSite is not enough: another port of this computer is the same site."""
    headers = request.headers
    host = headers["host"].lower()
    if "origin" in headers and headers["origin"] not in (f"http://{host}", f"https://{host}"):
        return True
    followed_a_link = reading and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_a_link


def _too_large(limit: int) -> str:
    return f"that is larger than the limit of {limit:,} bytes; send the results in parts"


def _ask_to_sign_in(request: HTTPConnection) -> Response:
    if not _is_browser(request):
        detail = "send the token as `Authorization: Bearer TOKEN`"
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
    if not _reading(request):
        return plain_page("signed-out", 401)
    query = request.scope["query_string"].decode(errors="replace")
    wanted = quote(request.scope["path"]) + f"?{query}" * bool(query)
    return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': wanted})}", 303)


def refuse(request: HTTPConnection, status: int, detail: str) -> Response:
    """A page for a browser, and JSON for a program."""
    # The server discards the rest of the body. Closing instead would cut off this answer.
    if _is_browser(request):
        return plain_page("problem", status, message=detail, back="/")
    return JSONResponse({"detail": detail}, status)
