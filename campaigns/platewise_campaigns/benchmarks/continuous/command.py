"""`platewise benchmark continuous`."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Annotated

import typer

from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.core.progress import track
from platewise_campaigns.benchmarks.continuous.problems import PROBLEMS
from platewise_campaigns.benchmarks.continuous.runs import NOISE, PLATES, kept_run
from platewise_campaigns.benchmarks.methods import BAYBE, OURS, check_method
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine, mean_of
from platewise_campaigns.benchmarks.sweep import Seeds, Workers, on_cores, parse_seeds

FLOOR = 0.5
AVERAGES: dict[str, Callable[[list[float]], float]] = {"of runs": geometric_mean, "of means": fmean}


def continuous(
    problem: Annotated[list[str] | None, typer.Option(help="By default, all.")] = None,
    seeds: Seeds = "1000-1019",
    baybe_seeds: Annotated[
        str | None, typer.Option(metavar="N|A-B|none", help="By default, the same seeds.")
    ] = None,
    workers: Workers = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the figures, and runs to resume.")
    ] = None,
) -> Measurements:
    """Compare the final regret on standard functions, kinetics and flow emulators with BayBE's."""
    names, chosen = problem or [*PROBLEMS], {OURS: parse_seeds(seeds)}
    for name in names:
        if name not in PROBLEMS:
            raise PlatewiseError(f"there is no problem called {name!r}; {nearest(name, PROBLEMS)}")
    if baybe_seeds != "none":
        check_method(BAYBE)
        chosen[BAYBE] = parse_seeds(baybe_seeds or seeds)
    cells = [(name, batch) for name in names for batch in PLATES]
    work = [(out, n, who, batch, s) for who in chosen for s in chosen[who] for n, batch in cells]
    regrets: dict[tuple, list[float]] = defaultdict(list)
    seconds: dict[tuple, list[float]] = defaultdict(list)
    for (name, who, batch, _), run in track(on_cores(kept_run, work, workers), "Runs", len(work)):
        regrets[who, name, batch].append(max(100 - max(run["values"]), FLOOR))
        seconds[who, name, batch] += run["seconds"][1:]

    def figures(cell: tuple[str, int]) -> list[str]:
        found = [mean_of(regrets[who, *cell]).text(1) for who in chosen]
        return found + [f"{fmean(seconds[who, *cell]):.2f}" for who in chosen]

    held = [cell for cell in cells if PROBLEMS[cell[0]].held_out]
    groups = {"Tuned on": [c for c in cells if c not in held], "Held out": held, "All": cells}
    overall = {
        f"{group}, {of}": {
            who: geometric_mean(average(regrets[who, *c]) for c in some) for who in chosen
        }
        for of, average in AVERAGES.items()
        for group, some in groups.items()
        if some
    }
    header = ["Problem", "Batch", *chosen, *(f"{who}, CPU s a batch" for who in chosen)]
    rows = [[cell[0] + " (held out)" * (cell in held), cell[1], *figures(cell)] for cell in cells]
    summary = [
        [group, *(f"{x:.2f}" for x in by.values())]
        + ([f"{by[OURS] / by[BAYBE]:.2f}"] if BAYBE in by else [])
        for group, by in overall.items()
    ]
    used = "; ".join(f"{who} on seeds {some[0]} to {some[-1]}" for who, some in chosen.items())
    plans = " or ".join(f"{count} batches of {batch}" for batch, count in PLATES.items())
    note = (
        f"Regret of the best condition tried in {plans}, on a scale of 100 with noise of {NOISE:g},"
        f" floored at {FLOOR} in each run. Means with 95% intervals; {used}."
    )
    tables = [
        Figures("Final regret", header, rows),
        Figures("Geometric mean", ["Problems", *chosen, *["Ratio"] * (BAYBE in chosen)], summary),
    ]
    each = {" ".join(map(str, key)): values for key, values in regrets.items()}
    return Measurements(tables, [note, machine()], {"overall": overall, "regrets": each})
