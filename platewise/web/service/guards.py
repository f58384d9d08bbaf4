"""What every request passes before any route sees it, so that no route can forget a check."""

from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from platewise.web.service.access import Access

SIGN_IN = "/sign-in"
MAX_BODY_BYTES = 16 << 20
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
    """Refuses foreign hosts, other origins, missing tokens and large bodies, in that order."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        limit = MAX_SIGN_IN_BYTES if scope["path"] == SIGN_IN else MAX_BODY_BYTES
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

        answer = self._refusal(HTTPConnection(scope), limit) or self._app
        await answer(scope, counted, hardened)

    def _refusal(self, request: HTTPConnection, limit: int) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        reading = request.scope["method"] in ("GET", "HEAD")
        if not self._called_by_name(request):
            return _refuse(421, "unknown host name; start the server with --allow-host NAME")
        if _from_elsewhere(request, reading):
            return _refuse(403, "requests from another origin are refused")
        if path != SIGN_IN and not self._signed_in(request, reading):
            if reading and "text/html" in headers.get("accept", ""):
                return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': path})}", 303)
            return _refuse(401, "send the token as `Authorization: Bearer TOKEN`")
        length = headers.get("content-length", "")
        if length.isdecimal() and (len(length) > 20 or int(length) > limit):
            return _refuse(413, _too_large(limit))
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

    def _signed_in(self, request: HTTPConnection, reading: bool) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._access.is_token(token)
        # A browser names the origin of every change, and by now that is known to be ours.
        vouched = reading or "origin" in request.headers
        return vouched and self._access.is_session(request.cookies.get(cookie_name(request), ""))


def _from_elsewhere(request: HTTPConnection, reading: bool) -> bool:
    """SameSite is not enough: another port of this computer is the same site."""
    headers = request.headers
    host = headers["host"].lower()
    if "origin" in headers and headers["origin"] not in (f"http://{host}", f"https://{host}"):
        return True
    followed_a_link = reading and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_a_link


def _too_large(limit: int) -> str:
    return f"the request is larger than {limit:,} bytes; send the results in parts"


def _refuse(status: int, detail: str) -> Response:
    # The server discards the rest of the body. Closing instead would cut off this answer.
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail}, status, headers)
