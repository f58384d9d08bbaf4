"""A spreadsheet of old results, with each column's role to confirm."""

from fastapi import HTTPException, Request, Response, UploadFile
from fastapi.responses import RedirectResponse
from starlette.datastructures import QueryParams

from platewise.web.dashboard.jobs import UPLOADS_KEPT, Shelf, Upload
from platewise.web.dashboard.replies import page_router, plain_page, prefixed
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.questions import Answer
from platewise_agent.intake.drafting import Hints, Outline, outline
from platewise_agent.tables import Table, read_bytes

_CHOICES = {"goal": ("max", "min"), "unit": ("percent", "fraction"), "nd": ("zero", "failed")}
_NAMING = ("target", "factor", "ignore", "sheet")

router = page_router("/new/table")
_tables: Shelf[Upload] = Shelf(UPLOADS_KEPT)


@router.post("")
def upload(file: UploadFile) -> Response:
    return RedirectResponse(f"/new/table?table={_tables.put(Upload.of(file))}", 303)


@router.get("")
def roles(request: Request) -> Response:
    """The address holds every choice so far, and goes on to the form once nothing is in doubt."""
    asked = request.query_params
    table, hints = table_in(asked)
    try:
        found = outline(table, hints)
    except PlatewiseError as error:
        found = Outline((), faults=(str(error),))
    if "confirmed" in asked and not (found.questions or found.faults):
        return RedirectResponse(f"/new/form?{asked}", 303)
    values = {"asked": asked, "answers": _answers(asked), "roles": prefixed(asked, "role.")}
    return plain_page("roles", file=table.source, found=found, **values)


def table_in(asked: QueryParams) -> tuple[Table, Hints]:
    """The uploaded table that an address names, and what it says of it."""
    if (kept := _tables.get(asked.get("table", ""))) is None:
        raise HTTPException(404, "This upload is no longer kept. Choose the file again.")
    said = [answer.partition("=")[::2] for answer in _answers(asked)]
    said += [(role, heading) for heading, role in prefixed(asked, "role.").items()]
    hints = Hints()
    for option, value in said:
        if option in _NAMING or value in _CHOICES.get(option, ()):
            hints = hints.answered(Answer("", option, value))
    return read_bytes(kept.data, kept.name), hints


def _answers(asked: QueryParams) -> list[str]:
    return list(prefixed(asked, "answer.").values())
