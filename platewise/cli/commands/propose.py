"""The commands that decide what is on the next plate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from platewise.cli.commands import AnyPlate, Folder, Json, Note, PlateNumber
from platewise.cli.terminal.output import print_json, say
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import counted

if TYPE_CHECKING:
    from platewise_agent.domain.plates import Plate
    from platewise_agent.loop import Campaign

Wells = Annotated[list[str], typer.Argument(metavar="WELL...", help="Such as B7, or A6:H6.")]


def propose(
    folder: Folder,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show the plate, and store nothing.")
    ] = False,
    table: Annotated[
        Path | None,
        typer.Option("--from", metavar="TABLE", help="Your own plate: well, and each factor."),
    ] = None,
    replace: Annotated[
        int | None, typer.Option(metavar="N", help="Cancel this unrun plate, and take its place.")
    ] = None,
    max_actions: Annotated[
        int | None, typer.Option(metavar="N", help="The most actions by hand, for this plate.")
    ] = None,
    json: Json = False,
) -> None:
    """Choose the next plate, store it, and write it under plates/."""
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    plate = campaign.propose(preview, table=table, replace=replace, max_actions=max_actions)
    _show(campaign, folder, plate, preview, json)


def swap(
    folder: Folder,
    wells: Wells,
    plate: PlateNumber,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="FACTOR=LEVEL", help="[default: the optimizer's next choice]"),
    ] = None,
    json: Json = False,
) -> None:
    """Change some wells of a plate that has not been run. It gets a new number."""
    from platewise_agent.loop import Campaign

    if wrong := [text for text in to or () if "=" not in text]:
        raise PlatewiseError(f"--to {wrong[0]}: write FACTOR=LEVEL, such as base=K3PO4")
    levels = {name.strip(): level for name, level in (text.split("=", 1) for text in to or ())}
    campaign = Campaign.open(folder)
    _show(campaign, folder, campaign.swap(plate, wells, levels), False, json)


def rerun(
    folder: Folder,
    wells: Wells,
    plate: AnyPlate = None,
    times: Annotated[
        int, typer.Option(metavar="N", min=0, help="Wells for each; 0 takes the request back.")
    ] = 1,
    note: Note = "",
) -> None:
    """Put some wells' conditions on the next plate."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    campaign.rerun(wells, plate, times, note)
    state = campaign.state()
    due = counted(sum(repeat.wells for repeat in state.repeats), "well")
    spent = " The budget of plates is spent, so raise it first." * (state.plates_left == 0)
    show_done(campaign, f"Plate {state.next_plate} will repeat {due}.{spent}")


def _show(campaign: "Campaign", folder: Path, plate: "Plate", preview: bool, json: bool) -> None:
    from platewise.cli.terminal.campaign import show_wells
    from platewise_agent.dosing.plan import plan_plate
    from platewise_agent.loop.files import plate_file

    file = None if preview else plate_file(folder, plate.number)
    effort = plan_plate(plate.spec, plate).effort if plate.spec.dosing else None
    if json:
        about = {"plate": plate.number, "id": plate.id, "file": file, "note": plate.note}
        simulated = campaign.state().simulated
        wells = plate.to_frame().to_dict("records")
        about |= {"actions": effort.actions, "minutes": effort.minutes} if effort else {}
        return print_json({**about, "simulated": simulated, "wells": wells})
    if preview:
        show_wells(plate)
        say(f"Plate {plate.number} would have these {len(plate.wells)} wells. Nothing was stored.")
    else:
        say(f"Plate {plate.number} has {len(plate.wells)} wells: {file}")
    if effort:
        say(f"It takes {effort.text}.")
    if plate.note:
        say(plate.note, "yellow")
    if not preview:
        say(f"Next: {campaign.status().next}", "bold")
