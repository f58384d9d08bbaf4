"""The formats by name, and the files that each gives for a plate."""

import io
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

from platewise_adapters.worklists import opentrons, sheet, tables, tecan
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.dosing.equipment import OPENTRONS
from platewise_agent.dosing.liquid_classes import require_honoured
from platewise_agent.dosing.plan import DosingStep, Plan, plan_without_amounts
from platewise_agent.loop import Campaign
from platewise_agent.spec import Spec

FORMATS = ("opentrons", "tecan", "echo", "csv", "sheet")


class File(NamedTuple):
    data: bytes
    name: str


def formats_for(spec: Spec) -> tuple[str, ...]:
    """The formats that suit a campaign's robot."""
    if spec.dosing is None:
        return ("sheet",) * bool(spec.plate.kit)
    robot = spec.dosing.robot
    own = "opentrons" if robot in OPENTRONS else robot
    return (*[own] * (own in FORMATS), *["csv"] * (robot != "none"), "sheet")


def bench_sheet(campaign: Campaign, plate: int) -> File:
    """The page to print for a plate, as self-contained HTML.

    A kit needs no `[dosing]` for that: its sheet then has maps, and no amounts.
    """
    if campaign.spec.plate.kit and campaign.spec.dosing is None:
        campaign.state().wells(plate)
        plan = plan_without_amounts(campaign.spec, campaign.state().plate_today(plate))
    else:
        plan = campaign.plan(plate)
    page = sheet.page(plan, campaign.state().ledger.plate(plate))
    campaign.note_sheet(plate)
    return File(page.encode(), f"plate-{plate:03}-bench-sheet.html")


def worklist(campaign: Campaign, plate: int, format: str) -> File:
    """A plate's worklist as one download: a zip archive if it comes in parts."""
    files = worklist_files(campaign, plate, format)
    if len(files) == 1:
        return files[0]
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(file.name), file.data)
    return File(out.getvalue(), f"plate-{plate:03}-{format}.zip")


def worklist_files(campaign: Campaign, plate: int, format: str) -> list[File]:
    """One file, or one for each stretch between pauses in a format that cannot pause."""
    format = format.casefold()
    if format not in FORMATS:
        raise PlatewiseError(f"there is no format called {format!r}; {nearest(format, FORMATS)}")
    if format == "sheet":
        return [bench_sheet(campaign, plate)]
    plan, stem = campaign.plan(plate), f"plate-{plate:03}"
    if not plan.parts:
        remedy = "set robot in [dosing], or use the format sheet"
        raise PlatewiseError(f"no step of plate {plate} is done by a robot; {remedy}")
    require_honoured(campaign.spec, format, plan)
    campaign.note_sheet(plate)
    if format == "opentrons":
        return [File(opentrons.protocol(plan), f"{stem}.py")]
    suffix = {"tecan": ".gwl", "echo": "-echo.csv", "csv": "-worklist.csv"}[format]
    several = len(plan.parts) > 1
    return [
        File(_part(campaign, plan, steps, format), stem + f"-part{number}" * several + suffix)
        for number, steps in enumerate(plan.parts, start=1)
    ]


def _part(campaign: Campaign, plan: Plan, steps: Sequence[DosingStep], format: str) -> bytes:
    if format == "csv":
        dosing = campaign.spec.dosing
        return tables.site_csv(plan, steps, dosing.csv if dosing else None)
    if any(dose.mass for step in steps for _, dose in step.doses):
        raise PlatewiseError(f"the {format} format has no way to dose a solid; use the format csv")
    return (tecan.gwl if format == "tecan" else tables.pick_list)(plan, steps)
