"""The commands, and the arguments they share.

Every module here is imported for `--help`, so each imports the engine inside its functions.
"""

from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="The campaign's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON for another program to read.")]
