"""The time to refit and propose a second plate, for platewise and for BayBE's defaults."""

import time
from collections.abc import Callable
from importlib.metadata import version
from statistics import fmean, median
from typing import Annotated, Any

import typer

from platewise_agent.core.conditions import condition_key
from platewise_agent.core.formats import FORMATS
from platewise_agent.core.progress import shown_by, silent, task
from platewise_agent.domain.history import History, Observation
from platewise_agent.proposer import propose
from platewise_campaigns.benchmarks.methods import (
    BAYBE,
    OURS,
    BaybeProposer,
    check_method,
    propose_at_random,
)
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine
from platewise_campaigns.replay import open_screen, replay_spec


def baybe_speed(
    table: Annotated[str, typer.Option(help="A dataset or a file.")] = "buchwald-hartwig",
    plate_size: Annotated[int, typer.Option(min=2, max=max(FORMATS))] = 50,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    repeats: Annotated[int, typer.Option(min=1, help="Of platewise; BayBE runs once.")] = 5,
) -> Measurements:
    """Time the second plate for platewise and BayBE, from the same random first plate."""
    check_method(BAYBE)
    screen = open_screen(table)[0]
    spec, offered = replay_spec(screen, plate_size, seed), screen.conditions
    truth = dict(zip(map(condition_key, offered), screen.yields.tolist(), strict=True))
    first = [well.condition for well in propose_at_random(spec, History(), offered).wells]
    results = [Observation(c, screen.target, truth[condition_key(c)]) for c in first]
    history = History(results, first, next_plate=2, plates_used=1)

    def timed(proposer: Callable[..., Any]) -> dict[str, float]:
        clock, cpu = time.perf_counter(), time.process_time()
        with shown_by(silent):
            wells = proposer(spec, history, offered).wells
        return {
            "seconds": time.perf_counter() - clock,
            "cpu_seconds": time.process_time() - cpu,
            "plate_mean": fmean(truth[condition_key(well.condition)] for well in wells),
        }

    theirs = BaybeProposer()
    with task("Timing BayBE, which takes minutes"):
        theirs.prepare(spec, offered)
        slow = timed(theirs)
    with task("Timing platewise"):
        cold, *warm = (timed(propose) for _ in range(repeats + 1))
    fast = {name: median(run[name] for run in warm) for name in cold}
    timings = {f"BayBE {version('baybe')}": slow, OURS: fast, f"{OURS}, first call": cold}
    rows = [
        [
            name,
            *(f"{value:.2f}" for value in run.values()),
            f"{slow['seconds'] / run['seconds']:.0f}",
        ]
        for name, run in timings.items()
    ]
    header = ["", "Seconds", "CPU seconds", "Mean of the plate", "Times as fast"]
    note = (
        f"BayBE's time leaves out its imports and encoding the table. platewise's is the median "
        f"of {repeats} calls after the first, which also computes descriptors."
    )
    title = f"Refitting and proposing the second plate of {plate_size} on {table}"
    data = {**timings, "speedup": slow["seconds"] / fast["seconds"]}
    return Measurements([Figures(title, header, rows)], [note, machine()], data)
