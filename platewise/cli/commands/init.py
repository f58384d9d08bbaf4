"""`platewise init`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Folder
from platewise.cli.commands.table_options import (
    Factors,
    Goal,
    Ignore,
    NotDetected,
    Sheet,
    Target,
    Unit,
)
from platewise.cli.terminal.output import say
from platewise_agent.core.errors import PlatewiseError
from platewise_campaigns.examples import STARTER, example_names

_EXAMPLES = f"One of {', '.join(example_names())}; or replay- and a dataset's name."


def init(
    folder: Folder,
    example: Annotated[str | None, typer.Option(metavar="NAME", help=_EXAMPLES)] = None,
    from_table: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Draft it from a sheet of old results.")
    ] = None,
    target: Target = None,
    goal: Goal = None,
    factors: Factors = None,
    ignore: Ignore = None,
    unit: Unit = None,
    nd: NotDetected = None,
    sheet: Sheet = None,
    with_results: Annotated[
        bool, typer.Option("--import/--no-import", help="Store the table's results too.")
    ] = True,
) -> None:
    """Start a campaign, from an example or from a table of old results."""
    from platewise_campaigns.starting import start_example, start_from_table

    if from_table is None:
        if any((target, goal, factors, ignore, unit, nd, sheet, not with_results)):
            raise PlatewiseError("those options describe a table; give it with --from-table")
        start_example(folder, example or STARTER)
    elif example is not None:
        raise PlatewiseError("--example and --from-table each start a campaign; give one")
    else:
        from platewise_agent.intake.drafting import Hints

        hints = Hints(target, goal, factors or (), ignore or (), unit, nd, sheet)
        for note in start_from_table(folder, from_table, hints, with_results):
            say(note)
    say(f"Started {folder / 'campaign.toml'}.", "bold")
    if example == "virtual" or (example or "").startswith("replay-"):
        say("Its lab is simulated. Next: `platewise run` on that folder.")
    else:
        say("Next: edit it, then `platewise check` and `platewise propose` on that folder.")
