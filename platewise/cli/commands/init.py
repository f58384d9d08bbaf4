"""`platewise init`."""

from collections.abc import Sequence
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
    substrate: Annotated[
        list[str] | None,
        typer.Option(metavar="SMILES", help="Suggest reagents to couple it. Repeatable."),
    ] = None,
    product: Annotated[str | None, typer.Option(metavar="SMILES", help="What they make.")] = None,
    kind: Annotated[
        str | None,
        typer.Option(help="suzuki or buchwald-hartwig. By default, as the structures say."),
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
    """Start a campaign, from an example, a reaction or a table of old results."""
    from platewise_campaigns.starting import start_example, start_from_table

    reaction = bool(substrate or product or kind)
    if reaction + (example is not None) + (from_table is not None) > 1:
        raise PlatewiseError(
            "--example, --from-table and a reaction each start a campaign; give one"
        )
    if from_table is None:
        if any((target, goal, factors, ignore, unit, nd, sheet, not with_results)):
            raise PlatewiseError("those options describe a table; give it with --from-table")
        if reaction:
            _start_for_reaction(folder, kind, substrate or (), product)
        else:
            start_example(folder, example or STARTER)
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


def _start_for_reaction(
    folder: Path, kind: str | None, substrates: Sequence[str], product: str | None
) -> None:
    from platewise_campaigns.starting import start_for_reaction
    from platewise_campaigns.suggesting import reaction_of

    found = start_for_reaction(folder, reaction_of(kind, substrates, product))
    for role, reagents in found.reagents.items():
        say(f"{role.capitalize()}s for {found.reaction}", "bold")
        for reagent in reagents:
            say(f"  {reagent.name} {reagent.evidence}")
