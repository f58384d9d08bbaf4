"""What the loop asks of anything in which plates are written up."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from platewise_agent.core import plugins
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.spec.notebook import NotebookSpec


class NotebookError(PlatewiseError):
    """The notebook refused one request, which changed nothing. Other entries may be fine."""


class NotebookDownError(NotebookError):
    """No request will work just now. If `unsure`, this one may have been carried out anyway."""

    def __init__(self, message: str, unsure: bool = False) -> None:
        super().__init__(message)
        self.unsure = unsure


@dataclass(frozen=True)
class Page:
    """A plate's write-up. `marker` is the plate's id, and ends the title. `files` are by name."""

    marker: str
    title: str
    html: str
    files: dict[str, bytes]


@dataclass(frozen=True)
class Attachment:
    """A file on an entry. A file that is replaced gets a new `id`."""

    id: str
    name: str


class Notebook(Protocol):
    """Keeps an entry for each plate. Any call but `create` may be repeated without harm.

    A notebook is built as `Notebook(section, key)`, which touches nothing.
    Its errors are `NotebookError`s, and never hold the key.
    """

    def find(self, marker: str) -> str | None:
        """The id of the oldest entry with the marker in its title."""

    def create(self, title: str) -> str:
        """Add an empty entry, and return its id."""

    def write(self, entry: str, page: Page) -> None:
        """Put the page in place of its last version, and keep what people have written."""

    def attachments(self, entry: str) -> Sequence[Attachment]:
        """Oldest first."""

    def download(self, entry: str, attachment: Attachment, most_bytes: int) -> bytes:
        """The file, or at least `most_bytes` of it."""

    def comment(self, entry: str, text: str) -> None:
        """Say something on the entry."""

    def close(self) -> None:
        """Let go of any connection."""


def open_notebook(section: NotebookSpec) -> Notebook:
    """The notebook that the campaign file names, with its key from the environment."""
    assert section.kind is not None
    key = os.environ.get(section.key_variable, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        remedy = f"set {section.key_variable} to an API key that may write"
        raise NotebookDownError(f"there is no key for the notebook; {remedy}")
    return plugins.load("notebook", section.kind)(section, key)
