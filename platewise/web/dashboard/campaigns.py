"""The list of campaigns, and each one's overview, report and workbook."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from platewise.views.charts import progress_chart
from platewise.views.report import Report
from platewise.views.words import measures_of
from platewise.views.workbook import campaign_workbook
from platewise.web.dashboard.jobs import transient
from platewise.web.dashboard.replies import (
    campaign_page,
    go,
    home,
    html,
    page_router,
    plain_page,
    unfinished,
)
from platewise.web.dashboard.waiting import Wait, pulse, waits
from platewise.web.service.lookups import AllCampaigns, NamedCampaign
from platewise.web.service.replies import download
from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop.ranking import ranked

router = page_router("")


@router.get("/")
def every_campaign(campaigns: AllCampaigns) -> Response:
    beat = pulse(campaigns.values())
    return plain_page("campaigns", pulse=beat, rows=list(map(_row, campaigns.values())))


def _row(served: Served) -> dict[str, Any]:
    """One campaign's fault must not hide the others."""
    row: dict[str, Any] = {"name": served.name, "home": home(served.name), "state": None}
    try:
        campaign = served.campaign
        state = campaign.state()
        return row | {
            "state": state,
            "measure": measures_of(state, campaign.lab.simulated)[state.spec.leading],
            "best": ranked(state, 1),
            "waits": list(waits(served, campaign, state)),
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
    beat, campaign = pulse([served]), served.campaign
    state = campaign.state()
    measure = measures_of(state, campaign.lab.simulated)[state.spec.leading]
    return campaign_page(
        "overview",
        request,
        served,
        campaign,
        state=state,
        pulse=beat,
        status=campaign.status(),
        waits=list(waits(served, campaign, state)),
        chart=progress_chart(state, measure),
    )


@router.post("/campaigns/{name}/next-plate")
def propose(served: NamedCampaign, number: Annotated[int, Form()]) -> Response:
    """The form names the plate, so that a second click, or the scheduler, adds no other."""

    def work() -> int:
        with served.changing() as campaign:
            return campaign.propose(number=number).number

    transient(served).job("plate", number, work)
    return go(served, "/next-plate")


@router.get("/campaigns/{name}/next-plate")
def proposed(request: Request, served: NamedCampaign) -> Response:
    if (job := transient(served).last("plate")) is None:
        return go(served, "")
    waiting = unfinished(request, served, job, "Choosing the next plate")
    return waiting or go(served, f"/plates/{job.future.result()}")


@router.get("/campaigns/{name}/report")
def report(request: Request, served: NamedCampaign, job: str = "", save: bool = False) -> Response:
    campaign = served.campaign
    state = campaign.state()
    made = transient(served).job("report", state, lambda: Report(campaign), job)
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
