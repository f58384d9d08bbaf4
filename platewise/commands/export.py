"""`platewise export`."""

import hashlib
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
    if out.is_file():
        read = {source.sha256 for source in campaign.state().ledger.sources}
        if hashlib.sha256(out.read_bytes()).hexdigest() in read:
            raise PlatewiseError(f"{out} is a file that results came from; choose another name")
        if out.resolve().parent == (folder / "plates").resolve():
            raise PlatewiseError(f"{out} is among the plates' own files; choose another name")
    frame = campaign.results(details)
    write_table(frame, out)
    say(f"Wrote {len(frame):,} {'simulated ' * campaign.state().simulated}wells to {out}")
