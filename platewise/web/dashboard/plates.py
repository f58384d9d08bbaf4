"""A plate and its wells: reviewing, deciding, downloading and correcting."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import Form, Request, Response

from platewise.views import wells
from platewise.views.plate_map import plate_map
from platewise.views.words import measures_of
from platewise.web.dashboard.replies import Note, campaign_page, go, html, page_router
from platewise.web.dashboard.waiting import pulse
from platewise.web.service.lookups import NamedCampaign
from platewise.web.service.replies import download
from platewise.web.service.served import Served
from platewise_adapters import worklists
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted
from platewise_agent.intake import sample_list
from platewise_agent.loop import Reply, files
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import summary
from platewise_agent.loop.wells import find_well
from platewise_agent.tables import table_bytes

MOST_REAGENTS_DRAWN = 60

router = page_router("/campaigns/{name}/plates/{number}")

_DECIDED = {
    "approve": "is approved.",
    "cancel": "is cancelled, and its conditions are free again. If a lab has it, stop it there.",
    "close": "is closed. Conditions without a result are free again.",
    "accept": "is accepted, and its results are learnt from.",
    "reject": "is rejected. Its results are kept, but not learnt from.",
}


@router.get("")
def plate(request: Request, served: NamedCampaign, number: int) -> Response:
    beat, campaign = pulse([served]), served.campaign
    state = campaign.state()
    stored, live = state.ledger.find(number), number in state.on_plate
    measures = list(measures_of(state, campaign.lab.simulated).values())
    link = f"{number}/well?well="
    return campaign_page(
        "plate",
        request,
        served,
        campaign,
        state=state,
        pulse=beat,
        stored=stored,
        plate=summary(state, stored),
        needs_approval=campaign.lab.needs_approval,
        question=campaign.question(number) if stored.open else "",
        formats=worklists.formats_for(state.spec),
        link=link,
        maps=[plate_map(state, number, measure, link=link) for measure in measures if live],
        wells=wells.stored(state, number, measures[0]) if live else [],
        most_reagents=MOST_REAGENTS_DRAWN,
        reagents=_reagents(state, number) if live else [],
    )


def _reagents(state: Snapshot, number: int) -> list[tuple[str, str, int]]:
    """Each substance to fetch from the shelf: its factor, its name and its number of wells."""
    counts = Counter(
        (name, part)
        for name, factor in state.spec.factors.items()
        for experiment in state.on_plate[number]
        for part in factor.parts(experiment.condition[name])
        if factor.substances and factor.adds(part)
    )
    factors, drawn = list(state.spec.factors), counts.most_common(MOST_REAGENTS_DRAWN)
    return sorted(((*key, n) for key, n in drawn), key=lambda one: factors.index(one[0]))


@router.get("/files/{kind}")
def plate_file(served: NamedCampaign, number: int, kind: str) -> Response:
    """`table` or `samples`, or a worklist's format."""
    state = served.campaign.state()
    state.wells(number)
    found = state.ledger.plate(number)
    if kind == "table":
        return download(table_bytes(found.to_frame()), files.plate_file(served.folder, number).name)
    if kind == "samples":
        name = files.samples_file(served.folder, number).name
        return download(table_bytes(sample_list(found)), name)
    if kind == "sheet":  # shown, so that it can be printed at once
        return html(worklists.bench_sheet(served.campaign, number).data.decode())
    return download(*worklists.worklist(served.campaign, number, kind))


@router.get("/well")
def well(request: Request, served: NamedCampaign, number: int, well: str = "") -> Response:
    return _well_page(request, served, number, well)


def _well_page(
    request: Request, served: Served, number: int, name: str, problem: str = ""
) -> Response:
    campaign = served.campaign
    state = campaign.state()
    experiment = find_well(state, number, name.strip())
    measures = measures_of(state, campaign.lab.simulated).values()
    return campaign_page(
        "well",
        request,
        served,
        campaign,
        422 if problem else 200,
        state=state,
        number=number,
        experiment=experiment,
        views=[(measure, wells.view(state, experiment, measure)) for measure in measures],
        history=campaign.log(number, experiment.well.name),
        problem=problem,
    )


@router.post("/well")
def correct(
    request: Request,
    served: NamedCampaign,
    number: int,
    well: str,
    target: Annotated[str, Form()],
    value: Annotated[str, Form(max_length=100)] = "",
    withdraw: Annotated[bool, Form()] = False,
    note: Note = "",
) -> Response:
    try:
        if not (withdraw or value.strip()):
            raise PlatewiseError("Give the new result: a number, a bound such as <5, or failed.")
        with served.changing() as campaign:
            if withdraw:
                count = campaign.retract([well], number, target, None, note)
                change = f"Withdrew {counted(count, 'result')} of {well}."
            else:
                change = campaign.correct(well, value, number, target, note)
    except PlatewiseError as error:
        return _well_page(request, served, number, well, str(error))
    return go(served, f"/plates/{number}", change or "That was already its result.")


@router.post("/answer")
def answer(served: NamedCampaign, number: int, said: Annotated[Reply, Form()]) -> Response:
    with served.changing() as campaign:
        campaign.answer(number, said)
    return go(served, f"/plates/{number}", f"Plate {number} is noted as {said}.")


@router.post("/{decision}")
def decide(
    served: NamedCampaign,
    number: int,
    decision: Literal["approve", "cancel", "close", "accept", "reject"],
    note: Note = "",
) -> Response:
    with served.changing() as campaign:
        if decision == "approve":
            campaign.approve(number)
        else:
            getattr(campaign, decision)(number, note)
    return go(served, f"/plates/{number}", f"Plate {number} {_DECIDED[decision]}")
