"""Counts and lists as messages and pages write them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """`1 well`, `1,536 wells`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[object], most: int = 12) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = [str(item) for item in items[:most]]
    words += [f"{len(items) - most:,} more"] * (len(items) > most)
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def first_few(words: Sequence[str], most: int) -> str:
    """`a, b, c`, or `a, b, ...`."""
    return ", ".join(words[:most]) + ", ..." * (len(words) > most)


def three_figures(value: float) -> str:
    """`1060`, where Python's own format gives `1.06e+03`."""
    return f"{float(f'{value:.3g}'):g}"
