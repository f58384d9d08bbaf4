"""Best yield against experiments on direct-arylation: platewise, 50 chemists, and EDBO.

The chemists' game and EDBO's runs are those of Shields et al., Nature 2021.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from platewise_campaigns.benchmarks.methods import OURS, RANDOM
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of
from platewise_campaigns.benchmarks.runs import ReplayJob
from platewise_campaigns.benchmarks.sweep import Dask, Seeds, Workers, parse_seeds, sweep
from platewise_campaigns.datasets import load
from platewise_campaigns.datasets.columns import read

TABLE = "direct-arylation"
BATCH = 5
EXPERIMENTS = (10, 20, 50)


def chemists(
    seeds: Seeds = "50",
    workers: Workers = None,
    dask: Dask = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the figures, and runs to resume.")
    ] = None,
) -> Measurements:
    """Compare the best yield after 10, 20 and 50 experiments with chemists' and EDBO's."""
    attempts = {OURS: [], **recorded_attempts(), RANDOM: []}
    plates, chosen = EXPERIMENTS[-1] // BATCH, parse_seeds(seeds)
    jobs = [
        ReplayJob(TABLE, method, seed, BATCH, plates)
        for seed in chosen
        for method in (OURS, RANDOM)
    ]
    for run in sweep(jobs, {TABLE: load(TABLE)}, out, workers, dask):
        attempts[run.job.method].append(run.through(plates))
    best = {
        who: {count: mean_of(np.nanmax(yields[:count]) for yields in runs) for count in EXPERIMENTS}
        for who, runs in attempts.items()
    }
    rows = [[who, len(attempts[who]), *(m.text(1) for m in best[who].values())] for who in best]
    header = ["", "Campaigns", *(f"After {count}" for count in EXPERIMENTS)]
    note = (
        f"Means with 95% intervals; seeds {chosen[0]} to {chosen[-1]}. A chemist who stopped early "
        "keeps their best. Chemists and EDBO: Shields et al., Nature 2021."
    )
    title = f"Best yield on {TABLE} (%), in batches of {BATCH}"
    return Measurements([Figures(title, header, rows)], [note], best)


def recorded_attempts() -> dict[str, list[list[float]]]:
    """The yields of each chemist and each EDBO run, in the order they were obtained."""
    game = read("direct_arylation/arylation_game_summary.csv").filter(regex=r"^yield_\d+$")
    edbo = read("direct_arylation/arylation_bo_results_GP-EI_bs=5.csv").iloc[:, 1:]
    return {
        who: [[float(cell) for cell in row if cell] for row in frame.to_numpy()]
        for who, frame in (("Chemists", game), ("EDBO, recorded", edbo))
    }
