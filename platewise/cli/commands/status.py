"""`platewise status` and `platewise history`."""

from typing import Annotated

import typer

from platewise.cli.commands import AnyPlate, Folder, Json
from platewise.cli.terminal.output import print_json, say


def status(
    folder: Folder,
    plate: Annotated[
        int | None, typer.Option(metavar="N", help="Also show this plate as a heat map.")
    ] = None,
    best: Annotated[int, typer.Option(metavar="N", min=0, help="Conditions to list.")] = 5,
    advice: Annotated[
        bool, typer.Option("--advice", help="Judge whether more plates will pay, with a model.")
    ] = False,
    json: Json = False,
) -> None:
    """Show the plates, the best conditions and what happens next."""
    from platewise.cli.terminal.campaign import show_plate, show_status
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    if advice:
        campaign.outlook()
    found = campaign.status(best)
    if json:
        return print_json(found)
    if plate is not None:
        show_plate(campaign.state(), plate)
    show_status(found)


def history(
    folder: Folder,
    well: Annotated[
        str | None, typer.Argument(metavar="[WELL]", help="Show every result of this well.")
    ] = None,
    plate: AnyPlate = None,
    json: Json = False,
) -> None:
    """Show what has happened to the campaign, a plate or a well."""
    from platewise_agent.loop import Campaign

    entries = Campaign.open(folder).log(plate, well)
    if json:
        return print_json(entries)
    for entry in entries:
        where = f"plate {entry.plate} " * (entry.plate is not None) + (entry.well or "")
        source = entry.source
        if entry.sha256:
            source = f"cell {entry.raw!r} of {entry.source}, SHA-256 {entry.sha256[:12]}"
        about = "; ".join(filter(None, (entry.detail, source, entry.note)))
        who = f" ({entry.person})" * bool(entry.person)
        when = f"{entry.at.astimezone():%Y-%m-%d %H:%M}"
        say(f"{when}  {where:<13} {entry.action:<10} {about}{who}".rstrip())
    if not entries:
        say("Nothing has happened yet.")
