"""The server's own pages: signing in and out, and the API's reference."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, PackageLoader

from platewise.web.dashboard.replies import plain_page
from platewise.web.service.guards import SIGN_IN, SIGN_OUT, cookie_name
from platewise.web.service.people import SESSION_SECONDS

router = APIRouter(include_in_schema=False)

_templates = Environment(loader=PackageLoader("platewise.web.service"), autoescape=True)
_OUR_PATH = re.compile(r"/(?!/)[^\\\x00-\x1f]*")


@router.get(SIGN_IN)
async def sign_in_form(next: str = "/") -> Response:
    return plain_page("sign-in", next=next, wrong=False)


@router.post(SIGN_IN)
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    """The token comes in a form's body, because URLs end up in logs and in histories."""
    if (cookie := request.app.state.access.people.sign_in(token)) is None:
        return plain_page("sign-in", 401, next=next, wrong=True)
    response = RedirectResponse(next if _OUR_PATH.fullmatch(next) else "/", 303)
    response.set_cookie(
        cookie_name(request),
        cookie,
        max_age=SESSION_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return response


@router.post(SIGN_OUT)
def sign_out(request: Request) -> Response:
    request.app.state.access.people.sign_out(request.cookies.get(cookie_name(request), ""))
    response = RedirectResponse(SIGN_IN, 303)
    response.delete_cookie(cookie_name(request))
    return response


@router.get("/docs")
def docs(request: Request) -> Response:
    """Rendered here, because FastAPI's own page loads its scripts from another host."""
    return HTMLResponse(_templates.get_template("docs.html").render(api=request.app.openapi()))
