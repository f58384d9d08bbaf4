"""`platewise effort`."""

from dataclasses import asdict
from typing import Annotated

import typer

from platewise.cli.commands import Folder, Json
from platewise.cli.terminal.output import print_json, say, show, table


def effort(
    folder: Folder,
    plate: Annotated[
        int | None,
        typer.Option(metavar="N", help="An unrun plate to choose again. [default: next]"),
    ] = None,
    json: Json = False,
) -> None:
    """Compare plates that take more or less work by hand. Nothing is stored."""
    from platewise_agent.dosing.effort import BEST
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    options = campaign.effort(plate)
    if json:
        totals = ({"actions": x.effort.actions, "minutes": x.effort.minutes} for x in options)
        return print_json(
            {"options": [a | asdict(x) for a, x in zip(totals, options, strict=True)]}
        )
    informed = options[0].finds is not None
    header = ["Limit", "Actions", "Minutes", "Stocks", "Wells", "Pairs of levels", "Expected finds"]
    rows = [
        [
            "as set" if x.chosen else x.max_actions,
            *(x.effort.actions, x.effort.minutes, x.effort.stocks, x.wells, x.pairs),
            f"{x.finds or 0:.1f}",
        ][: len(header) - (not informed)]
        for x in options
    ]
    show(table(header[: len(rows[0])], [list(map(str, row)) for row in rows], "Work by hand"))
    if informed:
        say(f"Finds are of the {BEST} best untried conditions, as far as the model can tell.")
    say("A plate that tries more pairs of levels teaches more for the plates after it.")
    rest = f"--replace {plate} " * (plate is not None) + "--max-actions LIMIT"
    say(f"Minutes are rough. To choose one: {campaign.command('propose', rest)}")
