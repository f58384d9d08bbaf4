"""`platewise export`."""

from pathlib import Path
from typing import Annotated

import typer

from agent.errors import PlatewiseError
from platewise.commands import Folder
from platewise.terminal.output import say


def export(
    folder: Folder,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .csv, .tsv, .xlsx or .json file.")],
    details: Annotated[
        bool, typer.Option("--details", help="Add each result's status, raw text and file.")
    ] = False,
) -> None:
    """Write the current results, a row per well."""
    from agent.loop import Campaign
    from agent.tables import write_table

    campaign = Campaign.open(folder)
    if out.exists() and out.resolve().parent == (folder / "plates").resolve():
        raise PlatewiseError(f"{out} is a plate's own file; export under another name")
    frame = campaign.results(details)
    write_table(frame, out)
    say(f"Wrote {len(frame):,} {'simulated ' * campaign.state().simulated}wells to {out}")
