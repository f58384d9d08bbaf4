"""`platewise benchmark speed`."""

import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from platewise.cli.benchmarks.speed import calls, commands, routes, special, target
from platewise.cli.benchmarks.speed.meter import Cost, Timed
from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_campaigns.benchmarks.filled import Bench, Size
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine

SIZES = {
    "usual": ("Usual", Size()),
    "results": ("5,000 results", Size(results=5000)),
    "wells": ("1,536 wells", Size(wells=1536)),
    "levels": ("500 levels", Size(levels=500)),
    "campaigns": ("50 campaigns", Size(campaigns=50)),
}


class Interface(NamedTuple):
    title: str
    run: Callable[[Bench], Timed]
    sizes: tuple[str, ...] = ("usual", "results", "wells", "levels")


PARTS = {
    "commands": Interface("Commands, start-up included", commands.commands),
    "tables": Interface("Commands on a table of results", commands.tables, ("usual", "results")),
    "kit": Interface("A kit, with a tenth of the results", special.kit, ("usual", "results")),
    "reports": Interface("An LC-MS report", special.reports, ("usual", "wells")),
    "python": Interface("Python calls", calls.calls),
    "http": Interface("HTTP routes and pages", routes.routes),
    "serving": Interface("Serving many campaigns", routes.serving, ("usual", "campaigns")),
}
TARGET = "target"
"""The part that has its own sizes, and that another installation can run too."""
_NAMES = [TARGET, *PARTS]


def speed(
    part: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(_NAMES)}.")] = None,
    size: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(SIZES)}.")] = None,
    cpu: Annotated[bool, typer.Option("--cpu", help="Show CPU time, for a busy machine.")] = False,
    against: Annotated[
        Path | None,
        typer.Option(metavar="PYTHON", exists=True, help=f"Another installation, for {TARGET}."),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=99, help=f"Of {TARGET}, for medians.")] = 1,
) -> Measurements:
    """Time everything once. --part and --size can be repeated, and by default take all."""
    parts, sizes = _chosen("part", part, _NAMES), _chosen("size", size, SIZES)
    pairs = [(n, one) for n in PARTS if n in parts for one in PARTS[n].sizes if one in sizes]
    if not pairs and TARGET not in parts:
        raise PlatewiseError("no such part is run at such a size; leave out --size")
    if against and TARGET not in parts:
        raise PlatewiseError(f"--against is only for one part; add --part {TARGET}")
    costs: dict[str, dict[str, dict[str, Cost]]] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if TARGET in parts:
            with progress.task("Timing the headline figures"):
                costs[TARGET] = target.headline(Path(scratch), against, runs)
        for name, one in progress.track(pairs, "Timing"):
            bench = Bench(Path(scratch, one), SIZES[one][1])
            if not bench.root.exists():
                bench.build()
            costs.setdefault(name, {})[one] = dict(PARTS[name].run(bench))
    titles = {TARGET: "Headline figures"} | {name: one.title for name, one in PARTS.items()}
    tables = [_figures(titles[name], found, cpu) for name, found in costs.items()]
    data = {
        name: {one: {k: c._asdict() for k, c in rows.items()} for one, rows in found.items()}
        for name, found in costs.items()
    }
    return Measurements(tables, [machine()], data)


def _chosen(option: str, given: list[str] | None, known: Collection[str]) -> list[str]:
    for name in given or ():
        if name not in known:
            raise PlatewiseError(f"--{option} {name}: there is none; {nearest(name, known)}")
    return [name for name in known if not given or name in given]


def _figures(title: str, costs: dict[str, dict[str, Cost]], cpu: bool) -> Figures:
    def cell(cost: Cost | None) -> str:
        if cost is None:
            return ""
        seconds = cost.cpu if cpu and cost.cpu is not None else cost.seconds
        return f"{seconds:.2f}" + (f" ({cost.megabytes:.0f})" if cost.megabytes else "")

    names = dict.fromkeys(name for rows in costs.values() for name in rows)
    return Figures(
        f"{title}: {'CPU ' * cpu}seconds (peak MB)",
        ["", *(SIZES[one][0] if one in SIZES else one for one in costs)],
        [[name, *(cell(rows.get(name)) for rows in costs.values())] for name in names],
    )
