"""Errors on whole tables, on one substrate, and on a substrate left out (sections 3.1 and 3.2)."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from platewise_campaigns.benchmarks.annealer_paper import PUBLISHED, models
from platewise_campaigns.benchmarks.annealer_paper.jobs import Jobs
from platewise_campaigns.benchmarks.annealer_paper.models import (
    examples_of,
    predictions,
    scores,
    split,
)
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of
from platewise_campaigns.datasets import load

TABLES = ("cn-coupling", "buchwald-hartwig", "ch-arylation", "amide-coupling", "deoxyfluorination")
SUBSTRATES = ("s1", "s3", "s7", "s9")
CN = TABLES[0]

_THEIR_NAMES = {models.ML_PAPER: "ML", models.ANNEALED_PAPER: "DAU"}


def _scored(model: str, table: str, train: np.ndarray, test: np.ndarray, seed: int) -> Any:
    return scores(predictions(model, table, train, test, seed), examples_of(table).values[test])


def on_table(model: str, table: str, seed: int) -> Any:
    return _scored(model, table, *split(np.arange(len(examples_of(table).values)), seed), seed)


def on_subset(model: str, substrate: str, seed: int) -> Any:
    return _scored(model, CN, *split(_rows(substrate), seed), seed)


def on_unseen(model: str, substrate: str, seed: int) -> Any:
    others = np.concatenate([_rows(other) for other in SUBSTRATES if other != substrate])
    return _scored(model, CN, others, _rows(substrate), seed)


def _rows(substrate: str) -> np.ndarray:
    return np.flatnonzero(
        [condition["substrate"] == substrate for condition in load(CN).conditions]
    )


def whole_tables(jobs: Jobs) -> Measurements:
    names = (models.ML, models.ML_PAPER, models.ANNEALED)
    found = jobs.run("Whole tables", on_table, product(names, TABLES, jobs.seeds))
    rows = [
        [table, "-" if table == "buchwald-hartwig" else "under 11"]
        + [mean_of(found[name, table, s]["mae"] for s in jobs.seeds).text() for name in names]
        for table in TABLES
    ]
    title = "Test MAE on random 80/20 splits, in points of yield"
    return Measurements(
        [Figures(title, ["Table", "Paper, both QUBOs", *names], rows)], [], _data(found)
    )


def subsets(jobs: Jobs) -> Measurements:
    others, notes = models.baselines()
    names = (*models.QUBOS, *others)
    found = jobs.run("Subsets", on_subset, product(names, SUBSTRATES, jobs.seeds))
    errors = _rows_of(names, found, jobs.seeds, _errors, PUBLISHED["subsets"], "{:.1f} / {:.1f}")
    facts = []
    for substrate, (mean, share) in PUBLISHED["substrates"].items():
        values = examples_of(CN).values[_rows(substrate)]
        facts.append(
            [substrate, mean, f"{values.mean():.2f}", share, f"{100 * np.mean(values >= 15):.0f}"]
        )
    header = ["Substrate", "Mean yield, paper", "Ours", "% of 15 or more, paper", "Ours"]
    tables = [
        Figures("One substrate of cn-coupling: MAE / RMSE (Table 2)", _HEADER, list(errors)),
        Figures("The substrates (Table 5)", header, facts),
    ]
    return Measurements(tables, notes, _data(found))


def unseen_substrate(jobs: Jobs) -> Measurements:
    others, notes = models.baselines()
    names = (*models.QUBOS, *others)
    found = jobs.run("Unseen substrates", on_unseen, product(names, SUBSTRATES, jobs.seeds))
    errors = _rows_of(names, found, jobs.seeds, _errors, PUBLISHED["unseen"], "{:.1f} / {:.1f}")
    form = "{:.0f}, {:.0f}, {:.0f}, {:.0f}; {:.2f}"
    ranks = _rows_of(names, found, jobs.seeds, _ranks, PUBLISHED["ranking"], form)
    tables = [
        Figures("An unseen substrate: MAE / RMSE (Table 4)", _HEADER, list(errors)),
        Figures("An unseen substrate: top-5, 10, 15, 20; Pearson's r (Table 3)", _HEADER, [*ranks]),
    ]
    return Measurements(tables, notes, _data(found))


_HEADER = ["Model", *SUBSTRATES]


def _errors(runs: Sequence[Any]) -> str:
    mae, rmse = (mean_of(run[name] for run in runs) for name in ("mae", "rmse"))
    return f"{mae.text(1)} / {rmse.value:.1f}"


def _ranks(runs: Sequence[Any]) -> str:
    shared = ", ".join(f"{count:.0f}" for count in np.mean([run["top_k"] for run in runs], axis=0))
    return f"{shared}; {mean_of(run['pearson'] for run in runs).text()}"


def _rows_of(
    names: Sequence[str],
    found: dict[tuple, Any],
    seeds: range,
    cell: Callable[[Sequence[Any]], str],
    published: dict[str, list],
    form: str,
) -> Iterator[list[str]]:
    """Each model's row, under the paper's if it has one."""
    for name in names:
        if (theirs := _THEIR_NAMES.get(name, name)) in published:
            yield [f"Paper's {theirs}", *(form.format(*figures) for figures in published[theirs])]
        yield [name, *(cell([found[name, s, seed] for seed in seeds]) for s in SUBSTRATES)]


def _data(found: dict[tuple, Any]) -> dict[str, Any]:
    return {"runs": [{"model": m, "on": on, "seed": s, **run} for (m, on, s), run in found.items()]}
