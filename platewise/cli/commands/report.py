"""`platewise report`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Folder, Force, Json
from platewise.cli.terminal.output import print_json, say


def report(
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default report.html in the folder.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each figure there, as SVG.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write one HTML page that works offline and prints well."""
    from platewise.views.report import Report, destination
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    file = destination(campaign, out, force)
    made = Report(campaign)
    made.write(file, force)
    drawn = made.write_figures(figures, force) if figures else []
    if json:
        return print_json({"report": file, "figures": drawn})
    say(f"The report is {file}")
    if figures:
        say(f"Its {len(drawn)} figures are in {figures}")
