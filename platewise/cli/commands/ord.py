"""`platewise ord`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Force
from platewise.cli.commands.outputs import spare_table
from platewise.cli.terminal.output import say


def ord(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A dataset, such as data.pb.gz.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="The table to write.")],
    force: Force = False,
) -> None:
    """Make a table of an Open Reaction Database file."""
    from platewise_adapters.notebooks.ord.table import ord_table
    from platewise_agent.tables import write_table

    spare_table(file, out)
    frame = ord_table(file)
    write_table(frame, out, force)
    say(f"Wrote {len(frame):,} reactions to {out}")
