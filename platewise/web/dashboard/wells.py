"""A well: its condition and history, and correcting its results."""

from typing import Annotated

from fastapi import Form, Request, Response

from platewise.views import peaks, wells
from platewise.views.words import measures_of
from platewise.web.dashboard.replies import (
    Fields,
    Line,
    Note,
    campaign_page,
    go,
    page_router,
    prefixed,
)
from platewise.web.service.lookups import NamedCampaign
from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted
from platewise_agent.loop import Campaign
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.wells import find_well

VALUE = "value."  # before a target's name


def well_page(request: Request, served: Served) -> Response:
    number, campaign = int(request.path_params["number"]), served.campaign
    state = campaign.state()
    experiment = find_well(state, number, request.query_params.get("well", "").strip())
    measures = measures_of(state, campaign.lab.simulated).values()
    return campaign_page(
        "well",
        request,
        served,
        campaign,
        state=state,
        number=number,
        experiment=experiment,
        views=[(measure, wells.view(state, experiment, measure)) for measure in measures],
        injections=peaks.injections(experiment),
        history=campaign.log(number, experiment.well.name),
        seen=_last_result(experiment),
        needs_approval=campaign.lab.needs_approval,
    )


router = page_router("/campaigns/{name}/plates/{number}/well", well_page)


@router.get("")
def show(request: Request, served: NamedCampaign, number: int) -> Response:
    return well_page(request, served)


@router.post("")
def correct(
    served: NamedCampaign,
    number: int,
    well: str,
    fields: Fields,
    seen: Annotated[int, Form()],
    note: Note = "",
) -> Response:
    if not (typed := prefixed(fields, VALUE)):
        raise PlatewiseError("Give the new result: a number, a bound such as <5, or failed.")
    with served.changing() as campaign:
        _check_unchanged(campaign, number, well, seen)
        change = campaign.correct(well, typed, number, note=note)
    return go(served, f"/plates/{number}", change or "That was already its result.")


@router.post("/withdraw")
def withdraw(
    served: NamedCampaign,
    number: int,
    well: str,
    seen: Annotated[int, Form()],
    target: Line = "",
    note: Note = "",
) -> Response:
    with served.changing() as campaign:
        _check_unchanged(campaign, number, well, seen)
        count = campaign.retract([well], number, target or None, None, note)
    return go(served, f"/plates/{number}", f"Withdrew {counted(count, 'result')} of {well}.")


def _last_result(experiment: Experiment) -> int:
    return max((result.id for result in experiment.well.results), default=0)


def _check_unchanged(campaign: Campaign, number: int, well: str, seen: int) -> None:
    if _last_result(find_well(campaign.state(), number, well)) != seen:
        raise PlatewiseError(
            "Someone changed this well after you opened it, so nothing was saved. Check its"
            " history, and try again if your change still applies."
        )
