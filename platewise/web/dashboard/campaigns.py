"""The list of campaigns, and each one's overview, history, report and workbook."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from platewise.views.charts import progress_chart
from platewise.views.report import Report
from platewise.views.words import measures_of
from platewise.views.workbook import campaign_workbook
from platewise.web.dashboard.jobs import transient
from platewise.web.dashboard.replies import (
    CONFIRMED,
    campaign_page,
    go,
    home,
    html,
    page_router,
    plain_page,
    unfinished,
)
from platewise.web.dashboard.waiting import needs, pulse, waits
from platewise.web.service.lookups import APPROVER, AllCampaigns, NamedCampaign
from platewise.web.service.replies import download
from platewise.web.service.served import Glance, Served
from platewise_agent.core.wording import counted

HISTORY_SHOWN = 1000


def overview_page(request: Request, served: Served) -> Response:
    glance, campaign = served.read(), served.campaign
    state = campaign.state()
    measure = measures_of(state, campaign.lab.simulated)[state.spec.leading]
    # Needs and doubts have notes of their own, with buttons.
    status, overruling = campaign.status(), campaign.command("accept").rstrip("`")
    told = {*(need.text for need in glance.needs), *(doubt.text for doubt in status.doubts)}
    return campaign_page(
        "overview",
        request,
        served,
        campaign,
        state=state,
        pulse=pulse({served: glance}),
        status=status,
        notes=[x for x in status.notes if x not in told and overruling not in x],
        needs=needs(served, glance),
        waits=list(waits(served, glance)),
        files=[file for file in campaign.files() if not file.plates],
        deck=campaign.deck(),
        chart=progress_chart(state, measure),
    )


router = page_router("", overview_page)


@router.get("/")
def every_campaign(campaigns: AllCampaigns) -> Response:
    """The list of campaigns. Those that need a person come first."""
    glances = {served: served.glance() for served in campaigns.served()}
    rows = sorted(map(_row, glances, glances.values()), key=lambda row: not row["needs"])
    return plain_page("campaigns", pulse=pulse(glances), rows=rows, roots=campaigns.roots)


def _row(served: Served, glance: Glance) -> dict[str, Any]:
    state = glance.state
    return {
        "name": served.name,
        "home": home(served.name),
        "state": state,
        "measure": state and measures_of(state, state.lab_simulated)[state.spec.leading],
        "best": glance.best,
        "needs": needs(served, glance),
        "waits": list(waits(served, glance)),
    }


@router.get("/pulse")
def every_pulse(campaigns: AllCampaigns) -> dict[str, str]:
    return pulse({served: served.glance() for served in campaigns.served()})


@router.get("/campaigns/{name}/pulse")
def one_pulse(served: NamedCampaign) -> dict[str, str]:
    return pulse({served: served.read()})


@router.get("/campaigns/{name}")
def overview(request: Request, served: NamedCampaign) -> Response:
    return overview_page(request, served)


@router.get("/campaigns/{name}/history")
def history(request: Request, served: NamedCampaign) -> Response:
    entries = served.campaign.log()
    latest = entries[: -HISTORY_SHOWN - 1 : -1]
    return campaign_page(
        "history", request, served, served.campaign, entries=latest, total=len(entries)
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


@router.post("/campaigns/{name}/deck", dependencies=[APPROVER, CONFIRMED])
def deck(
    served: NamedCampaign,
    plates: Annotated[int, Form(ge=0)],
    reloaded: Annotated[bool, Form()] = False,
) -> Response:
    """Let more plates go on a deck that was declared before."""
    with served.changing() as campaign:
        left = campaign.approve_deck(plates, reloaded=reloaded).plates_left
    return go(served, "", f"{counted(left, 'more plate')} may go to the robot unasked.")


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
    book = campaign_workbook(served.campaign.state(), units=True)
    return download(book, f"{served.name}.xlsx")
