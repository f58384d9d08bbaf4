"""`platewise notebook`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from platewise.cli.commands import Folder, Json
from platewise.cli.terminal.output import print_json, say
from platewise_agent.core.errors import PlatewiseError

if TYPE_CHECKING:
    from platewise_agent.loop import Campaign


def notebook(folder: Folder, json: Json = False) -> None:
    """Bring the notebook's entries up to date, and read results attached there."""
    from platewise_agent.loop import Campaign

    campaign = Campaign.open(folder)
    if campaign.spec.notebook.kind is None:
        raise PlatewiseError(
            f"{campaign.file} names no notebook; add [notebook] with a kind and a url"
        )
    done = campaign.write_up()
    if json:
        print_json(done)
    else:
        for what, plates in (("Read results", done.recorded), ("Wrote the entry", done.written)):
            for number in dict.fromkeys(plates):
                say(f"{what} of plate {number}.")
        for reason in done.refused:
            say(reason, "yellow")
    if done.busy:
        raise PlatewiseError("another platewise is writing this notebook; try again in a moment")
    if done.problems:
        raise PlatewiseError("\n".join(done.problems))
    if not json:
        say("The notebook is up to date.")


@contextmanager
def write_up_around(campaign: "Campaign") -> Iterator[None]:
    """Read the notebook before a run and write it after. Its trouble is only a warning."""

    before = campaign.write_up()
    yield
    after = before if before.down else campaign.write_up(closed_too=False)
    for line in dict.fromkeys([*before.refused, *after.refused, *after.problems]):
        typer.echo(line, err=True)
