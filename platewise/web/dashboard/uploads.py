"""A file of results: shown as it was read, and saved only as it was shown."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import BaseModel, BeforeValidator, Field

from platewise.views import wells
from platewise.views.palette import Shades
from platewise.views.plate_map import map_for
from platewise.views.svg import Figure
from platewise.views.words import FAILED, Measure, measures_of
from platewise.web.dashboard.jobs import transient
from platewise.web.dashboard.replies import campaign_page, go, page_router
from platewise.web.service.lookups import NamedCampaign
from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted
from platewise_agent.intake import Reading
from platewise_agent.loop import Review
from platewise_agent.loop.comparing import SIGNS
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.store import Action, NewResult
from platewise_agent.tables import Table, read_bytes

ROWS_SHOWN = 1536
PLATES_DRAWN = 8

router = page_router("/campaigns/{name}/uploads")


class UploadForm(BaseModel):
    """How to read a file, as the form of the same page says. Empty is the campaign's usual way."""

    plate: Annotated[int | None, BeforeValidator(lambda text: text or None)] = None
    unit: Literal["", "percent", "fraction"] = ""
    nd: Literal["", "zero", "failed"] = ""
    sheet: str = Field(default="", max_length=200)
    target: str = Field(default="", max_length=2000)
    column: str = Field(default="", max_length=2000)
    ignore: str = Field(default="", max_length=20_000)
    as_run: bool = False
    earlier: bool = False

    def options(self, state: Snapshot) -> dict[str, Any]:
        given = self.model_dump(exclude={"plate", "column", "ignore"})
        given["ignore"] = [part.strip() for part in self.ignore.split(",") if part.strip()]
        if self.column.strip():
            given["columns"] = {self.target or state.spec.leading: self.column.strip()}
        return {name: value for name, value in given.items() if value}


@router.post("")
def upload(
    served: NamedCampaign, file: UploadFile, plate: Annotated[int | None, Form()] = None
) -> Response:
    name = "".join(filter(str.isprintable, PureWindowsPath(file.filename or "").name))[-200:]
    key = transient(served).uploads.put((name or "an upload", file.file.read()))
    return go(served, f"/uploads/{key}" + (f"?plate={plate}" if plate is not None else ""))


@router.get("/{key}")
def preview(
    request: Request, served: NamedCampaign, key: str, choices: Annotated[UploadForm, Query()]
) -> Response:
    return _preview(request, served, key, choices)


@router.post("/{key}")
def save(
    request: Request,
    served: NamedCampaign,
    key: str,
    choices: Annotated[UploadForm, Query()],
    seen: Annotated[str, Form()],
    correct: Annotated[bool, Form()] = False,
) -> Response:
    """`seen` is the fingerprint of what the page showed."""
    table = read_bytes(*_kept(served, key))
    with served.changing() as campaign:
        done = campaign.ingest_reviewed(
            table,
            choices.plate,
            lambda found: not found.conflicts and _fingerprint(found) == seen,
            correct=correct,
            **choices.options(campaign.state()),
        )
    if done is None:
        return _preview(request, served, key, choices, changed=True)
    transient(served).uploads.take(key)
    notice = f"Saved {counted(done.recorded + done.failed + done.corrected, 'result')}"
    path = f"/plates/{done.plates[0]}" if len(done.plates) == 1 else ""
    return go(served, path, " ".join([f"{notice} from {table.source}.", *done.notes]))


def _kept(served: Served, key: str) -> tuple[bytes, str]:
    if (kept := transient(served).uploads.get(key)) is None:
        raise HTTPException(404, "This upload is saved, or no longer kept. Look at the plate.")
    return kept[1], kept[0]


def _preview(
    request: Request, served: Served, key: str, choices: UploadForm, changed: bool = False
) -> Response:
    (data, name), campaign = _kept(served, key), served.campaign
    state, found, problem, correct = campaign.state(), Review(), "", False
    table: Table | None = None
    try:
        table = read_bytes(data, name)
        found = campaign.review(table, choices.plate, **choices.options(state))
        if correct := bool(found.conflicts):
            found = campaign.review(table, choices.plate, correct=True, **choices.options(state))
    except PlatewiseError as error:
        problem = str(error)
    measures = measures_of(state, campaign.lab.simulated)
    read = [(e, result, _words(measures[result.target], result)) for e, result in found.changes]
    values = [result.value for _, result in found.changes]
    values += [reading.value for row in found.new_rows for reading in row]
    return campaign_page(
        "upload",
        request,
        served,
        campaign,
        409 if changed else 200,
        state=state,
        file=name,
        sheets=[sheet.name for sheet in table.sheets] if table else [],
        choices=choices,
        problem=problem,
        changed=changed,
        found=found,
        seen=_fingerprint(found),
        correct=correct,
        by_name=measures,
        # What deserves a look comes first: replacements, then failures and bounds.
        read=sorted(read, key=lambda one: (one[1].action is Action.RECORDED, _plain(one[1]))),
        rows_shown=ROWS_SHOWN,
        total=len(values),
        failed=values.count(None),
        replaced=sum(result.action is Action.CORRECTED for _, result in found.changes),
        words=_words,
        maps=[figure for measure in measures.values() for figure in _maps(state, measure, read)],
    )


def _fingerprint(found: Review) -> str:
    before = [(e.number(result.target), result) for e, result in found.changes]
    return hashlib.sha256(repr((before, found.new_rows)).encode()).hexdigest()


def _plain(result: NewResult) -> bool:
    return result.value is not None and result.outcome not in SIGNS


def _words(measure: Measure, result: NewResult | Reading) -> str:
    """A result or a reading, with every digit that will be stored."""
    if result.value is None:
        return FAILED
    unit = measure.target.unit if measure.target.percent else f" {measure.target.unit}"
    return f"{SIGNS.get(result.outcome, '')}{result.value:.6g}{unit}".strip()


def _maps(
    state: Snapshot, measure: Measure, read: Sequence[tuple[Experiment, NewResult, str]]
) -> list[Figure]:
    """The plates as they would be after saving."""
    new = {
        (e.well.plate, e.well.name): (r, text) for e, r, text in read if r.target == measure.name
    }
    figures = []
    for number in sorted({plate for plate, _ in new if plate is not None})[:PLATES_DRAWN]:
        views = [
            replace(well, value=found[0].value, result=found[1])
            if (found := new.get((number, well.name)))
            else well
            for well in wells.stored(state, number, measure)
        ]
        shades = Shades.of(measure.target, [w.value for w in views if w.value is not None])
        drawing = replace(map_for(state, number, measure), shades=shades)
        figures.append(drawing.draw(number, views, "not saved yet"))
    return figures
