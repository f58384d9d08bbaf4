"""How long `platewise reactivity` takes on molecules that it must predict."""

from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from platewise.cli.benchmarks.speed.meter import command_cost
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine

_GROUPS = ["CC", "CF", "COC", "C#N", "C(C)C", "C1CC1", "CN(C)C", "C(=O)OC", "c1ccco1", "c1ccccc1"]


def reactivity_speed(
    largest: Annotated[int, typer.Option(min=2, max=1000, help="Side of the last matrix.")] = 320,
    repeats: Annotated[int, typer.Option(min=1, help="Times that each is run.")] = 3,
) -> Measurements:
    """Time the command in a new process, on tables of amines and acrylates."""
    parts = [*product(_GROUPS, _GROUPS, range(10))]
    parts.sort(key=lambda part: part[2])
    amines = [f"N(C{'C' * length}{one})CCC{other}" for one, other, length in parts]
    acrylates = [f"C(=C{one})C(=O)OC{'C' * length}{other}" for one, other, length in parts]
    rows, data = [], {}
    with TemporaryDirectory() as folder:
        table = Path(folder) / "pairs.csv"
        for side in sorted({1, min(100, largest), largest}):
            lines = map(",".join, product(amines[:side], acrylates[:side]))
            table.write_text("\n".join(["nucleophile,electrophile", *lines]), "utf-8")
            data[str(side)] = times = [_seconds(table) for _ in range(repeats)]
            spreads = (
                f"{median(x):.1f} ({min(x):.1f} to {max(x):.1f})" for x in zip(*times, strict=True)
            )
            rows.append([f"{side} × {side}", *spreads])
    title = f"Seconds, start-up included: median and range of {repeats}"
    return Measurements([Figures(title, ["Pairs", "CPU", "Clock"], rows)], [machine()], data)


def _seconds(table: Path) -> tuple[float, float]:
    cost = command_cost("reactivity", table, "--out", f"{table}.csv")
    return cost.cpu or 0, cost.seconds
