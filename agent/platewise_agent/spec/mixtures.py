"""Mixtures as levels. Each has one name, such as `THF/water 70:30`, however it was written."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from math import comb

MAX_PARTS = 4
JOINER = "/"

_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_WRITTEN = re.compile(rf"(.*\S)(?: | ?\( ?)({_NUMBER}(?: ?[:/] ?{_NUMBER})+),? ?(?:v/v)?\)?")


def mixture_name(shares: Mapping[str, float]) -> str:
    """The parts in alphabetical order with their percentages. A share of 0 is no part."""
    names = sorted((name for name, share in shares.items() if share), key=str.casefold)
    if len(names) == 1:
        return names[0]
    total = sum(shares.values())
    ratio = ":".join(f"{round(100 * shares[name] / total, 1):g}" for name in names)
    return f"{JOINER.join(names)} {ratio}"


def mixture_parts(text: str, known: Callable[[str], str] = str) -> dict[str, float]:
    """The fraction of each part, under the name that `known` gives it."""
    found = _WRITTEN.fullmatch(" ".join(text.split()))
    names = re.split("/" if "/" in found[1] else ":", found[1].strip()) if found else []
    if not found or len(names) == 1:
        if JOINER in text:
            raise ValueError(f"{text!r} has no ratio; write it as in 'THF/water 70:30'")
        return {known(text): 1.0}
    shares = [float(share) for share in re.split("[:/]", found[2])]
    if len(shares) != len(names) or not sum(shares):
        raise ValueError(f"{text!r} needs one share for each part, as in 'THF/water 70:30'")
    parts: dict[str, float] = {}
    for written, share in zip(names, shares, strict=True):
        if share:
            name = known(written.strip())
            parts[name] = parts.get(name, 0) + share / sum(shares)
    return parts


def count_mixtures(names: int, fewest: int, most: int, steps: int) -> int:
    return sum(comb(names, n) * comb(steps - 1, n - 1) for n in range(fewest, most + 1))


def mixtures(names: Sequence[str], fewest: int, most: int, steps: int) -> Iterator[str]:
    """Every mixture of so many parts, whose shares are multiples of 1 / `steps`."""
    for count in range(fewest, most + 1):
        for parts in combinations(names, count):
            for cuts in combinations(range(1, steps), count - 1):
                shares = (end - start for start, end in pairwise((0, *cuts, steps)))
                yield mixture_name(dict(zip(parts, shares, strict=True)))
