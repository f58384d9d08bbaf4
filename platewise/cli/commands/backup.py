"""`platewise backup`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Folder
from platewise.cli.terminal.output import say


def backup(
    folder: Folder,
    out: Annotated[
        Path | None,
        typer.Argument(metavar="[OUT]", help="A new .zip file. [default: dated, in backups/]"),
    ] = None,
) -> None:
    """Save a campaign to one zip file, even while it runs. Unzip that to restore it."""
    from platewise_agent.loop import Campaign

    say(f"Backed up to {Campaign.open(folder).backup(out)}")
