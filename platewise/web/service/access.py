"""Who may use the server: the token, the cookie that stands for it, and the server's names."""

import hmac
import os
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.spec.secrets import LOOPBACK

TOKEN_VARIABLE = "PLATEWISE_TOKEN"
SHORTEST_TOKEN = 16
SESSION_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Access:
    """`hosts` are the names that a request may call the server by, beside its own address."""

    token: str = field(repr=False)
    hosts: frozenset[str] = LOOPBACK

    def is_token(self, text: str) -> bool:
        return _same(text.strip(), self.token)

    def new_session(self) -> str:
        """A cookie's value. It does not give the token away, and a new token ends it."""
        return self._session(str(int(time.time()) + SESSION_SECONDS))

    def is_session(self, text: str) -> bool:
        expires = text.partition(".")[0]
        return _same(text, self._session(expires)) and int(expires) > time.time()

    def _session(self, expires: str) -> str:
        signature = hmac.new(self.token.encode(), f"session {expires}".encode(), "sha256")
        return f"{expires}.{signature.hexdigest()}"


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


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
