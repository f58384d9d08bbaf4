"""`platewise peaks`."""

from typing import Annotated

import typer

from platewise.cli.commands import Folder, Json
from platewise.cli.terminal.output import print_json, say, show, table


def peaks(
    folder: Folder,
    wells: Annotated[
        list[str] | None, typer.Argument(metavar="[WELL]...", help="Wells whose peaks to list.")
    ] = None,
    plate: Annotated[int | None, typer.Option(metavar="N", help="The plate of the wells.")] = None,
    json: Json = False,
) -> None:
    """List the unknown peaks that recur, or the peaks behind a plate's or some wells' results."""
    from platewise_agent.analysis.unknowns import recurring_unknowns
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    if wells or plate is not None:
        frame = campaign.peaks(wells or (), plate)
        if json:
            return print_json(frame.to_dict("records"))
        shown = frame[["well", "injection", "time", "area", "area_percent", "mz", "compound", "by"]]
        header = ["well", "injection", "min", "area", "area %", "m/z", "taken for", "by"]
        rows = shown.round({"area_percent": 1, "mz": 1}).astype(object).where(shown.notna(), "")
        return show(table(header, rows.to_numpy())) if len(frame) else say("No peaks.")
    unknowns = recurring_unknowns(campaign.state())
    if json:
        return print_json(unknowns)
    for one in unknowns:
        say(one.text)
    if not unknowns:
        say("No unknown peak recurs.")
