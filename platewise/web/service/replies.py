"""What the API answers with."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from fastapi import Response

from platewise.web.service.served import Served
from platewise_agent.core.conditions import Level
from platewise_agent.domain.plates import Estimate, PlateState, Role
from platewise_agent.intake import sample_name
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.status import PlateSummary, Status, summary


@dataclass(frozen=True)
class CampaignReply:
    """`state` and `detail` are what the scheduler found when it last looked, at `checked`.

    `working` lists long tasks under way. `notebook` says why the notebook is behind, if it is.
    """

    name: str
    state: str
    detail: str
    checked: datetime | None
    working: list[str]
    notebook: str


@dataclass(frozen=True)
class StatusReply(CampaignReply):
    """A campaign, with what `platewise status --json` prints."""

    status: Status


@dataclass(frozen=True)
class ResultReply:
    """`value` is null for a failed well, and a bound if `outcome` is below or above."""

    value: float | None
    outcome: str


@dataclass(frozen=True)
class WellReply:
    """`estimates` and `results` are by target. A target without a result yet is left out."""

    well: str
    sample: str
    condition: dict[str, Level]
    role: Role
    reason: str
    estimates: dict[str, Estimate]
    results: dict[str, ResultReply]


@dataclass(frozen=True)
class PlateReply:
    """`may_run` is false while the plate awaits approval, and once it is over or has results."""

    number: int
    id: str
    state: PlateState
    may_run: bool
    summary: PlateSummary
    wells: list[WellReply]


def campaign_reply(served: Served) -> CampaignReply:
    now = served.activity
    return CampaignReply(
        served.name, now.state, now.detail, now.at, list(served.working), served.notebook
    )


def plate_reply(state: Snapshot, number: int, needs_approval: bool) -> PlateReply:
    plate, stored = state.plate_today(number), state.ledger.plates[number]
    results = {
        experiment.well.name: {
            target: ResultReply(past[-1].value, past[-1].outcome)
            for target, past in experiment.results.items()
        }
        for experiment in state.on_plate.get(number, ())
    }
    wells = [
        WellReply(
            well.name,
            sample_name(plate, well.name),
            dict(well.condition),
            well.role,
            well.reason,
            dict(well.estimates),
            results.get(well.name, {}),
        )
        for well in plate.wells
    ]
    unapproved = needs_approval and plate.state is PlateState.PROPOSED
    may_run = stored.open and not unapproved and not any(results.values())
    return PlateReply(number, plate.id, plate.state, may_run, summary(state, stored), wells)


def download(data: bytes, name: str) -> Response:
    """A file for the client to save."""
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(data, 200, {"Content-Disposition": disposition}, "application/octet-stream")
