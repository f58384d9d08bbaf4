"""What a command's output may not replace."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from platewise_agent.core.errors import PlatewiseError

if TYPE_CHECKING:
    from platewise_agent.loop import Campaign


def spare_table(table: Path, out: Path) -> None:
    """Refuse to write over the table that is being read."""
    if out.exists() and table.exists() and out.samefile(table):
        raise PlatewiseError(f"{out} is the table itself; give --out another name")


def spare_campaign(campaign: "Campaign", out: Path) -> None:
    """Refuse to write over a campaign's own files, or over results, be they read yet or not."""
    from platewise_agent.spec.load import named_paths

    if campaign.folder is None or not out.is_file():
        return
    read = {source.sha256 for source in campaign.state().ledger.sources}
    if hashlib.sha256(out.read_bytes()).hexdigest() in read:
        raise PlatewiseError(f"{out} is a file that results came from; choose another name")
    folder, file = campaign.folder.resolve(), out.resolve()
    own = [folder / "plates", folder / "samples", folder / "results"]
    if inbox := campaign.inbox():
        own.append(inbox.folder.resolve())
    beside = file.parent == folder and file.name.partition(".")[0] in ("campaign", "deck")
    if beside or file.parent in own or file in map(Path.resolve, named_paths(folder).values()):
        raise PlatewiseError(f"{out} is one of the campaign's own files; choose another name")
