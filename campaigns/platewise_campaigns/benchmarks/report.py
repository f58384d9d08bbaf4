"""What a benchmark returns, and its form as Markdown and as files."""

import math
import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Figures:
    """One table, with its cells already rounded for reading."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        cells = [
            [str(cell).replace("|", "\\|") for cell in row] for row in (self.header, *self.rows)
        ]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        return "\n".join([f"**{self.title}**\n", *lines] if self.title else lines)


@dataclass(frozen=True)
class Measurements:
    """`tables` and `notes` are printed. `data` is the same unrounded, for `--json`."""

    tables: Sequence[Figures]
    notes: Sequence[str] = ()
    data: Mapping[str, Any] = field(default_factory=dict)

    def markdown(self) -> str:
        return "\n\n".join([*(table.markdown() for table in self.tables), *self.notes]) + "\n"


@dataclass(frozen=True)
class Mean:
    """A mean with the half-width of its 95% interval, which is NaN for a single value."""

    value: float
    margin: float
    count: int

    def text(self, digits: int = 2) -> str:
        """`0.54 ± 0.02`."""
        if not self.count:
            return "-"
        margin = f" ± {self.margin:.{digits}f}" if math.isfinite(self.margin) else ""
        return f"{self.value:.{digits}f}{margin}"


def mean_of(values: Iterable[float]) -> Mean:
    """The mean of independent values, such as one for each seed, with Student's interval."""
    return mean_of_groups([values])


def mean_of_groups(groups: Iterable[Iterable[float]]) -> Mean:
    """The mean of the groups' means, such as tables. Only the spread within each is error."""
    import numpy as np
    from scipy.special import stdtrit

    samples = [kept for group in groups if (kept := [x for x in group if math.isfinite(x)])]
    if not samples:
        return Mean(math.nan, math.nan, 0)
    value, counts = float(np.mean([np.mean(s) for s in samples])), np.array([*map(len, samples)])
    if counts.min() < 2:
        return Mean(value, math.nan, int(counts.sum()))
    variances = np.array([np.var(sample, ddof=1) for sample in samples]) / counts
    margin = 0.0
    if total := variances.sum():
        freedom = total**2 / (variances**2 / (counts - 1)).sum()  # Welch and Satterthwaite
        margin = float(stdtrit(freedom, 0.975) * math.sqrt(total) / len(samples))
    return Mean(value, margin, int(counts.sum()))


def machine() -> str:
    """A note on the hardware, for any report of timings."""
    cores = f"{os.cpu_count()} CPU cores ({platform.machine()})"
    return f"Measured on {cores}, {platform.system()}, Python {platform.python_version()}."
