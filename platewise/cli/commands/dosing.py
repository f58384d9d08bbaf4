"""The commands that set a plate up: worklists, the declared deck, and answers for a robot."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Folder, Force, Json, PlateNumber
from platewise.cli.commands.outputs import spare_campaign
from platewise.cli.terminal.output import print_json, say, show, table
from platewise_agent.core.errors import PlatewiseError


class Said(StrEnum):
    READY = "ready"
    DISPENSED = "dispensed"
    SPOILED = "spoiled"


def worklist(
    folder: Folder,
    plate: PlateNumber,
    format: Annotated[
        str, typer.Option(metavar="NAME", help="opentrons, tecan, echo, csv, or sheet to print.")
    ] = "sheet",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: a file in FOLDER/worklists]")
    ] = None,
    force: Force = False,
) -> None:
    """Write a plate's worklist for a robot, or its bench sheet."""
    from platewise_adapters.worklists import worklist_files
    from platewise_agent.loop import Campaign
    from platewise_agent.tables import write_output

    campaign = Campaign.open(folder)
    files = worklist_files(campaign, plate, format)
    if out:
        spare_campaign(campaign, out)
    for number, file in enumerate(files, start=1):
        path = out or folder / "worklists" / file.name
        if out and len(files) > 1:
            path = out.with_stem(f"{out.stem}-part{number}")
        write_output(path, file.data, force)
        if out:
            campaign.note_written(plate, path)
        say(f"Wrote {path}")
    if len(files) > 1:
        say("Between the parts, do the steps by hand that the bench sheet lists.")


def deck(
    folder: Folder,
    draft: Annotated[
        bool, typer.Option("--draft", help="Write deck.csv, with every stock and its recipe.")
    ] = False,
    plates: Annotated[int, typer.Option(metavar="N", min=1, help="Plates to draft for.")] = 1,
    json: Json = False,
) -> None:
    """Show what is left on the declared deck, or draft one."""
    from platewise_agent.dosing.deck_file import DECK_FILE, deck_frame
    from platewise_agent.loop import Campaign
    from platewise_agent.tables import write_table

    campaign = Campaign.open(folder)
    approve = campaign.command("approve", f"--plates {plates}")
    if draft:
        if (file := folder / DECK_FILE).exists():
            raise PlatewiseError(f"{file} already exists, and is kept; edit it, or move it away")
        write_table(campaign.draft_deck(plates), file)
        return say(f"Wrote {file}. Set the deck, correct the file to match, then use {approve}.")
    if (standing := campaign.deck()) is None or standing.void:
        start = campaign.command("deck", "--draft --plates N")
        raise PlatewiseError(f"no deck is declared; list one with {start}, then approve --plates N")
    frame = deck_frame(standing.deck)
    if json:
        left = frame.to_dict("records")
        return print_json(
            {"plates_left": standing.plates_left, "used_by": standing.booked, "left": left}
        )
    show(
        table(
            list(frame.columns),
            frame.to_numpy().tolist(),
            "Left on the deck (stocks in µL, less their excess)",
        )
    )
    say(f"Plates that may still go without approval: {standing.plates_left}")


def answer(
    folder: Folder,
    said: Annotated[
        Said,
        typer.Argument(
            metavar="ANSWER",
            help="ready: the robot may start, or go on from a pause or a stop. dispensed: the"
            " plate is complete. spoiled: fail the wells that are not known to be complete.",
        ),
    ],
    plate: PlateNumber,
) -> None:
    """Say what you found at a robot that has stopped to ask."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    run = campaign.answer(plate, said.value)
    failed = f" {len(run.failed)} wells count as failed." * bool(run.failed)
    cautions = campaign.cautions() if said is Said.READY else ()
    show_done(campaign, " ".join([f"Plate {plate} is taken to be {said}.{failed}", *cautions]))
