"""The web application: routers behind one guard.

A route that touches a campaign is a plain `def`, so that it runs in a thread and blocks no other.
"""

import json
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.requests import ClientDisconnect

import platewise
from platewise.web.dashboard import campaigns as overviews
from platewise.web.dashboard import (
    people,
    plates,
    recommendation,
    redesign,
    uploads,
    wells,
    what_if,
)
from platewise.web.dashboard.setup import drafting
from platewise.web.dashboard.setup import pages as setup
from platewise.web.service import api, pages
from platewise.web.service.access import Access
from platewise.web.service.guards import Guard, refuse
from platewise.web.service.roster import Roster
from platewise.web.service.served import BusyError
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.store.database import StoreError

_PARTS = (
    api,
    overviews,
    people,
    setup,
    drafting,
    wells,
    plates,
    redesign,
    uploads,
    what_if,
    recommendation,
    pages,
)
ROUTERS = (*(part.router for part in _PARTS), redesign.well_router)
_DESCRIPTION = (
    "Fetch plates, approve them and post their results. Send the server's token as"
    " 'Authorization: Bearer TOKEN'. Every call can be repeated safely."
)


def create_app(campaigns: Roster, access: Access, routers: Sequence[APIRouter] = ()) -> FastAPI:
    """The application for some campaigns. `routers` come before the usual ones."""
    app = FastAPI(
        title="platewise",
        version=platewise.__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
    )
    app.state.campaigns = campaigns
    app.state.access = access
    for router in (*routers, *ROUTERS):
        app.include_router(router)
    for error in (PlatewiseError, OSError, ClientDisconnect):
        app.add_exception_handler(error, _explain)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(404, _missing)
    app.add_middleware(Guard, access=access)
    return app


async def _missing(request: Request, error: Any) -> Response:
    return refuse(request, 404, error.detail)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, BusyError | StoreError | OSError):
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "5"})
    return JSONResponse({"detail": str(error)}, 422)


def _invalid(request: Request, error: Exception) -> Response:
    """As FastAPI answers, but escaped: what was sent may be no Unicode."""
    assert isinstance(error, RequestValidationError)
    body = json.dumps({"detail": error.errors()}, default=str)
    return Response(body, status_code=422, media_type="application/json")
