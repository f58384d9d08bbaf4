"""`platewise notebook`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from agent.errors import PlatewiseError
from platewise.commands import Folder, Json
from platewise.terminal.output import print_json, say

if TYPE_CHECKING:
    from agent.loop import Campaign


def notebook(folder: Folder, json: Json = False) -> None:
    """Bring the notebook's entries up to date, and read results attached there."""
    from agent.loop import Campaign
    from agent.loop.writeup import write_up

    work = Campaign.open(folder).workspace()
    if work.spec.notebook.kind is None:
        raise PlatewiseError(f"{work.file} names no notebook; add [notebook] with a kind and a url")
    done = write_up(work)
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
    from agent.loop.writeup import write_up

    before = write_up(campaign.workspace())
    yield
    after = before if before.down else write_up(campaign.workspace(), closed_too=False)
    for line in dict.fromkeys([*before.refused, *after.refused, *after.problems]):
        typer.echo(line, err=True)
