"""Column headings, compared as people mean them."""

import re
import unicodedata
from functools import lru_cache

_UNIT = re.compile(
    r"(?P<name>.+?)\s*(?:[(\[](?P<a>[^()\[\]]*)[)\]]|(?:[/,]|\bin\s)\s*(?P<b>%|°\s?C)"
    r"|(?P<c>%|°\s?C)|[\s_](?P<d>pct|percent))",
    re.I | re.S,
)
_LEADING_PERCENT = re.compile(r"(?:%|percent[\s_])\s*(.+)", re.I | re.S)
_IGNORED = re.compile(r"[\s_\-.:*\u200b\ufeff]+")
_LONGEST = 200


@lru_cache(maxsize=20_000)
def heading_key(heading: str) -> str:
    """Equal for `Aryl Halide`, `aryl_halide` and `aryl-halide`."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", heading).casefold())


@lru_cache(maxsize=20_000)
def split_unit(heading: str) -> tuple[str, str]:
    """The name and the unit of `Yield (%)`, `% yield` or `T / °C`. The unit may be empty."""
    if len(heading) <= _LONGEST:
        if match := _UNIT.fullmatch(heading):
            unit = (match["a"] or match["b"] or match["c"] or match["d"] or "").strip()
            return match["name"], "%" if unit.casefold() in ("pct", "percent") else unit
        if match := _LEADING_PERCENT.fullmatch(heading):
            return match[1], "%"
    return heading, ""


def bare_key(heading: str) -> str:
    """`heading_key` without the unit."""
    return heading_key(split_unit(heading)[0])
