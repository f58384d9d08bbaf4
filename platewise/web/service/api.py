"""The HTTP API, for a robot or a LIMS. Plates are named by number, so any call can be repeated."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from platewise.web.service.lookups import APPROVER, AllCampaigns, NamedCampaign
from platewise.web.service.replies import (
    CampaignReply,
    PlateReply,
    StatusReply,
    campaign_reply,
    download,
    plate_reply,
)
from platewise.web.service.served import Served
from platewise_adapters.worklists import worklist
from platewise_agent.domain.plates import PlateState
from platewise_agent.loop import Ingested
from platewise_agent.loop.status import PlateSummary, summary
from platewise_agent.tables import read_bytes, table_bytes

router = APIRouter(
    prefix="/api/campaigns",
    dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the docs; the guard checks it
    responses={
        401: {"description": "The token is missing or wrong."},
        403: {"description": "The key's owner may not do this."},
        404: {"description": "There is no such campaign or plate."},
        422: {"description": "The request is at fault, as `detail` says. Nothing was stored."},
        503: {"description": "The database or the disk is busy or failing. Try again."},
    },
    generate_unique_id_function=lambda route: route.name,
)

_MEDIA = {
    "json": "application/json",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_FILE = {"schema": {"type": "string", "format": "binary"}}
_TABLE: dict[str, Any] = {"content": dict.fromkeys(_MEDIA.values(), _FILE)}
_ROWS = {"type": "array", "items": {"type": "object"}, "examples": [[{"well": "A1", "yield": 72}]]}
_RESULTS = {"required": True, "content": _TABLE["content"] | {_MEDIA["json"]: {"schema": _ROWS}}}

Format = Annotated[Literal["json", "csv", "xlsx"], Query(description="The table's format.")]


class Decision(BaseModel):
    """`note` says why, and is kept in the campaign's history."""

    model_config = ConfigDict(extra="forbid")

    note: str = Field(default="", max_length=2000, pattern=r"^[^\x00]*$")


class Abort(Decision):
    """`wells` are those that were not finished. By default, all that have no result."""

    wells: list[str] | None = Field(default=None, max_length=1536)


def _existing(served: NamedCampaign, number: Annotated[int, Path(description="From 1.")]) -> int:
    if number not in served.campaign.state().ledger.plates:
        raise HTTPException(404, f"{served.name} has no plate {number}")
    return number


async def _body(request: Request) -> bytes:
    return await request.body()


Number = Annotated[int, Depends(_existing)]


@router.get("")
async def list_campaigns(campaigns: AllCampaigns) -> list[CampaignReply]:
    """Every campaign, and what it is waiting for."""
    return [campaign_reply(served) for served in campaigns.values()]


@router.get("/{name}")
def get_campaign(served: NamedCampaign) -> StatusReply:
    """Its plates, its best conditions, and what happens next."""
    return StatusReply(**vars(campaign_reply(served)), status=served.campaign.status())


@router.get("/{name}/results", response_class=Response, responses={200: _TABLE})
def get_results(served: NamedCampaign, format: Format = "json") -> Response:
    """The current results, a row per well."""
    return Response(table_bytes(served.campaign.results(), f".{format}"), media_type=_MEDIA[format])


@router.get("/{name}/plates")
def list_plates(
    served: NamedCampaign,
    state: Annotated[PlateState | None, Query(description="Only plates in this state.")] = None,
) -> list[PlateSummary]:
    """The plates, oldest first. Those that a lab should run are `submitted`."""
    now = served.campaign.state()
    return [summary(now, p) for p in now.ledger.plates.values() if state in (None, p.state)]


@router.get("/{name}/plates/{number}")
def get_plate(served: NamedCampaign, number: Number) -> PlateReply:
    """Each well's condition, sample name, estimates and results."""
    return _plate(served, number)


@router.get("/{name}/plates/{number}/table", response_class=Response, responses={200: _TABLE})
def get_plate_table(served: NamedCampaign, number: Number, format: Format = "csv") -> Response:
    """The plate as in its file under `plates/`."""
    frame = served.campaign.plate(number).to_frame()
    return Response(table_bytes(frame, f".{format}"), media_type=_MEDIA[format])


@router.get("/{name}/plates/{number}/worklist", response_class=Response)
def get_worklist(
    served: NamedCampaign,
    number: Number,
    format: Annotated[str, Query(description="opentrons, tecan, echo, csv or sheet.")],
) -> Response:
    """What `platewise worklist` writes. One that comes in parts is a zip archive."""
    return download(*worklist(served.campaign, number, format))


@router.post("/{name}/plates/{number}/results", openapi_extra={"requestBody": _RESULTS})
def post_results(
    served: NamedCampaign,
    number: Number,
    request: Request,
    body: Annotated[bytes, Depends(_body)],
    correct: Annotated[bool, Query(description="Let differing values replace others.")] = False,
    replicates: Annotated[bool, Query(description="Average a well's repeat injections.")] = False,
    source: Annotated[
        str,
        Query(max_length=200, pattern=r"^[^\x00-\x1f]+$", description="A name for the history."),
    ] = "the API",
) -> Ingested:
    """Record results for some wells or all. They are stored by the time of the answer.

    The body is any file that `platewise ingest` reads, or JSON rows. JSON is by reaction well and
    in the target's unit, so 0.5 is half a percent, and null is a failed well.
    """
    media = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media.startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, as curl's --data-binary does")
    table = read_bytes(body, source)
    if not table.sheet.report and body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
        table = replace(table, top=0, from_frame=not table.sheet.separator)
    with served.changing() as campaign:
        return campaign.ingest(table, number, correct, replicates=replicates)


@router.post("/{name}/plates/{number}/approve", dependencies=[APPROVER])
def approve_plate(served: NamedCampaign, number: Number) -> PlateReply:
    """Let the plate go to the lab."""
    with served.changing() as campaign:
        campaign.approve(number)
    return _plate(served, number)


@router.post("/{name}/plates/{number}/abort")
def abort_plate(served: NamedCampaign, number: Number, why: Abort | None = None) -> PlateReply:
    """Say that the run was aborted, which fails its unfinished wells."""
    why = why or Abort()
    with served.changing() as campaign:
        campaign.abort(number, why.note, why.wells)
    return _plate(served, number)


@router.post("/{name}/plates/{number}/{decision}")
def decide_plate(
    served: NamedCampaign,
    number: Number,
    decision: Literal["cancel", "close", "accept", "reject"],
    why: Decision | None = None,
) -> PlateReply:
    """Do what the command of the same name does."""
    note = why.note if why else ""
    with served.changing() as campaign:
        getattr(campaign, decision)(number, note)
    return _plate(served, number)


def _plate(served: Served, number: int) -> PlateReply:
    return plate_reply(served.campaign.state(), number, served.campaign.lab.needs_approval)
