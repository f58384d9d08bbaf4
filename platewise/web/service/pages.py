"""The server's own pages: signing in and out, and the API's reference."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, PackageLoader

from platewise.web.service.access import SESSION_SECONDS
from platewise.web.service.guards import SIGN_IN, cookie_name

router = APIRouter(include_in_schema=False)

_templates = Environment(loader=PackageLoader("platewise.web.service"), autoescape=True)
_OUR_PATH = re.compile(r"/(?!/)[^\\\x00-\x1f]*")


@router.get(SIGN_IN)
async def sign_in_form(next: str = "/") -> Response:
    return _page("sign-in.html", next=next)


@router.post(SIGN_IN)
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    """The token comes in a form's body, because URLs end up in logs and in histories."""
    access = request.app.state.access
    if not access.is_token(token):
        return _page("sign-in.html", 401, next=next, wrong=True)
    response = RedirectResponse(next if _OUR_PATH.fullmatch(next) else "/", 303)
    response.set_cookie(
        cookie_name(request),
        access.new_session(),
        max_age=SESSION_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    response = RedirectResponse(SIGN_IN, 303)
    response.delete_cookie(cookie_name(request))
    return response


@router.get("/docs")
def docs(request: Request) -> Response:
    """Rendered here, because FastAPI's own page loads its scripts from another host."""
    return _page("docs.html", api=request.app.openapi())


def _page(name: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(_templates.get_template(name).render(values), status)
