"""How the dashboard answers: with pages, also when something is wrong or takes a while."""

import secrets
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import wait
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from platewise.views import render
from platewise.views.words import measures_of
from platewise.web.dashboard.jobs import Job, transient
from platewise.web.service.people import signed_in
from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Campaign

PATIENCE = 0.7
"""The seconds that a request waits for a job, before it answers with the job's progress."""
MAX_FIELDS = 5000

Note = Annotated[str, Form(max_length=2000, pattern=r"^[^\x00]*$")]
Line = Annotated[str, Form(max_length=2000)]
Wells = Annotated[str, Form(max_length=20_000)]
Redraw = Callable[[Request, Served], Response]


async def _fields(request: Request) -> dict[str, str]:
    form = await request.form(max_fields=MAX_FIELDS)
    return {name: text for name, text in form.items() if isinstance(text, str)}


Fields = Annotated[dict[str, str], Depends(_fields)]
"""All the text of a form, where the names of its fields depend on the campaign."""


def prefixed(fields: Mapping[str, str], prefix: str) -> dict[str, str]:
    """The filled fields whose names start so, by the rest of their names."""
    ours = (name for name in fields if name.startswith(prefix) and fields[name].strip())
    return {name.removeprefix(prefix): fields[name] for name in ours}


async def _confirmed(sure: Annotated[bool, Form()] = False) -> None:
    if not sure:
        raise PlatewiseError("This cannot be undone, so tick the box beside the button first.")


CONFIRMED = Depends(_confirmed)
"""For the `dependencies` of what cannot be undone."""


def page_router(prefix: str = "/campaigns/{name}", redraw: Redraw | None = None) -> APIRouter:
    """Routes that explain an error in a page, where the application would use JSON.

    A form that is refused comes back through `redraw`, with the reason and all that was typed.
    """

    class PageRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def explained(request: Request) -> Response:
                try:
                    return await handle(request)
                except (PlatewiseError, OSError) as error:
                    return await _refusal(request, str(error), 422, redraw)
                except HTTPException as error:
                    return await _refusal(request, error.detail, error.status_code, None)
                except RequestValidationError as error:
                    faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
                    return await _refusal(request, "\n".join(faults), 422, redraw)

            return explained

    return APIRouter(prefix=prefix, route_class=PageRoute, include_in_schema=False)


async def _refusal(request: Request, message: str, status: int, redraw: Redraw | None) -> Response:
    served = request.app.state.campaigns.get(request.path_params.get("name"))
    if redraw and served and request.method == "POST":
        request.state.problem, request.state.typed = message, await request.form()
        with suppress(PlatewiseError, OSError, ValueError):  # that page may have the same fault
            return await run_in_threadpool(redraw, request, served)
    faulty = served is None or (await run_in_threadpool(served.read)).fault
    here = home(served.name) if served else ""
    mend = here if faulty and not request.url.path.endswith("/setup") else ""
    return plain_page("problem", status, message=message, back="/" if faulty else here, mend=mend)


def home(name: str) -> str:
    """A campaign's address."""
    return f"/campaigns/{quote(name, safe='')}"


def html(text: str, status: int = 200) -> Response:
    policy = render.policy("tips.js", "dashboard.js")
    policy += "; connect-src 'self'; form-action 'self'; frame-ancestors 'self'"
    return HTMLResponse(text.encode(errors="replace"), status, {"Content-Security-Policy": policy})


def _shared() -> dict[str, Any]:
    return {"person": signed_in.get(), "problem": "", "retyped": FormData()}


def plain_page(name: str, status: int = 200, /, **values: Any) -> Response:
    return html(render.template(f"dashboard/{name}.html", **_shared() | values), status)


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
    values = _shared() | values
    values |= {
        "served": served,
        "home": home(served.name),
        "notice": transient(served).notices.get(request.query_params.get("notice", "")),
    }
    if problem := getattr(request.state, "problem", ""):
        values.pop("pulse", None)  # to reload would send the form again
        values, status = values | {"problem": problem, "retyped": request.state.typed}, 422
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
