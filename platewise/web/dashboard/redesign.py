"""The chemist's own say: swaps, fewer actions, their own plate, repeats and robustness."""

from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from platewise.web.dashboard.jobs import Upload, transient
from platewise.web.dashboard.plates import plate_page
from platewise.web.dashboard.replies import (
    CONFIRMED,
    Fields,
    Note,
    Wells,
    campaign_page,
    go,
    page_router,
    prefixed,
    unfinished,
)
from platewise.web.dashboard.wells import well_page
from platewise.web.service.lookups import NamedCampaign
from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted, listed
from platewise_agent.domain.plates import Plate
from platewise_agent.dosing.effort import BEST
from platewise_agent.tables import read_bytes

LEVEL, VARY = "level.", "vary."  # before a factor's name

router = page_router("/campaigns/{name}/plates/{number}", plate_page)
well_router = page_router("/campaigns/{name}/plates/{number}/well", well_page)


@router.post("/redo", dependencies=[CONFIRMED])
def redo(
    served: NamedCampaign, number: int, max_actions: Annotated[int | None, Form()] = None
) -> Response:
    with served.changing() as campaign:
        return _replaced(served, number, campaign.redo(number, max_actions))


@router.get("/effort")
def effort(request: Request, served: NamedCampaign, number: int) -> Response:
    campaign = served.campaign
    basis = campaign.state(), number
    job = transient(served).job("effort", basis, lambda: campaign.effort(number))
    if waiting := unfinished(request, served, job, "Comparing plates"):
        return waiting
    if job.basis != basis:
        return go(served, f"/plates/{number}/effort")
    values = {"number": number, "options": job.future.result(), "best": BEST}
    return campaign_page("effort", request, served, campaign, **values)


@router.post("/own", dependencies=[CONFIRMED])
def own(served: NamedCampaign, number: int, file: UploadFile) -> Response:
    data, name, _ = Upload.of(file)
    with served.changing() as campaign:
        plate = campaign.propose(table=read_bytes(data, name), replace=number)
    return _replaced(served, number, plate)


@well_router.post("/swap", dependencies=[CONFIRMED])
def swap(served: NamedCampaign, number: int, well: str, fields: Fields) -> Response:
    with served.changing() as campaign:
        return _replaced(served, number, campaign.swap(number, well, prefixed(fields, LEVEL)))


@well_router.post("/robustness")
def robustness(served: NamedCampaign, number: int, well: str, fields: Fields) -> Response:
    if not (vary := prefixed(fields, VARY)):
        raise PlatewiseError("Say how far to vary at least one setting.")
    with served.changing() as campaign:
        plates = [plate.number for plate in campaign.robustness(well, number, vary)]
    notice = f"The test is on {'plates' if plates[1:] else 'plate'} {listed(plates)}."
    return go(served, f"/plates/{plates[0]}", f"{notice} Its findings will be in the report.")


@router.post("/rerun")
def rerun(
    served: NamedCampaign,
    number: int,
    wells: Wells = "",
    times: Annotated[int, Form()] = 1,
    note: Note = "",
) -> Response:
    with served.changing() as campaign:
        count = campaign.rerun(wells.replace(",", " ").split(), number, times, note)
        waiting = [plate.number for plate in campaign.state().open_plates if plate.number > number]
    notice = f"{counted(count, 'well')} will be run {counted(times, 'more time')}"
    if waiting:
        notice += f", after plate {waiting[-1]}, which is already chosen. Choose it again to have"
        notice += " them on it"
    return go(served, f"/plates/{number}", f"{notice}.")


def _replaced(served: Served, number: int, plate: Plate) -> Response:
    notice = f"Plate {plate.number} replaces plate {number}. Discard any sheet of plate {number}."
    return go(served, f"/plates/{plate.number}", notice)
