"""The ways in which "how much product" is measured. Their numbers are never pooled."""

import re
from typing import Literal

Measure = Literal["assay yield", "isolated yield", "area %", "ratio to standard"]

_STANDARD = r"(is|istd|std|(int(ernal)?\.? ?)?(standard|std))"
_SPELLINGS: dict[Measure, str] = {
    "ratio to standard": rf"ratio (to|vs\.?) {_STANDARD}|(area|peak|{_STANDARD}) ratio"
    rf"|(p|prod|pdt|product|area) ?[/:] ?{_STANDARD}",
    "area %": r"area ?(%|percent|pct)|% ?area|[lg]cap|a%|parea",
    "isolated yield": r"isolated",
    "assay yield": r"assay|ay",
}
_PATTERNS = {
    measure: re.compile(rf"(?<![a-z])({spelling})(?![a-z])", re.I)
    for measure, spelling in _SPELLINGS.items()
}


def measure_named(text: str) -> Measure | None:
    """The measure that a heading such as `Yield (LCAP)` or `P/STD` speaks of, if any."""
    words = " ".join(re.sub(r"[_()\[\]-]", " ", text[:200]).split())
    return next((measure for measure, found in _PATTERNS.items() if found.search(words)), None)
