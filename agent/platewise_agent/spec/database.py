"""`database`: where a campaign is stored, if not in its own folder."""

from typing import Annotated
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator

PASSWORD_VARIABLE = "PLATEWISE_DATABASE_PASSWORD"

_USAGE = "write postgresql://USER@HOST/NAME or sqlite:///PATH"


def _checked(url: str) -> str:
    """No message here repeats the URL, which may hold a password."""
    if url.startswith("sqlite:///") and url != "sqlite:///":
        return url
    try:
        parts = urlsplit(url)
        secret = parts.password is not None or "password" in "".join(parse_qs(parts.query)).lower()
        # A password with / or ? in it ends the host early, and reading the port checks that.
        secret = secret or parts.port == 0 or "@" in parts.path + parts.query + parts.fragment
    except ValueError:
        raise ValueError(f"is not a URL; {_USAGE}, without a password") from None
    if parts.scheme not in ("postgresql", "postgres", "postgresql+psycopg") or "://" not in url:
        raise ValueError(f"names no database that platewise can use; {_USAGE}")
    if secret:
        raise ValueError(f"holds a password; take it out, and set {PASSWORD_VARIABLE} instead")
    return url


DatabaseUrl = Annotated[str, AfterValidator(_checked)]
