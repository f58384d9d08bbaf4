"""The list of campaigns, and each one's overview, report and workbook."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from agent.errors import PlatewiseError
from agent.loop import proposing
from agent.loop.ranking import ranked
from agent.loop.status import status
from platewise.dashboard.desk import desk
from platewise.dashboard.replies import (
    campaign_page,
    go,
    home,
    html,
    page_router,
    plain_page,
    unfinished,
)
from platewise.dashboard.waiting import Wait, pulse, waits
from platewise.service.lookups import AllCampaigns, NamedCampaign
from platewise.service.replies import download
from platewise.service.served import Served
from platewise.views.charts import progress_chart
from platewise.views.report import Report
from platewise.views.words import measures_of
from platewise.views.workbook import campaign_workbook

router = page_router("")


@router.get("/")
def every_campaign(campaigns: AllCampaigns) -> Response:
    beat = pulse(campaigns.values())
    return plain_page("campaigns", pulse=beat, rows=list(map(_row, campaigns.values())))


def _row(served: Served) -> dict[str, Any]:
    """One campaign's fault must not hide the others."""
    row: dict[str, Any] = {"name": served.name, "home": home(served.name), "state": None}
    try:
        work = served.campaign.workspace()
        state = work.read()
        return row | {
            "state": state,
            "measure": measures_of(state, work.lab.simulated)[state.spec.leading],
            "best": ranked(state, 1),
            "waits": list(waits(served, work, state)),
        }
    except (PlatewiseError, OSError) as error:
        return row | {"waits": [Wait(str(error), urgent=True)]}


@router.get("/pulse")
def every_pulse(campaigns: AllCampaigns) -> dict[str, str]:
    return pulse(campaigns.values())


@router.get("/campaigns/{name}/pulse")
def one_pulse(served: NamedCampaign) -> dict[str, str]:
    return pulse([served])


@router.get("/campaigns/{name}")
def overview(request: Request, served: NamedCampaign) -> Response:
    beat, work = pulse([served]), served.campaign.workspace()
    state = work.read()
    measure = measures_of(state, work.lab.simulated)[state.spec.leading]
    return campaign_page(
        "overview",
        request,
        served,
        work,
        state=state,
        pulse=beat,
        status=status(work),
        waits=list(waits(served, work, state)),
        chart=progress_chart(state, measure),
    )


@router.post("/campaigns/{name}/next-plate")
def propose(served: NamedCampaign, number: Annotated[int, Form()]) -> Response:
    """The form names the plate, so that a second click, or the scheduler, adds no other."""

    def work() -> int:
        with served.changing() as (workspace, state):
            if state.next_plate == number:
                proposing.propose(workspace, state)
        return number

    desk(served).job("plate", number, work)
    return go(served, "/next-plate")


@router.get("/campaigns/{name}/next-plate")
def proposed(request: Request, served: NamedCampaign) -> Response:
    if (job := desk(served).last("plate")) is None:
        return go(served, "")
    waiting = unfinished(request, served, job, "Choosing the next plate")
    return waiting or go(served, f"/plates/{job.future.result()}")


@router.get("/campaigns/{name}/report")
def report(request: Request, served: NamedCampaign, job: str = "", save: bool = False) -> Response:
    work = served.campaign.workspace()
    state = work.read()
    made = desk(served).job("report", state, lambda: Report(work), job)
    # A campaign that never rests still gets a report, but never one begun before it was asked for.
    wanted = made.basis is state or made.id == job
    if waiting := unfinished(request, served, made, "Making the report", wanted):
        return waiting
    if not wanted:
        return go(served, "/report" + "?save=true" * save)
    found: Report = made.future.result()
    if save:
        return download(found.html().encode(errors="replace"), f"{served.name}-report.html")
    return html(found.html(home(served.name)))


@router.get("/campaigns/{name}/workbook")
def workbook(served: NamedCampaign) -> Response:
    return download(campaign_workbook(served.campaign.state()), f"{served.name}.xlsx")
