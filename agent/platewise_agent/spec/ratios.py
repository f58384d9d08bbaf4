"""The levels of a range on a logarithmic scale: round numbers in nearly equal ratios."""

import math

from platewise_agent.core.conditions import snap

ENOUGH = 16  # levels

_SERIES = (  # within a decade, coarsest first; the last two are Renard's R10 and R20
    (1,),
    (1, 2, 5),
    (1, 1.5, 2, 3, 5, 7),
    (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8),
    (1, 1.1, 1.25, 1.4, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3.2, 3.6, 4, 4.5, 5, 5.6, 6.3, 7.1, 8, 9),
)


def in_ratios(low: float, high: float) -> tuple[float, ...]:
    """Both ends, and between them the coarsest series that gives about twenty levels."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    for series in _SERIES:
        ratio = 10 ** (0.25 / len(series))  # a number so near an end would only repeat it
        numbers = (snap(x * 10.0**decade) for decade in decades for x in series)
        levels = (low, *(x for x in numbers if low * ratio < x < high / ratio), high)
        if len(levels) >= ENOUGH:
            return levels
    steps = (low * (high / low) ** (n / ENOUGH) for n in range(1, ENOUGH))
    return tuple(sorted({low, high, *(x for s in steps if low < (x := float(f"{s:.3g}")) < high)}))
