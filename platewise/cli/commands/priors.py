"""`platewise prior-build`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.commands import Force
from platewise.cli.terminal.output import say


def prior_build(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write the files.")],
    force: Force = False,
) -> None:
    """Rebuild the public knowledge of couplings that platewise ships."""
    from platewise_agent.tables import write_output
    from platewise_campaigns.datasets.couplings import prior_files

    for name, data in prior_files().items():
        write_output(folder / name, data, force)
        say(f"Wrote {folder / name} ({len(data) / 1000:,.0f} kB)")
