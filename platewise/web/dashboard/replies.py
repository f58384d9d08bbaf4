"""How the dashboard answers: with pages, also when something is wrong or takes a while."""

import secrets
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from fastapi.routing import APIRoute

from platewise.views import render
from platewise.views.words import measures_of
from platewise.web.dashboard.jobs import Job, transient
from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Campaign

PATIENCE = 0.7
"""The seconds that a request waits for a job, before it answers with the job's progress."""

Note = Annotated[str, Form(max_length=2000, pattern=r"^[^\x00]*$")]


class _PageRoute(APIRoute):
    """The application explains an error in JSON, which is for programs."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except (PlatewiseError, OSError) as error:
                message, status = str(error), 422
            except HTTPException as error:
                message, status = error.detail, error.status_code
            except RequestValidationError as error:
                faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
                message, status = "\n".join(faults), 422
            name = request.path_params.get("name", "")
            back = home(name) if name in request.app.state.campaigns else "/"
            return plain_page("problem", status, message=message, back=back)

        return explained


def page_router(prefix: str = "/campaigns/{name}") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_PageRoute, include_in_schema=False)


def home(name: str) -> str:
    """A campaign's address."""
    return f"/campaigns/{quote(name, safe='')}"


def html(text: str, status: int = 200) -> Response:
    policy = render.policy("tips.js", "dashboard.js")
    policy += "; connect-src 'self'; form-action 'self'; frame-ancestors 'self'"
    return HTMLResponse(text.encode(errors="replace"), status, {"Content-Security-Policy": policy})


def plain_page(name: str, status: int = 200, /, **values: Any) -> Response:
    return html(render.template(f"dashboard/{name}.html", **values), status)


def campaign_page(
    name: str,
    request: Request,
    served: Served,
    campaign: Campaign,
    status: int = 200,
    /,
    **values: Any,
) -> Response:
    """`values` may bring the `state` that the rest of them were made from."""
    state = values.pop("state", None) or campaign.state()
    values |= {
        "served": served,
        "home": home(served.name),
        "notice": transient(served).notices.take(request.query_params.get("notice", "")),
    }
    measures = measures_of(state, campaign.lab.simulated)
    return html(render.page(f"dashboard/{name}.html", state, measures, **values), status)


def go(served: Served, path: str, notice: str = "") -> Response:
    """On to one of a campaign's pages. The notice is kept here, so that no link can forge one."""
    query = f"?notice={transient(served).notices.put(notice)}" if notice else ""
    return RedirectResponse(home(served.name) + path + query, 303)


def unfinished(
    request: Request, served: Served, job: Job, title: str, awaited: bool = False
) -> Response | None:
    """A page that shows a job's progress and asks again, or None once the job has ended.

    If it is `awaited`, the page asks for this very job, whatever happens to the campaign meanwhile.
    """
    if wait([job.future], PATIENCE).done:
        job.id = secrets.token_hex(8)  # a reload now starts from the campaign as it is by then
        return None
    response = plain_page("working", 202, title=title, doing=job.doing, back=home(served.name))
    again = request.url.include_query_params(job=job.id) if awaited else request.url
    response.headers["Refresh"] = f"1; url=?{again.query}"
    return response
