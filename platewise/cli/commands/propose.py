"""`platewise propose`."""

from typing import Annotated

import typer

from platewise.cli.commands import Folder, Json
from platewise.cli.terminal.output import print_json, say


def propose(
    folder: Folder,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show the plate, and store nothing.")
    ] = False,
    json: Json = False,
) -> None:
    """Choose the next plate, store it, and write it under plates/."""
    from platewise.cli.terminal.campaign import show_wells
    from platewise_agent.loop import Campaign
    from platewise_agent.loop.files import plate_file

    campaign = Campaign.open(folder)
    plate = campaign.propose(preview)
    file = None if preview else plate_file(folder, plate.number)
    if json:
        about = {"plate": plate.number, "id": plate.id, "file": file, "note": plate.note}
        simulated = campaign.state().simulated
        wells = plate.to_frame().to_dict("records")
        return print_json({**about, "simulated": simulated, "wells": wells})
    if preview:
        show_wells(plate)
        say(f"Plate {plate.number} would have these {len(plate.wells)} wells. Nothing was stored.")
    else:
        say(f"Plate {plate.number} has {len(plate.wells)} wells: {file}")
    if plate.note:
        say(plate.note, "yellow")
    if not preview:
        say(f"Next: {campaign.status().next}", "bold")
