"""A plate and its wells: reviewing, deciding, downloading and correcting."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import Form, Request, Response

from adapters import worklists
from agent.errors import PlatewiseError
from agent.intake import sample_list
from agent.loop import audit, decisions, files, robots
from agent.loop.state import State
from agent.loop.status import summary
from agent.loop.wells import find_well
from agent.store import Verdict
from agent.tables import table_bytes
from agent.wording import counted
from platewise.dashboard.replies import Note, campaign_page, go, html, page_router
from platewise.dashboard.waiting import pulse
from platewise.service.lookups import NamedCampaign
from platewise.service.replies import download
from platewise.service.served import Served
from platewise.views import wells
from platewise.views.plate_map import plate_map
from platewise.views.words import measures_of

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
    beat, work = pulse([served]), served.campaign.workspace()
    state = work.read()
    stored, live = state.ledger.find(number), number in state.on_plate
    measures = list(measures_of(state, work.lab.simulated).values())
    link = f"{number}/well?well="
    return campaign_page(
        "plate",
        request,
        served,
        work,
        state=state,
        pulse=beat,
        stored=stored,
        plate=summary(state, stored),
        needs_approval=work.lab.needs_approval,
        question=robots.question(work, number) if stored.open else "",
        formats=worklists.formats_for(state.spec),
        link=link,
        maps=[plate_map(state, number, measure, link=link) for measure in measures if live],
        wells=wells.stored(state, number, measures[0]) if live else [],
        most_reagents=MOST_REAGENTS_DRAWN,
        reagents=_reagents(state, number) if live else [],
    )


def _reagents(state: State, number: int) -> list[tuple[str, str, int]]:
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
    work = served.campaign.workspace()
    state = work.read()
    experiment = find_well(state, number, name.strip())
    measures = measures_of(state, work.lab.simulated).values()
    return campaign_page(
        "well",
        request,
        served,
        work,
        422 if problem else 200,
        state=state,
        number=number,
        experiment=experiment,
        views=[(measure, wells.view(state, experiment, measure)) for measure in measures],
        history=audit.well_log(experiment),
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
        with served.changing() as (work, state):
            if withdraw:
                count = decisions.retract(work, state, [well], number, target, None, note)
                change = f"Withdrew {counted(count, 'result')} of {well}."
            else:
                change = decisions.correct(work, state, well, value, number, target, note)
    except PlatewiseError as error:
        return _well_page(request, served, number, well, str(error))
    return go(served, f"/plates/{number}", change or "That was already its result.")


@router.post("/answer")
def answer(served: NamedCampaign, number: int, said: Annotated[robots.Answer, Form()]) -> Response:
    with served.changing() as (work, state):
        robots.answer(work, state, number, said)
    return go(served, f"/plates/{number}", f"Plate {number} is noted as {said}.")


@router.post("/{decision}")
def decide(
    served: NamedCampaign,
    number: int,
    decision: Literal["approve", "cancel", "close", "accept", "reject"],
    note: Note = "",
) -> Response:
    with served.changing() as (work, state):
        if decision == "approve":
            decisions.approve(work, state, number)
        elif decision in ("accept", "reject"):
            decisions.judge(work, state, number, Verdict(f"{decision}ed"), note)
        else:
            end = decisions.cancel if decision == "cancel" else decisions.close
            end(work, state, number, note)
    return go(served, f"/plates/{number}", f"Plate {number} {_DECIDED[decision]}")
