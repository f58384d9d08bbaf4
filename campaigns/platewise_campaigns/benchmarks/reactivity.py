"""Errors and intervals of the models of reactivity, on Mayr's parameters."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from platewise_agent.core.progress import track
from platewise_agent.reactivity.imrrnet_training import STEPS
from platewise_agent.reactivity.measured import Measured
from platewise_agent.reactivity.sites import ROLES
from platewise_campaigns.benchmarks import reactivity_runs as runs
from platewise_campaigns.benchmarks.kept import Kept, code_version
from platewise_campaigns.benchmarks.reactivity_splits import (
    PairSplit,
    by_cluster,
    by_structure,
    random_pairs,
)
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine, mean_of
from platewise_campaigns.datasets.mayr import load_mayr

RANDOM, BOTH_NEW = "Random pairs", "Both molecules new"
CLUSTERED = [f"New {role}s, train on {count}" for count in (7, 1) for role in ROLES]
CLUSTER_STEPS = 300

_QUOTED = [
    ["Paper: ImRRNet", "0.576", "2.89", "2.97", "2.89", "2.97"],
    ["Paper: Delfos", "0.940", *"----"],
    ["Paper: LSTM", "1.045", *"----"],
    ["Paper: GRU", "1.231", *"----"],
]
_NOTES = [
    "No score uses looked-up parameters. A cluster's score is the mean over the 8 clusters, and ± "
    "is a 95% interval over seeds. Networks meet the clusters of the first seed only.",
    "The paper's figures are quoted. Its text can be read as training on 7 clusters or on 1, so "
    "they stand under both. It crosses 811 nucleophiles with 217 electrophiles; here all pairs of "
    "904 and 229 entries are used, from another copy of the database, with clusters drawn anew "
    "and no structure on both sides. Its network is larger and trained far longer.",
]

Results = dict[str, dict[str, dict[int, list[dict[str, float]]]]]
"""By test, method and seed, the sums of each fold."""


def reactivity(
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Splits and clusterings.")] = 1,
    networks: Annotated[bool, typer.Option(help="Also train ImRRNet and its variants.")] = True,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save figures here, and resume from it.")
    ] = None,
) -> Measurements:
    """Errors of log k on random pairs and on held-out clusters, and the intervals' coverage."""
    return measure(load_mayr(), seeds, (STEPS, CLUSTER_STEPS) if networks else None, out)


def measure(
    measured: Measured, seeds: int, steps: tuple[int, int] | None, out: Path | None = None
) -> Measurements:
    """`steps` are those of a network on random pairs and on clusters, or None for no networks."""
    results: Results = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    jobs = [job for seed in range(seeds) for job in _jobs(measured, seed, steps)]
    for test, seed, name, run in track(jobs, "Scoring models"):
        scores = Kept(out, code_version(), test, seed, name).get(run)
        for method, sums in scores.items():
            results[test][method][seed].append(sums)
    return Measurements([_errors(results), _intervals(results)], [*_NOTES, machine()], results)


def _jobs(
    measured: Measured, seed: int, steps: tuple[int, int] | None
) -> Iterator[tuple[str, int, str, Callable[[], runs.Scores]]]:
    held = [list(by_cluster(measured, role, seed)) for role in ROLES]
    tests: dict[str, Sequence[PairSplit]] = {
        RANDOM: [random_pairs(measured, seed)],
        BOTH_NEW: list(by_structure(measured, seed)),
        **dict(zip(CLUSTERED, held + [[*map(PairSplit.reversed, x)] for x in held], strict=True)),
    }
    for test, splits in tests.items():
        for fold, split in enumerate(splits):
            yield test, seed, f"fold {fold}, process", partial(runs.score_process, measured, split)
            if steps and (test == RANDOM or (test in CLUSTERED and seed == 0)):
                for variant in [*runs.NETWORKS][: 1 if test in CLUSTERED[2:] else None]:
                    count = steps[test != RANDOM]
                    run = partial(runs.score_network, measured, split, variant, count, seed)
                    yield test, seed, f"fold {fold}, {variant}, {count} steps", run


def _errors(results: Results) -> Figures:
    tests, rows = [RANDOM, *CLUSTERED], []
    for method in (runs.SHIPPED, runs.WITH_SOLVENT, *runs.NETWORKS.values(), runs.NEAREST):
        if method in results[RANDOM]:
            cells = [
                mean_of(
                    mean_of(fold["error"] / fold["pairs"] for fold in folds).value
                    for folds in results[test].get(method, {}).values()
                ).text()
                for test in tests
            ]
            rows.append([method, *cells])
    return Figures("Mean absolute error of log k", ["Model", *tests], [*rows, *_QUOTED])


def _intervals(results: Results) -> Figures:
    def ratio(test: str, method: str, part: str, whole: str, scale: int = 100) -> str:
        seeds = results[test][method].values()
        sums = [[sum(fold[key] for fold in folds) for key in (part, whole)] for folds in seeds]
        return mean_of(scale * top / bottom for top, bottom in sums if bottom).text(1)

    rows = [
        [
            test,
            method,
            ratio(test, method, "covered", "pairs"),
            ratio(test, method, "width", "pairs", 1),
            ratio(test, method, "error", "pairs", 1),
            ratio(test, method, "cleared", "pairs"),
            ratio(test, method, "wrongly cleared", "cleared"),
        ]
        for test in (BOTH_NEW, *CLUSTERED[:2])
        for method in (runs.SHIPPED, runs.WITH_SOLVENT, runs.IN_DOMAIN)
    ]
    header = ["Test", "Model", "Covered, %", "Width", "Error", "Compatible, %", "Of those wrong, %"]
    return Figures("90% intervals on held-out molecules, over all pairs", header, rows)
