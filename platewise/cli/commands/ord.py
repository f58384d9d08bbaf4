"""`platewise ord`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.terminal.output import say


def ord(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A dataset, such as data.pb.gz.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="The table to write.")],
) -> None:
    """Make a table of an Open Reaction Database file."""
    from platewise_adapters.notebooks.ord.records import ord_table
    from platewise_agent.tables import write_table

    frame = ord_table(file)
    write_table(frame, out)
    say(f"Wrote {len(frame):,} reactions to {out}")
