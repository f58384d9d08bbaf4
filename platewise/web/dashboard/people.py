"""The administrator's page: who may sign in, and what they may do."""

from typing import Annotated, Any, Literal

from fastapi import Form, Request, Response

from platewise.web.dashboard.replies import CONFIRMED, Line, page_router, plain_page
from platewise.web.service.lookups import ADMINISTRATOR_ONLY
from platewise.web.service.people import Person, Right

router = page_router("/people")
router.dependencies.append(ADMINISTRATOR_ONLY)

Granted = Annotated[Literal["VIEW", "EDIT", "APPROVE"], Form()]


@router.get("")
def everyone(request: Request) -> Response:
    return _page(request)


@router.post("")
def admit(request: Request, who: Line, right: Granted) -> Response:
    name = " ".join(who.split())
    key = request.app.state.access.people.admit(Person(name, Right[right]))
    return _page(request, admitted=(name, key))


@router.post("/right")
def grant(request: Request, who: Line, right: Granted) -> Response:
    request.app.state.access.people.change(who, Right[right])
    return _page(request, notice=f"What {who} may do is changed, as of now.")


@router.post("/revoke", dependencies=[CONFIRMED])
def revoke(request: Request, who: Line) -> Response:
    request.app.state.access.people.change(who, None)
    return _page(request, notice=f"{who} is signed out, and their key no longer works.")


def _page(request: Request, **values: Any) -> Response:
    return plain_page("people", people=request.app.state.access.people.everyone(), **values)
