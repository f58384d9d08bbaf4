"""The pages that start a campaign, and that edit one."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request, Response

from platewise.web.dashboard.replies import Fields, go, home, page_router, plain_page
from platewise.web.dashboard.setup import sources
from platewise.web.dashboard.setup.drafting import table_in
from platewise.web.dashboard.setup.form import Setup, picture
from platewise.web.dashboard.setup.past import stored_names
from platewise.web.dashboard.setup.suggesting import with_shortlist
from platewise.web.service.lookups import AllCampaigns, NamedCampaign
from platewise.web.service.roster import Roster
from platewise.web.service.served import Served
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import Campaign
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec.campaign import FILE_NAME
from platewise_campaigns.examples import example_names
from platewise_campaigns.starting import start_example, start_from_table

router = page_router("")


@router.get("/structure")
def structure(text: str) -> dict[str, str]:
    return {"image": picture(text)}


@router.get("/new")
def choose(campaigns: AllCampaigns) -> Response:
    _check_root(campaigns)
    return plain_page("new", examples=example_names(), campaigns=list(campaigns))


@router.get("/new/form")
def blank(request: Request, campaigns: AllCampaigns) -> Response:
    with sources.scratch("new") as folder:
        _start(request, campaigns, folder)
        return plain_page(
            "setup", **Setup(folder, stored_names(_stored(folder))).page(), name="", name_fault=""
        )


@router.post("/new/form")
def create(request: Request, campaigns: AllCampaigns, fields: Fields) -> Response:
    name, fault = fields.get("name", "").strip(), ""
    _check_root(campaigns)
    try:
        sources.check_name(name, campaigns)
    except PlatewiseError as error:
        fault = str(error)
    with sources.scratch("new" if fault else name) as folder:
        _start(request, campaigns, folder)
        setup = Setup(folder, stored_names(_stored(folder)))
        fields, evidence = with_shortlist(fields) if "suggest" in fields else (fields, [])
        fields["earlier"] = "pooled"  # imported rows were run as the form now says
        setup.try_out(fields)
        if setup.trial and "save" in fields and not fault:
            setup.save(fields)
            sources.publish(folder, campaigns)
            return go(campaigns[name], "", f"{name} is started.")
        status = 422 if setup.problems or fault else 200
        return plain_page(
            "setup", status, **setup.page(), name=name, name_fault=fault, evidence=evidence
        )


@router.get("/campaigns/{name}/setup")
def show(served: NamedCampaign) -> Response:
    state = _stored(served.folder)
    return _page(served, state, Setup(served.folder, stored_names(state)), {})


@router.post("/campaigns/{name}/setup")
def change(served: NamedCampaign, fields: Fields) -> Response:
    state = _stored(served.folder)
    setup = Setup(served.folder, stored_names(state))
    redone = [number for number in _unrun(state) if f"redo.{number}" in fields]
    setup.try_out(fields, redone)
    if fields.get("seen") != setup.seen:
        setup.trial, setup.seen = None, ""
        setup.faults = [
            "Someone changed the setup after you opened this form, so it cannot be saved. Open"
            " the setup in another tab, and carry your changes over."
        ]
    elif setup.trial and "save" in fields:
        answered = fields.get("earlier") and fields.get("asked") == setup.asked
        if setup.trial.changes and setup.trial.state.experiments and not answered:
            setup.faults.append("Say what becomes of the earlier results, then save.")
        else:
            with served.turn():
                setup.save(fields, redone)
            return go(served, "", "The setup is saved. It counts from the next plate.")
    return _page(served, state, setup, fields)


def _page(
    served: Served, state: Snapshot | None, setup: Setup, sent: Mapping[str, str]
) -> Response:
    values: dict[str, Any] = {"served": served, "home": home(served.name), "sent": sent}
    values |= {"before": state, "unrun": _unrun(state)}
    return plain_page("setup", 422 if setup.problems else 200, **setup.page(), **values)


def _stored(folder: Path) -> Snapshot | None:
    """The campaign as far as it can be read, though its file may need mending."""
    with suppress(PlatewiseError):
        return Campaign.open_to_read(folder)[0].state()
    return None


def _unrun(state: Snapshot | None) -> list[int]:
    return (
        [plate.number for plate in state.open_plates if state.unrun(plate.number)] if state else []
    )


def _check_root(campaigns: Roster) -> None:
    if not campaigns.roots:
        raise HTTPException(404, "This server was not given a folder for new campaigns.")


def _start(request: Request, campaigns: Roster, folder: Path) -> None:
    """Put in a folder what the address says that the new campaign starts from."""
    asked = request.query_params
    if example := asked.get("example"):
        if example not in example_names():
            raise HTTPException(404, "There is no such example.")
        start_example(folder, example)
    elif "table" in asked:
        start_from_table(folder, *table_in(asked), with_results=True)
    elif original := asked.get("copy"):
        if original not in campaigns:
            raise HTTPException(404, f"There is no campaign {original}.")
        Setup(campaigns[original].folder)  # it names the fault, if the file cannot be read
        sources.start_copy(folder, campaigns[original].folder)
    else:
        (folder / FILE_NAME).write_text(sources.BLANK, encoding="utf-8")
