"""The web application: routers behind one guard.

A route that touches a campaign is a plain `def`, so that it runs in a thread and blocks no other.
"""

from collections.abc import Mapping, Sequence

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from starlette.requests import ClientDisconnect

import platewise
from platewise.web.dashboard import campaigns as overviews
from platewise.web.dashboard import plates, uploads, what_if
from platewise.web.service import api, pages
from platewise.web.service.access import Access
from platewise.web.service.guards import Guard
from platewise.web.service.served import BusyError, Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.store.database import StoreError

_ROUTED = (api, overviews, plates, uploads, what_if, pages)
_DESCRIPTION = (
    "Fetch plates, approve them and post their results. Send the server's token as"
    " 'Authorization: Bearer TOKEN'. Every call can be repeated safely."
)


def create_app(
    campaigns: Mapping[str, Served], access: Access, routers: Sequence[APIRouter] = ()
) -> FastAPI:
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
    for router in (*routers, *(module.router for module in _ROUTED)):
        app.include_router(router)
    for error in (PlatewiseError, OSError, ClientDisconnect):
        app.add_exception_handler(error, _explain)
    app.add_middleware(Guard, access=access)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, BusyError | StoreError | OSError):
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "5"})
    return JSONResponse({"detail": str(error)}, 422)
