"""`platewise ingest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from platewise.commands import Folder, Json, Note
from platewise.terminal.output import print_json, say

if TYPE_CHECKING:
    from agent.loop import Campaign, Ingested


def ingest(
    folder: Folder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV or Excel table.")],
    plate: Annotated[
        int | None, typer.Option(metavar="N", help="The plate, if the file does not show which.")
    ] = None,
    correct: Annotated[
        bool, typer.Option("--correct", help="Let differing values replace the stored ones.")
    ] = False,
    replicates: Annotated[
        bool,
        typer.Option("--replicates", help="Import earlier experiments even if they look known."),
    ] = False,
    note: Note = "",
    json: Json = False,
) -> None:
    """Record results by well, or, without wells, earlier experiments by condition."""
    from agent.loop import Campaign

    campaign = Campaign.open(folder)
    done = campaign.ingest(file, plate, correct, replicates=replicates, note=note or None)
    if json:
        return print_json(done)
    _show(campaign, done)


def _show(campaign: "Campaign", done: "Ingested") -> None:
    from platewise.terminal.campaign import show_next, show_plate

    state = campaign.state()
    for number in done.plates:
        show_plate(state, number)
    counts = {
        "recorded": done.recorded,
        "failed": done.failed,
        "corrected": done.corrected,
        "unchanged": done.unchanged,
    }
    if done.imported:
        say(f"Earlier experiments imported: {done.imported}.")
    if done.changed:
        say(f"Results: {', '.join(f'{n} {what}' for what, n in counts.items() if n)}.")
    else:
        say("Nothing new, so nothing was changed.")
    for note in done.notes:
        say(note, "yellow")
    show_next(campaign.status())
