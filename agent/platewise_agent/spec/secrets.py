"""Secrets are named in the campaign file, and only ever read from the environment."""

import re
from collections.abc import Callable

LOOPBACK = frozenset({"127.0.0.1", "localhost", "::1"})
"""The hosts to which a secret may go unencrypted."""


def variable_under(usual: str) -> Callable[[str], str]:
    """A check that a variable's name starts like the usual one.

    Otherwise whoever can edit a campaign file could have any of the server's secrets sent out.
    The message does not repeat the text, which may be the secret itself.
    """

    def check(name: str) -> str:
        if not re.fullmatch(rf"{usual}(_[A-Z0-9_]{{1,60}})?", name):
            raise ValueError(f"should name an environment variable, such as {usual}_LAB2")
        return name

    return check
