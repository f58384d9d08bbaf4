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
    from platewise_agent.loop.archive import back_up

    done = back_up(folder, out)
    say(f"Backed up to {done.file}, and checked by restoring it.")
    for note in done.notes:
        say(note, "yellow")
