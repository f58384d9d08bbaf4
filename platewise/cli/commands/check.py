"""`platewise check`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Folder, Force, Json
from platewise.cli.commands.outputs import spare_campaign
from platewise.cli.terminal.memory import show_found
from platewise.cli.terminal.output import print_json, say
from platewise.cli.terminal.reactivity import show_screened
from platewise_agent.core.wording import counted


def check(
    folder: Folder,
    reactivity: Annotated[
        bool, typer.Option("--reactivity", help="List substances that may react in a well.")
    ] = False,
    matrix: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Write which substances are compatible.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Report every problem in a campaign at once, and the size of its space."""
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    if matrix:
        spare_campaign(campaign, matrix)
    found = campaign.check(reactivity or matrix is not None)
    if matrix:
        from platewise_agent.reactivity.screening import Compatibility
        from platewise_agent.tables import write_table

        write_table(Compatibility.of(campaign.spec).to_frame(), matrix, force)
    if json:
        return print_json(found)
    about = "" if found.exact else "about "
    say(f"{found.name}: {about}{found.size:,} allowed conditions", "bold")
    for name, count in found.levels.items():
        per = f", one per {found.per[name]}" * (found.per[name] != "well" and count > 1)
        say(f"  {name}: {counted(count, 'level')}{per}")
    lab = f"the {found.lab} lab" + " (simulated)" * found.simulated
    say(f"  {found.plate_size} wells a plate, in {lab}")
    for limit in found.dosing:
        say(f"  dosing: {limit}")
    if found.scope:
        say(f"  looks for {found.scope}")
    show_found(found.memory, found.levels)
    for suggestion in found.suggestions:
        say(suggestion)
    if found.reactivity:
        show_screened(found.reactivity)
    for warning in found.warnings:
        say(f"Warning: {warning}", "yellow")
    say("No problems found.")
