"""The commands that decide about a whole plate."""

from platewise.commands import AnyPlate, Folder, Note, PlateNumber


def approve(folder: Folder, plate: AnyPlate = None) -> None:
    """Allow a plate to go to a lab that drives hardware."""
    from agent.loop import Campaign
    from platewise.terminal.campaign import show_done

    campaign = Campaign.open(folder)
    approved = campaign.approve(plate)
    show_done(campaign, f"Plate {approved.number} is {approved.state}.")


def cancel(folder: Folder, plate: PlateNumber, note: Note = "") -> None:
    """Give up a plate that has no results, and free its conditions."""
    from agent.loop import Campaign
    from platewise.terminal.campaign import show_done

    campaign = Campaign.open(folder)
    campaign.cancel(plate, note)
    sent = campaign.state().ledger.plates[plate].lab and campaign.lab.needs_approval
    caution = " The lab already has it, so stop it there too." if sent else ""
    show_done(campaign, f"Plate {plate} is cancelled, and its conditions are free again.{caution}")


def close(folder: Folder, plate: PlateNumber, note: Note = "") -> None:
    """Stop waiting for the rest of a plate. Late results can still join it."""
    from agent.loop import Campaign
    from platewise.terminal.campaign import show_done

    campaign = Campaign.open(folder)
    campaign.close(plate, note)
    show_done(campaign, f"Plate {plate} is closed. Conditions without a result are free again.")


def accept(folder: Folder, plate: PlateNumber, note: Note = "") -> None:
    """Learn from a plate that was held or rejected."""
    from agent.loop import Campaign
    from platewise.terminal.campaign import show_done

    campaign = Campaign.open(folder)
    campaign.accept(plate, note)
    show_done(campaign, f"Plate {plate} is accepted, and its results are learnt from.")


def reject(folder: Folder, plate: PlateNumber, note: Note = "") -> None:
    """Set a whole plate's results aside, and free its conditions."""
    from agent.loop import Campaign
    from platewise.terminal.campaign import show_done

    campaign = Campaign.open(folder)
    campaign.reject(plate, note)
    show_done(campaign, f"Plate {plate} is rejected. Its results are kept, but not learnt from.")
