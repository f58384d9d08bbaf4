"""`[notebook]`: where plates are written up, and by whom."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from platewise_agent.core import plugins
from platewise_agent.core.errors import nearest
from platewise_agent.spec.durations import Duration
from platewise_agent.spec.secrets import LOOPBACK, variable_under
from platewise_agent.spec.section import Count, Name, Section

KEY_VARIABLE = "PLATEWISE_NOTEBOOK_KEY"


class NotebookSpec(Section):
    """Without a `kind` there is no notebook, and `author` and `email` serve the exports.

    `template` and `category` are the notebook's own ids for them.
    """

    kind: Name | None = None
    url: str | None = None
    key_variable: str = KEY_VARIABLE
    template: Count | None = None
    category: Count | None = None
    look: Duration = Field(default=30, gt=0)
    timeout: Duration = Field(default=30, gt=0)
    author: Name | None = None
    email: Name | None = None

    _key = field_validator("key_variable")(variable_under(KEY_VARIABLE))

    @field_validator("kind")
    @classmethod
    def _installed(cls, kind: str | None) -> str | None:
        if kind is not None and kind not in (known := plugins.names("notebook")):
            raise ValueError(f"there is no notebook called {kind!r}; {nearest(kind, known)}")
        return kind

    @field_validator("url")
    @classmethod
    def _without_secrets(cls, url: str | None) -> str | None:
        """No message here repeats the URL, which may hold a key."""
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not url.isprintable():
            raise ValueError('should be an address, such as "https://eln.example.org"')
        if "@" in url or parts.query or parts.fragment:
            raise ValueError(f"should be the bare address; a key goes in {KEY_VARIABLE}")
        if parts.scheme == "http" and parts.hostname not in LOOPBACK:
            raise ValueError("would send the key unencrypted; start it with https://")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.kind is None) != (self.url is None):
            raise ValueError('kind and url go together, such as kind = "elabftw"; give both')
        return self
