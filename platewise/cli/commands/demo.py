"""`platewise demo`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.terminal.output import say


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="By default a new one, called platewise-demo."),
    ] = None,
    plates: Annotated[int, typer.Option(min=1, help="How many plates to run.")] = 4,
) -> None:
    """Run a whole campaign on the built-in virtual lab, offline."""
    from platewise.cli.terminal.campaign import run_and_show
    from platewise.views.report import write_report
    from platewise_agent.loop import Campaign
    from platewise_agent.space import Space
    from platewise_campaigns.starting import demo_folder

    folder = demo_folder(folder)
    campaign = Campaign.open(folder)
    size = Space.of(campaign.spec).size
    say(f"Optimizing a simulated amination among {size:,} conditions.", "bold")
    run_and_show(campaign, plates)
    report = write_report(campaign)
    say(f"The campaign is in {folder}. Start your own with `platewise init`.")
    say(f"Open its report in a browser: {report}", "bold")
