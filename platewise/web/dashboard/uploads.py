"""A file of results: shown as it was read, and saved only as it was shown."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from fastapi import Form, HTTPException, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, ValidationError

from platewise.views import wells
from platewise.views.palette import Shades
from platewise.views.plate_map import map_for
from platewise.views.remedies import for_page
from platewise.views.svg import Figure
from platewise.views.words import FAILED, Measure, measures_of
from platewise.web.dashboard.jobs import Upload, transient
from platewise.web.dashboard.replies import (
    CONFIRMED,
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
from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.core.wording import counted
from platewise_agent.intake import Reading
from platewise_agent.loop import Campaign, Review
from platewise_agent.loop.comparing import SIGNS
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec.results import PLACE_COLUMNS
from platewise_agent.store import Action, NewResult
from platewise_agent.tables import Table, read_bytes, read_table

ROWS_SHOWN = 1536
PLATES_DRAWN = 8
HEADINGS_OFFERED = 200
COLUMN = "column."  # before what a column holds

router = page_router("/campaigns/{name}/uploads")


class UploadForm(BaseModel):
    """How to read a file, as the form of the same page says. Empty is the campaign's usual way."""

    plate: Annotated[int | None, BeforeValidator(lambda text: text or None)] = None
    unit: Literal["", "percent", "fraction"] = ""
    nd: Literal["", "zero", "failed"] = ""
    sheet: str = ""
    detector: str = ""
    target: str = ""
    columns: dict[str, str] = {}
    ignore: str = ""
    as_run: bool = False
    earlier: bool = False
    replicates: bool = False
    correct: bool = False
    overrule: bool = False
    to_come: bool = False

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate({**fields, "columns": prefixed(fields, COLUMN)})
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    def options(self) -> dict[str, Any]:
        given = self.model_dump(exclude={"plate"})
        given["ignore"] = [part.strip() for part in self.ignore.split(",") if part.strip()]
        return {name: value for name, value in given.items() if value}


@router.post("")
def upload(
    served: NamedCampaign, file: UploadFile, plate: Annotated[int | None, Form()] = None
) -> Response:
    key = transient(served).uploads.put(Upload.of(file))
    return go(served, f"/uploads/{key}" + (f"?plate={plate}" if plate is not None else ""))


@router.post("/refused")
def refused(
    served: NamedCampaign, file: Line, dismiss: Annotated[bool, Form()] = False
) -> Response:
    """Take up a file that the watched folder has set aside, or stop being told of it."""
    inbox = served.campaign.inbox()
    found = [path for path in (inbox.aside() if inbox else ()) if path.name == file]
    if inbox is None or not found:
        return go(served, "", f"Someone has already dealt with {file}.")
    if dismiss:
        with served.changing():
            inbox.dismiss(file)
        return go(served, "", f"{file} stays in {found[0].parent}, and none of it is saved.")
    if found[0].is_dir():
        return go(served, "", f"{found[0]} is a folder. Mend it and move it back, or upload a zip.")
    key = transient(served).uploads.put(Upload(found[0].read_bytes(), file, aside=True))
    return go(served, f"/uploads/{key}")


@router.post("/undo", dependencies=[CONFIRMED])
def undo(served: NamedCampaign, file: Annotated[int, Form()], note: Note = "") -> Response:
    with served.changing() as campaign:
        undone = campaign.undo(file, note)
    notice = f"Took back {counted(undone.count, 'result')} from {undone.name}."
    return go(served, f"/plates/{undone.plates[0]}" if len(undone.plates) == 1 else "", notice)


@router.get("/{key}")
def preview(request: Request, served: NamedCampaign, key: str) -> Response:
    return _preview(request, served, key, UploadForm.of(request.query_params))


@router.post("/{key}")
def save(request: Request, served: NamedCampaign, key: str, fields: Fields) -> Response:
    """The file is read with the options as sent, and saved if that gives what was `seen`."""
    kept, choices, done = _kept(served, key), UploadForm.of(fields), None

    def agreed(found: Review) -> bool:
        return not found.conflicts and _fingerprint(found) == fields.get("seen")

    with served.changing() as campaign, suppress(InputError):  # the page says what is wrong
        table = read_bytes(kept.data, kept.name)
        done = campaign.ingest_reviewed(table, choices.plate, agreed, **choices.options())
    if done is None:
        return _preview(request, served, key, choices, changed=True)
    transient(served).uploads.take(key)
    if kept.aside and (inbox := campaign.inbox()):
        inbox.dismiss(kept.name)
    notice = f"Saved {counted(done.recorded + done.failed + done.corrected, 'result')}"
    path = f"/plates/{done.plates[0]}" if len(done.plates) == 1 else ""
    notice = " ".join([f"{notice} from {table.source}.", *map(for_page, done.notes)])
    transient(served).saved.put(notice, key)
    return go(served, path, notice)


def _kept(served: Served, key: str) -> Upload:
    if kept := transient(served).uploads.get(key):
        return kept
    if saved := transient(served).saved.get(key):
        raise HTTPException(409, f"This file is saved already. {saved}")
    raise HTTPException(404, "This upload is no longer kept. Choose the file again.")


def _review(campaign: Campaign, table: Table, choices: UploadForm) -> Review:
    """What the file would change. It may replace results, if that is all that it has to offer."""
    found = campaign.review(table, choices.plate, **choices.options())
    if found.conflicts or not (found.changes or found.new_rows):
        again = campaign.review(table, choices.plate, **choices.options() | {"correct": True})
        return again if again.changes else found
    return found


def _headings(table: Table | None, choices: UploadForm, state: Snapshot) -> list[str]:
    """What the file's columns are called."""
    if table is None:
        return []
    expected = [*choices.columns.values(), *PLACE_COLUMNS, *state.spec.targets]
    with suppress(PlatewiseError):
        table = read_table(table, expect=expected, sheet=choices.sheet or None)
    return list(dict.fromkeys(filter(None, table.header)))[:HEADINGS_OFFERED]


def _preview(
    request: Request, served: Served, key: str, choices: UploadForm, changed: bool = False
) -> Response:
    kept, campaign = _kept(served, key), served.campaign
    state, found, problem = campaign.state(), Review(), ""
    table: Table | None = None
    try:
        table = read_bytes(kept.data, kept.name)
        found = _review(campaign, table, choices)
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
        file=kept.name,
        headings=_headings(table, choices, state),
        places=PLACE_COLUMNS,
        detectors=report.detectors if table and (report := table.sheet.report) else [],
        sheets=[sheet.name for sheet in table.sheets] if table else [],
        choices=choices,
        refusal=problem,
        changed=changed,
        found=found,
        seen=_fingerprint(found),
        by_name=measures,
        # What deserves a look comes first: replacements, then failures and bounds.
        read=sorted(read, key=lambda one: (one[1].action is Action.RECORDED, _plain(one[1]))),
        rows_shown=ROWS_SHOWN,
        total=len(values),
        blanks=any(not result.raw for _, result in found.changes),
        failed=values.count(None),
        replaced=sum(result.action is Action.CORRECTED for _, result in found.changes),
        words=_words,
        maps=[figure for measure in measures.values() for figure in _maps(state, measure, read)],
    )


def _fingerprint(found: Review) -> str:
    before = [(e.number(result.target), result) for e, result in found.changes]
    return hashlib.sha256(repr((before, found.new_rows)).encode()).hexdigest()


def _plain(result: NewResult) -> bool:
    return result.value is not None and result.outcome not in SIGNS and not result.doubt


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
