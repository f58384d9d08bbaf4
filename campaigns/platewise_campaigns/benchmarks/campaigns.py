"""Tables by methods by seeds: how many of the best conditions each finds for its wells."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.extras import how_to_install
from platewise_agent.core.formats import FORMATS
from platewise_agent.tables import write_output, write_table
from platewise_campaigns.benchmarks import plots
from platewise_campaigns.benchmarks.methods import OURS, RANDOM
from platewise_campaigns.benchmarks.recorded import BAYBE_LABEL, read_recorded
from platewise_campaigns.benchmarks.report import Measurements, machine
from platewise_campaigns.benchmarks.runs import ReplayJob, ReplayRun
from platewise_campaigns.benchmarks.summary import SweepSummary, checkpoints
from platewise_campaigns.benchmarks.sweep import Dask, Seeds, Workers, parse_seeds, sweep
from platewise_campaigns.datasets import BENCHMARK_TABLES, HELD_OUT_TABLES, RESERVED_TABLES
from platewise_campaigns.replay import open_screen
from platewise_campaigns.scores import Yardstick

SUITES = {"benchmarks": BENCHMARK_TABLES, "hitea": HELD_OUT_TABLES, "reserved": RESERVED_TABLES}
DEFAULT_PLATE_SIZE = 50


def campaigns(
    table: Annotated[
        list[str] | None,
        typer.Option(help="A dataset, a file, `reserved`, `hitea` or `benchmarks`. Repeatable."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="platewise, random, baybe, qubo-paper, or a surrogate's name. Repeatable."
        ),
    ] = None,
    seeds: Seeds = "20",
    plate_size: Annotated[
        list[int] | None,
        typer.Option(min=1, max=max(FORMATS), help="Wells on a plate; 50 by default. Repeatable."),
    ] = None,
    wells: Annotated[int, typer.Option(min=1, help="Wells in a campaign, about.")] = 200,
    noise: Annotated[float, typer.Option(min=0, max=1e6, help="Add noise with this sd.")] = 0.0,
    failures: Annotated[float, typer.Option(min=0, max=0.9, help="Share of wells to fail.")] = 0.0,
    recorded: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another optimizer's recorded campaigns.")
    ] = None,
    recorded_label: Annotated[str, typer.Option(help="What to call them.")] = BAYBE_LABEL,
    workers: Workers = None,
    dask: Dask = None,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="For the figures, and the runs to resume from.")
    ] = Path("benchmark-campaigns"),
    force: Annotated[bool, typer.Option("--force", help="Replace other files in it.")] = False,
) -> Measurements:
    """Replay campaigns on measured tables, and compare their hits, regret and intervals."""
    names = [name for entry in table or ["benchmarks"] for name in SUITES.get(entry, [entry])]
    screens = {name: open_screen(name)[0] for name in dict.fromkeys(names)}
    methods = list(dict.fromkeys(OURS if m == "ours" else m for m in method or [OURS, RANDOM]))
    plates = {size: checkpoints(wells, size) for size in plate_size or [DEFAULT_PLATE_SIZE]}
    earlier = []
    if recorded:
        if recorded_label in methods:
            raise PlatewiseError(
                f"{recorded_label} is also run live; give another --recorded-label"
            )
        found = read_recorded(recorded, recorded_label, screens)
        earlier = [r for r in found if r.job.plates >= plates.get(r.job.plate_size, [1e9])[-1]]
        if noise or failures or not earlier:
            raise PlatewiseError(
                f"{recorded} has no campaigns with these tables, plate sizes, wells, noise and "
                "failures; change them, or drop --recorded"
            )
    jobs = [
        ReplayJob(name, one, seed, size, plates[size][-1], noise, failures)
        for seed in parse_seeds(seeds)
        for size in plates
        for name in screens
        for one in methods
    ]
    runs = [*sweep(jobs, screens, out, workers, dask), *earlier]
    yardsticks = {name: Yardstick.of(screen) for name, screen in screens.items()}
    summaries = {
        size: SweepSummary([run for run in runs if run.job.plate_size == size], yardsticks, counts)
        for size, counts in plates.items()
    }
    notes = [_conditions(parse_seeds(seeds), noise, failures, earlier), machine()]
    notes += _save(summaries.values(), out, force)
    tables = [figures for summary in summaries.values() for figures in summary.figures()]
    return Measurements(
        tables, notes, {str(size): summary.data() for size, summary in summaries.items()}
    )


def _conditions(seeds: range, noise: float, failures: float, earlier: Sequence[ReplayRun]) -> str:
    text = f"Means over seeds {seeds[0]} to {seeds[-1]}, with 95% intervals."
    if noise or failures:
        text += (
            f" Noise of sd {noise:g} was added and {100 * failures:g}% of wells failed; "
            "hits and regret use the table's own values, for the wells that did not fail."
        )
    if earlier:
        count = len({run.job.seed for run in earlier})
        text += f" {earlier[0].job.method}: recorded earlier, with {count} seeds of its own."
    return text


def _save(summaries: Iterable[SweepSummary], out: Path, force: bool) -> list[str]:
    """Write a row for each run and for each plate, and the plots. Returns what is missing."""
    runs, plates = [], []
    can_plot = find_spec("matplotlib") is not None
    for summary in summaries:
        for run in summary.runs:
            settings = asdict(run.job)
            settings = {"dataset": settings.pop("table"), **settings}
            scores = {measure: summary.score(run, measure) for measure in ("hits", "regret")}
            values = " ".join(f"{value:.10g}" for value in run.through(len(run.values)))
            runs.append({**settings, **scores, "yields": values})
            plates += [{**settings, **_after(summary, run, n)} for n in range(len(run.values))]
        for measure in ("hits", "regret") if can_plot else ():
            name = f"{measure}-{summary.runs[0].job.plate_size}.png"
            write_output(out / name, plots.curves(summary, measure), force)
    write_table(pd.DataFrame(runs), out / "campaigns.csv", force)
    write_table(pd.DataFrame(plates), out / "plates.csv", force)
    return [] if can_plot else [f"For plots, {how_to_install('plots')}, then this again."]


def _after(summary: SweepSummary, run: ReplayRun, index: int) -> dict[str, float]:
    values = run.through(index + 1)
    score = asdict(summary.yardsticks[run.job.table].score(values))
    live = {
        name: getattr(run, name)[index] for name in ("inside", "scored", "seconds") if run.seconds
    }
    return {"plate": index + 1, "wells": len(values), **score, **live}
