"""`platewise benchmark speed`."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from platewise.cli.benchmarks.speed import calls, commands, routes
from platewise.cli.benchmarks.speed.meter import Cost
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
    "target": ("5,000 results, 384 wells", Size(results=5000, wells=384)),
}


class Interface(NamedTuple):
    title: str
    run: Callable[[Bench], commands.Timed]
    sizes: tuple[str, ...] = ("usual", "results", "wells", "levels")


PARTS = {
    "target": Interface("A large plate in a large campaign", commands.target, ("target",)),
    "commands": Interface("Commands, start-up included", commands.commands),
    "tables": Interface("Commands on a table of results", commands.tables, ("usual", "results")),
    "python": Interface("Python calls", calls.calls),
    "http": Interface("HTTP routes and pages", routes.routes),
    "serving": Interface("Serving many campaigns", routes.serving, ("usual", "campaigns")),
}


def speed(
    part: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(PARTS)}.")] = None,
    size: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(SIZES)}.")] = None,
    cpu: Annotated[bool, typer.Option("--cpu", help="Show CPU time, for a busy machine.")] = False,
) -> Measurements:
    """Time everything once. --part and --size can be repeated, and by default take all."""
    parts, sizes = _chosen("part", part, PARTS), _chosen("size", size, SIZES)
    runs = [(name, one) for name in parts for one in PARTS[name].sizes if one in sizes]
    if not runs:
        raise PlatewiseError("no such part is run at such a size; leave out --size")
    costs: dict[str, dict[str, dict[str, Cost]]] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name, one in progress.track(runs, "Timing"):
            bench = Bench(Path(scratch, one), SIZES[one][1])
            if not bench.root.exists():
                bench.build()
            costs.setdefault(name, {})[one] = dict(PARTS[name].run(bench))
    tables = [_figures(PARTS[name].title, found, cpu) for name, found in costs.items()]
    data = {
        name: {one: {k: c._asdict() for k, c in rows.items()} for one, rows in found.items()}
        for name, found in costs.items()
    }
    return Measurements(tables, [machine()], data)


def _chosen(option: str, given: list[str] | None, known: Mapping[str, object]) -> list[str]:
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
        ["", *(SIZES[one][0] for one in costs)],
        [[name, *(cell(rows.get(name)) for rows in costs.values())] for name in names],
    )
