"""The commands that decide about a whole plate."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import AnyPlate, Folder, Note, PlateNumber
from platewise_agent.core.errors import PlatewiseError


def approve(
    folder: Folder,
    plate: AnyPlate = None,
    plates: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="The next N plates, on a declared deck; 0 for none."),
    ] = None,
    deck: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What is on the deck. [default: deck.csv]")
    ] = None,
    reloaded: Annotated[
        bool, typer.Option("--reloaded", help="The deck has been set anew, as its file says.")
    ] = False,
) -> None:
    """Allow a plate to go to a lab that drives hardware."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    if plates is not None and plate is None:
        left = campaign.approve_deck(plates, deck, reloaded)
        empty = len(left.deck.plates)
        said = f"Plates that may go without approval: {left.plates_left}. Empty plates: {empty}."
        return show_done(campaign, " ".join([said, *campaign.cautions()]))
    if plates is not None or deck or reloaded:
        raise PlatewiseError("give either --plate, or --plates with its --deck and --reloaded")
    approved = campaign.approve(plate)
    said = f"Plate {approved.number} is {approved.state}."
    show_done(campaign, " ".join([said, *campaign.cautions()]))


def cancel(folder: Folder, plate: PlateNumber, note: Note = "") -> None:
    """Give up a plate that has no results, and free its conditions."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    campaign.cancel(plate, note)
    sent = campaign.state().ledger.plates[plate].lab and campaign.lab.needs_approval
    caution = " The lab already has it, so stop it there too." if sent else ""
    show_done(campaign, f"Plate {plate} is cancelled, and its conditions are free again.{caution}")


def close(folder: Folder, plate: PlateNumber, note: Note = "") -> None:
    """Stop waiting for the rest of a plate. Late results can still join it."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    campaign.close(plate, note)
    show_done(campaign, f"Plate {plate} is closed. Conditions without a result are free again.")


Wells = Annotated[
    list[str] | None,
    typer.Argument(metavar="[WELL]...", help="Such as B7 or A6:H6. By default, the whole plate."),
]


def accept(folder: Folder, wells: Wells = None, plate: AnyPlate = None, note: Note = "") -> None:
    """Learn from a plate or from wells that were held, doubted or rejected."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    campaign.accept(plate, note, wells or ())
    what = f"Accepted {', '.join(wells)}, whose" if wells else f"Plate {plate} is accepted, and its"
    show_done(campaign, f"{what} results are learnt from.")


def reject(folder: Folder, wells: Wells = None, plate: AnyPlate = None, note: Note = "") -> None:
    """Set the results of a plate or of wells aside, and free their conditions."""
    from platewise.cli.terminal.campaign import show_done
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    campaign.reject(plate, note, wells or ())
    what = f"Rejected {', '.join(wells)}. The" if wells else f"Plate {plate} is rejected. Its"
    show_done(campaign, f"{what} results are kept, but not learnt from.")
