"""A plate: reviewing it, downloading its files, and deciding about it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import Form, Request, Response

from platewise.views import peaks, wells
from platewise.views.contents_map import contents_map
from platewise.views.plate_map import map_for, plate_map
from platewise.views.svg import Figure
from platewise.views.wells import WellView
from platewise.views.words import Measure, measures_of
from platewise.web.dashboard.replies import (
    CONFIRMED,
    Note,
    Wells,
    campaign_page,
    go,
    home,
    html,
    page_router,
)
from platewise.web.dashboard.waiting import pulse
from platewise.web.service.lookups import APPROVER, NamedCampaign
from platewise.web.service.replies import download
from platewise.web.service.served import Served
from platewise_adapters import worklists
from platewise_agent.analysis.unknowns import recurring_unknowns
from platewise_agent.core.wording import listed
from platewise_agent.intake import sample_list
from platewise_agent.loop import Reply, files
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import summary
from platewise_agent.tables.write import csv_bytes

MOST_REAGENTS_DRAWN = 60
_FACTOR, _PREDICTED, _PEAKS = "by.", "predicted", "peaks"


def plate_page(request: Request, served: Served) -> Response:
    number, glance, campaign = int(request.path_params["number"]), served.read(), served.campaign
    state = campaign.state()
    stored, live = state.ledger.find(number), number in state.on_plate
    measures = list(measures_of(state, campaign.lab.simulated).values())
    link = f"{home(served.name)}/plates/{number}/well?well="
    views = wells.stored(state, number, measures[0]) if live else []
    colourings = _colourings(state, number, measures[0], views)
    colour = request.query_params.get("colour", "")
    colour = colour if colour in colourings else next(iter(colourings), "")
    return campaign_page(
        "plate",
        request,
        served,
        campaign,
        state=state,
        pulse=pulse({served: glance}),
        stored=stored,
        plate=summary(state, stored),
        needs=[need for need in glance.needs if need.plate == number],
        files=[file for file in campaign.files() if number in file.plates],
        doubts=campaign.doubts(number),
        needs_approval=campaign.lab.needs_approval,
        replies=campaign.replies(number),
        cautions=campaign.cautions() if stored.open else (),
        robot_news=campaign.robot_news(number) if stored.open else "",
        formats=worklists.formats_for(state.spec),
        link=link,
        colourings=colourings,
        colour=colour,
        maps=_maps(state, number, measures, colour, link) if live else [],
        wells=views,
        unknowns=recurring_unknowns(state) if colour == _PEAKS else [],
        most_reagents=MOST_REAGENTS_DRAWN,
        reagents=_reagents(state, number) if live else [],
    )


router = page_router("/campaigns/{name}/plates/{number}", plate_page)


@router.get("")
def plate(request: Request, served: NamedCampaign, number: int) -> Response:
    return plate_page(request, served)


def _colourings(
    state: Snapshot, number: int, measure: Measure, views: Sequence[WellView]
) -> dict[str, str]:
    """What the plate can be coloured by, each with its label. The first is the usual one."""
    factors = state.spec.factors
    # A factor that is the same in every well shows least.
    order = sorted(factors, key=lambda name: len({v.condition[name] for v in views}) < 2)
    contents = {_FACTOR + name: name for name in order}
    predicted = {_PREDICTED: f"predicted {measure.label}"} if any(v.estimate for v in views) else {}
    if any(experiment.results for experiment in state.on_plate.get(number, ())):
        pies = {_PEAKS: "peaks"} if peaks.has_peaks(state, number) else {}
        return {"results": "results"} | pies | predicted | contents
    return contents | predicted


def _maps(
    state: Snapshot, number: int, measures: Sequence[Measure], colour: str, link: str
) -> list[Figure]:
    if colour.startswith(_FACTOR):
        return [contents_map(state, number, measures[0], colour.removeprefix(_FACTOR), link)]
    if colour == _PEAKS:
        return [peaks.pies(state, number, measures[0], link)]
    if colour == _PREDICTED:
        return [
            map_for(state, number, measure, link).draw(number, _unmeasured(state, number, measure))
            for measure in measures
        ]
    return [plate_map(state, number, measure, link=link) for measure in measures]


def _unmeasured(state: Snapshot, number: int, measure: Measure) -> list[WellView]:
    views = wells.stored(state, number, measure)
    return [replace(view, result="", value=None, remarks=(), suspect=False) for view in views]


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
    found = state.plate_today(number)
    if kind == "table":
        return download(csv_bytes(found.columns()), files.plate_file(served.folder, number).name)
    if kind == "samples":
        name = files.samples_file(served.folder, number).name
        return download(csv_bytes(sample_list(found)), name)
    if kind == "sheet":  # shown, so that it can be printed at once
        return html(worklists.bench_sheet(served.campaign, number).data.decode())
    return download(*worklists.worklist(served.campaign, number, kind))


@router.post("/approve", dependencies=[APPROVER, CONFIRMED])
def approve(served: NamedCampaign, number: int) -> Response:
    with served.changing() as campaign:
        campaign.approve(number)
    return go(served, f"/plates/{number}", f"Plate {number} is approved.")


@router.post("/answer", dependencies=[APPROVER])
def answer(served: NamedCampaign, number: int, said: Annotated[Reply, Form()]) -> Response:
    with served.changing() as campaign:
        campaign.answer(number, said)
    return go(served, f"/plates/{number}", f"Plate {number} is noted as {said}.")


@router.post("/cancel", dependencies=[CONFIRMED])
def cancel(served: NamedCampaign, number: int, note: Note = "") -> Response:
    with served.changing() as campaign:
        campaign.cancel(number, note)
    free = "its conditions are free again. If a lab has it, stop it there."
    return go(served, f"/plates/{number}", f"Plate {number} is cancelled, and {free}")


@router.post("/close", dependencies=[CONFIRMED])
def close(served: NamedCampaign, number: int, note: Note = "") -> Response:
    with served.changing() as campaign:
        campaign.close(number, note)
    free = "Conditions without a result are free again."
    return go(served, f"/plates/{number}", f"Plate {number} is closed. {free}")


@router.post("/accept")
def accept(served: NamedCampaign, number: int, note: Note = "", wells: Wells = "") -> Response:
    with served.changing() as campaign:
        campaign.accept(number, note, wells.split())
    return go(served, f"/plates/{number}", f"{_results(number, wells)} are learnt from.")


@router.post("/reject")
def reject(served: NamedCampaign, number: int, note: Note = "", wells: Wells = "") -> Response:
    with served.changing() as campaign:
        campaign.reject(number, note, wells.split())
    notice = f"{_results(number, wells)} are kept, but not learnt from."
    return go(served, f"/plates/{number}", notice)


def _results(number: int, wells: str) -> str:
    return f"The results of {listed(wells.split()) or f'plate {number}'}"
