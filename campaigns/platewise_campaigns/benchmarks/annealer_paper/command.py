"""`platewise benchmark annealer-paper`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_campaigns.benchmarks.annealer_paper import (
    accuracy,
    active,
    encodings,
    literature,
    search,
)
from platewise_campaigns.benchmarks.annealer_paper.jobs import Jobs
from platewise_campaigns.benchmarks.report import Measurements, machine
from platewise_campaigns.benchmarks.sweep import Workers

PARTS = {
    "accuracy": accuracy.whole_tables,
    "subsets": accuracy.subsets,
    "unseen": accuracy.unseen_substrate,
    "encodings": encodings.encodings,
    "active": active.active_learning,
    "search": search.search,
    "literature": literature.literature,
}


def annealer_paper(
    part: Annotated[
        list[str] | None, typer.Option(help=f"One of {', '.join(PARTS)}. Repeatable; all if none.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Splits, or problems, of each.")] = 3,
    workers: Workers = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For the figures, and runs to resume from."),
    ] = None,
) -> Measurements:
    """Repeat the digital annealer paper's experiments."""
    for name in part or ():
        if name not in PARTS:
            raise PlatewiseError(f"there is no part called {name!r}; {nearest(name, PARTS)}")
    jobs = Jobs(range(seeds), workers, out)
    reports = {name: PARTS[name](jobs) for name in dict.fromkeys(part or PARTS)}
    spread = f"± is half a 95% interval over seeds 0 to {seeds - 1}, or over folds where named."
    return Measurements(
        [table for report in reports.values() for table in report.tables],
        [*(note for report in reports.values() for note in report.notes), spread, machine()],
        {name: report.data for name, report in reports.items()},
    )
