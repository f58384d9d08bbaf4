"""The commands, and the arguments they share.

Every module here is imported for `--help`, so each imports the engine inside its functions.
"""

from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="The campaign's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON for another program to read.")]
PlateNumber = Annotated[int, typer.Option("--plate", metavar="N", help="The plate's number.")]
AnyPlate = Annotated[int | None, typer.Option("--plate", metavar="N", help="The plate's number.")]
Note = Annotated[str, typer.Option(help="Why. It is kept in the campaign's history.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace a file that is not as platewise wrote it.")
]
