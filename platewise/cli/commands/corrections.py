"""The commands that change single results."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import AnyPlate, Folder, Note
from platewise_agent.core.wording import counted

Target = Annotated[str | None, typer.Option(metavar="NAME", help="Which of the targets.")]


def correct(
    folder: Folder,
    well: Annotated[str, typer.Argument(metavar="WELL", help="B7, A6:H6 or earlier-12.")],
    value: Annotated[
        str, typer.Argument(metavar="VALUE", help="A number, a bound such as '<5', or failed.")
    ],
    plate: AnyPlate = None,
    target: Target = None,
    note: Note = "",
) -> None:
    """Replace a well's result. The old one stays in the history."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    change = campaign.correct(well, value, plate, target, note)
    show_done(campaign, change or "That is already its result, so nothing was changed.")


# Otherwise a value of -2 would be taken for an option.
vars(correct)["context_settings"] = {"ignore_unknown_options": True}


def retract(
    folder: Folder,
    wells: Annotated[
        list[str] | None, typer.Argument(metavar="[WELL]...", help="B7, A6:H6 or earlier-12.")
    ] = None,
    plate: AnyPlate = None,
    target: Target = None,
    file: Annotated[
        Path | None, typer.Option(metavar="NAME", help="Retract what was read from this file.")
    ] = None,
    note: Note = "",
) -> None:
    """Withdraw results. They stay in the history, and their conditions are free again."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    count = campaign.retract(wells or (), plate, target, file, note)
    show_done(campaign, f"Retracted {counted(count, 'result')}.")


def undo(
    folder: Folder,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Its name. [default: the last one read]")
    ] = None,
    note: Note = "",
) -> None:
    """Take back a file of results. What it replaced returns, and its plate is open again."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    done = campaign.undo(file, note)
    show_done(campaign, f"Took back {counted(done.count, 'result')} from {done.name}.")
