"""The condition to take forward."""

from typing import Annotated

from fastapi import Query, Request, Response

from platewise.web.dashboard.jobs import transient
from platewise.web.dashboard.replies import campaign_page, go, page_router, unfinished
from platewise.web.service.lookups import NamedCampaign
from platewise_agent.core.errors import PlatewiseError

router = page_router()


@router.get("/recommendation")
def recommendation(
    request: Request, served: NamedCampaign, without: Annotated[list[str] | None, Query()] = None
) -> Response:
    campaign, without = served.campaign, without or []
    state = campaign.state()
    job = transient(served).job(
        "recommendation", (state, without), lambda: campaign.recommend(without)
    )
    if waiting := unfinished(request, served, job, "Weighing the results"):
        return waiting
    if job.basis != (state, without):
        return go(served, f"/recommendation?{request.url.query}")
    try:
        found, refusal = job.future.result(), ""
    except PlatewiseError as error:
        found, refusal = None, str(error)
    named = found.recommended.wells if found else ()
    wells = [e.well for e in state.experiments if e.place in named and e.well.plate]
    values = {"found": found, "refusal": refusal, "without": without, "wells": wells}
    return campaign_page("recommendation", request, served, campaign, state=state, **values)
