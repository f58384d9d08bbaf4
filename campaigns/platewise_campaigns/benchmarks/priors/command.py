"""`platewise benchmark priors`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from platewise_agent.core.progress import track
from platewise_campaigns.benchmarks.kept import kept
from platewise_campaigns.benchmarks.priors import runs
from platewise_campaigns.benchmarks.report import (
    Figures,
    Mean,
    Measurements,
    machine,
    mean_of_groups,
)
from platewise_campaigns.benchmarks.sweep import parse_seeds
from platewise_campaigns.datasets import BENCHMARK_TABLES
from platewise_campaigns.datasets.couplings import coupling_screens

_STANCES = {"cold": 4, "best": 2, "worst": 4}  # and the plates of each


class Knowing(StrEnum):
    PUBLIC = "public"
    OPINION = "opinion"


def priors(
    part: Annotated[list[Knowing] | None, typer.Option(help="By default, both.")] = None,
    seeds: Annotated[str, typer.Option(metavar="N|A-B", help="A count, or a range.")] = "5",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep runs here, and resume from them.")
    ] = None,
) -> Measurements:
    """Hits with public knowledge, each lab left out in turn, and with right and wrong opinions."""
    tables, data = [], dict[str, Any]()
    for one in part or Knowing:
        figures, data[one] = (_public if one is Knowing.PUBLIC else _opinion)(
            parse_seeds(seeds), out
        )
        tables.append(figures)
    return Measurements(tables, ["± is a 95% interval over seeds.", machine()], data)


def _public(seeds: range, out: Path | None) -> tuple[Figures, Any]:
    screens = coupling_screens()
    found = [
        [
            [kept(out, runs.public, name, seed, prior, 2) for seed in seeds]
            for prior in ("none", "public")
        ]
        for name in track(screens.index.tolist(), "Screens")
    ]
    groups = {**screens.groupby("source").indices, "pooled": np.arange(len(screens))}
    rows = []
    for source, some in groups.items():
        cold, warm = np.array(found)[some].swapaxes(0, 1)  # (screens, seeds, plates, scores)
        hits = [_times(cold[..., plate, 0], warm[..., plate, 0]) for plate in (0, 1)]
        regrets = [mean_of_groups(one[..., 1, 1]).text(1) for one in (cold, warm)]
        rows.append([source, len(some), *hits[0], *hits[1], *regrets])
    header = [
        "Source",
        "Screens",
        "Cold, 12",
        "× cold",
        "Cold, 24",
        "× cold",
        "Regret, cold",
        "Regret",
    ]
    return Figures(
        f"Hits in 12 and 24 wells, and regret at 24, {len(seeds)} seeds", header, rows
    ), found


def _opinion(seeds: range, out: Path | None) -> tuple[Figures, Any]:
    found = {
        stance: [
            [kept(out, runs.opinion, table, seed, stance, plates) for seed in seeds]
            for table in track(BENCHMARK_TABLES, stance.capitalize())
        ]
        for stance, plates in _STANCES.items()
    }
    cold, best, worst = (np.array(found[stance]) for stance in _STANCES)  # (tables, seeds, plates)
    groups = {table: [n] for n, table in enumerate(BENCHMARK_TABLES)}
    rows = [
        [
            name,
            *_times(cold[some, :, 1], best[some, :, 1]),
            *_times(cold[some, :, 3], worst[some, :, 3]),
        ]
        for name, some in {**groups, "mean": [*range(len(groups))]}.items()
    ]
    header = ["Table", "Cold, 24", "Best, × cold", "Cold, 48", "Worst, × cold"]
    return Figures(f"Top-20 hits in 24 and 48 wells, {len(seeds)} seeds", header, rows), found


def _times(cold: np.ndarray, other: np.ndarray) -> Sequence[str]:
    """The cold start's mean, and the ratio of the means. Both arrays are (groups, seeds)."""
    below, above = mean_of_groups(cold), mean_of_groups(other)
    if not below.value:
        return below.text(), "-"
    ratio = above.value / below.value
    margin = np.hypot(above.margin, ratio * below.margin) / below.value
    return below.text(), Mean(ratio, margin, below.count).text()
