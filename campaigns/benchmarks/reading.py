"""How long a file of results takes to read, from its bytes to checked readings."""

import time
from statistics import median
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from agent.intake import read_results
from agent.spec import Spec
from agent.tables import read_bytes, table_bytes
from campaigns.benchmarks.report import Figures, Report, machine

_LEVELS = {f"factor {i}": [f"level {i}.{j}" for j in range(12)] for i in range(5)}


def reading(
    rows: Annotated[int, typer.Option(min=100, help="Rows in the largest table.")] = 50_000,
    repeats: Annotated[int, typer.Option(min=1, help="Times that each file is read.")] = 3,
) -> Report:
    """Read tables of earlier experiments with five factors and a yield."""
    factors = {name: {"labels": levels} for name, levels in _LEVELS.items()}
    spec = Spec.model_validate({"factors": factors, "targets": {"yield": {}}})
    random = np.random.default_rng(0)
    lines, data = [], {}
    for count in (96, rows // 10, rows):
        frame = pd.DataFrame({name: random.choice(x, count) for name, x in _LEVELS.items()})
        frame["yield"] = random.uniform(0, 100, count).round(2)
        line = [f"{count:,}"]
        for suffix in (".csv", ".xlsx"):
            file = table_bytes(frame, suffix)
            times = [_seconds(file, spec) for _ in range(repeats)]
            data[f"{count}{suffix}"] = times
            line.append(f"{median(times):.3f} ({min(times):.3f} to {max(times):.3f})")
        lines.append(line)
    title = f"CPU seconds to read a table: median and range of {repeats}"
    return Report([Figures(title, ["rows", "CSV", "Excel"], lines)], [machine()], data)


def _seconds(file: bytes, spec: Spec) -> float:
    start = time.process_time()
    read_results(read_bytes(file, "results"), spec, [])
    return time.process_time() - start
