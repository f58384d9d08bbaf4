"""Who may use the server: the token, the people, and the server's names."""

import os
import secrets
from pathlib import Path

from filelock import FileLock

from platewise.web.service.people import People
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.spec.secrets import LOOPBACK

TOKEN_VARIABLE = "PLATEWISE_TOKEN"
SHORTEST_TOKEN = 16


class Access:
    """`hosts` are the names that a request may call the server by, beside its own address.

    `file` keeps the people and their sessions.
    """

    def __init__(
        self, token: str, hosts: frozenset[str] = LOOPBACK, file: Path | None = None
    ) -> None:
        self.hosts = hosts
        self.people = People(token, file)


def find_token(file: Path) -> tuple[str, str]:
    """The token and where it is kept: the environment, or else a file made on first use."""
    token, place = os.environ.get(TOKEN_VARIABLE), TOKEN_VARIABLE
    if token is None:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock")):
            if not file.exists() or not file.stat().st_size:
                file.touch(mode=0o600)
                file.write_text(secrets.token_urlsafe(32) + "\n", encoding="ascii")
            token, place = file.read_text("utf-8-sig", errors="replace"), str(file)
    token = token.strip()
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        need = f"at least {SHORTEST_TOKEN} ASCII characters"
        raise PlatewiseError(f"{place}: the token needs {need}; change it, or remove it to get one")
    return token, place
