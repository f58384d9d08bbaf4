"""`platewise recommend` and `platewise robustness`."""

from typing import Annotated

import typer

from platewise.cli.commands import AnyPlate, Folder, Json
from platewise.cli.terminal.output import print_json, say
from platewise_agent.core.errors import PlatewiseError


def recommend(
    folder: Folder,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="LEVEL", help="A reagent to leave out, or a class such as hazardous."),
    ] = None,
    json: Json = False,
) -> None:
    """Give one condition to take forward, and two alternatives."""
    from platewise.cli.terminal.recommendation import show_recommendation
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    found = campaign.recommend(without or ())
    if json:
        return print_json(found)
    show_recommendation(campaign.spec, found)


def robustness(
    folder: Folder,
    well: Annotated[
        str | None, typer.Argument(metavar="[WELL]", help="Without it, show what studies found.")
    ] = None,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    plate: AnyPlate = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="FACTOR=AMOUNT", help="Move a setting by ± so much, or by ± 10%."),
    ] = None,
    json: Json = False,
) -> None:
    """Store plates that vary the settings a little around a well."""
    from platewise.cli.terminal.recommendation import show_study
    from platewise_agent.core.wording import counted
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    if well is None or "=" in well:
        if vary or not (studies := campaign.studies()):
            raise PlatewiseError("name a well, as in `B7 --plate 3 --vary temperature=5`")
        if json:
            return print_json(studies)
        for study in studies:
            show_study(campaign.spec, study)
        return None
    amounts: dict[str, str] = {}
    for text in [*(vary or ()), *(more or ())]:
        name, _, amount = (part.strip() for part in text.rpartition("="))
        if not name or name in amounts:
            raise PlatewiseError(f"--vary {text}: write FACTOR=AMOUNT, once for each factor")
        amounts[name] = amount
    plates = campaign.robustness(well, plate, amounts)
    if json:
        shown = ("number", "id", "note", "wells")
        return print_json([{key: getattr(one, key) for key in shown} for one in plates])
    for one in plates:
        say(f"Plate {one.number} has {counted(len(one.wells), 'well')}. {one.note}")
    say(f"Next: {campaign.status().next}")
