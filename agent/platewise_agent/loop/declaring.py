"""Declaring, on a user's behalf, what an edited campaign file changes."""

import tomlkit

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.loop import edits
from platewise_agent.loop.changes import Change
from platewise_agent.loop.loading import parse_spec
from platewise_agent.loop.state import Snapshot
from platewise_agent.loop.workspace import Workspace
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.edits import Earlier
from platewise_agent.spec.load import parse_text


def undeclared(work: Workspace, text: str) -> list[Change]:
    """What `text` would have to declare, if it became the campaign file."""
    if work.folder is None:
        raise PlatewiseError("a campaign without a folder has no file to edit")
    raw = {"name": work.spec.name, **parse_text(text, work.folder / FILE_NAME)}
    return edits.undeclared(Snapshot(parse_spec(raw, work.folder), work.store.read()))


def declared(work: Workspace, text: str, earlier: Earlier, note: str) -> str:
    """`text` with a `[[changed]]` for each of those."""
    return with_declarations(text, undeclared(work, text), earlier, note)


def with_declarations(text: str, changes: list[Change], earlier: Earlier, note: str) -> str:
    document = tomlkit.parse(text)
    for change in changes:
        document.setdefault("changed", tomlkit.aot()).append(change.declaration(earlier, note))
    return tomlkit.dumps(document)
