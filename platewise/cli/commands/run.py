"""`platewise run`."""

from typing import Annotated

import typer

from platewise.cli.commands import Folder, Json
from platewise.cli.commands.notebook import write_up_around
from platewise.cli.terminal.output import print_json

SECONDS_BETWEEN_LOOKS = 5


def run(
    folder: Folder,
    plates: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Plates to complete, an unfinished one first. [default: the budget, or 1]",
        ),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Stay until the lab answers, instead of returning.")
    ] = False,
    json: Json = False,
) -> None:
    """Run the closed loop with the campaign's lab."""
    from platewise.cli.terminal.campaign import run_and_show
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    pause = SECONDS_BETWEEN_LOOKS if wait else None
    with write_up_around(campaign):
        if not json:
            run_and_show(campaign, plates, pause)
            return
        steps = campaign.run(plates, wait=pause)
    print_json(
        {
            "completed": [step.completed.number for step in steps if step.completed],
            "waiting": steps[-1].waiting,
            "finished": steps[-1].finished,
            "status": campaign.status(),
        }
    )
