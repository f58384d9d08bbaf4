"""Errors on literature tables when the test rows come from other sources, and a real search."""

import time
from itertools import product
from typing import Any

import numpy as np

from platewise_agent.models.model import YieldModel
from platewise_campaigns.benchmarks.annealer_paper.jobs import Jobs
from platewise_campaigns.benchmarks.annealer_paper.models import ML
from platewise_campaigns.benchmarks.report import Figures, Measurements, mean_of
from platewise_campaigns.datasets.literature import LITERATURE, literature_table

FOLDS = 5


def fold_errors(name: str, by_source: bool, fold: int) -> dict[str, Any]:
    frame = literature_table(name)
    groups = frame["source"].factorize(sort=True)[0] if by_source else np.arange(len(frame))
    held = (np.random.default_rng(0).permutation(groups.max() + 1) % FOLDS)[groups] == fold
    train, test = (frame[rows].drop(columns="source") for rows in (~held, held))
    found = YieldModel.fit(train, "yield", ML, seed=fold).predict(test)
    measured = test["yield"]
    return {
        "mean": float((measured - train["yield"].mean()).abs().mean()),
        "model": float((measured - found["yield_predicted"]).abs().mean()),
        "covered": 100 * float(measured.between(found["yield_low"], found["yield_high"]).mean()),
    }


def searched(name: str) -> list[object]:
    """The best conditions for the substrates of the table's first row."""
    frame = literature_table(name).drop(columns="source")
    model = YieldModel.fit(frame, "yield", ML)
    stated = frame.iloc[:1][[one.structures for one in model.card.table.factors if one.substrate]]
    model.search(stated)
    start = time.process_time()
    best = model.search(stated).iloc[0]
    seconds = time.process_time() - start
    conditions = best.iloc[1 + stated.shape[1] : -4]
    estimate = "{:.0f} ({:.0f} to {:.0f})".format(*best.iloc[-4:-1])
    return [name, f"{seconds:.2f}", "; ".join(map(str, conditions)), estimate]


def literature(jobs: Jobs) -> Measurements:
    found = jobs.run("Literature", fold_errors, product(LITERATURE, (True, False), range(FOLDS)))
    rows = [
        [name, f"{len(literature_table(name)):,}", about.source if by_source else "random"]
        + [
            mean_of(found[name, by_source, fold][score] for fold in range(FOLDS)).text(digits)
            for score, digits in (("mean", 1), ("model", 1), ("covered", 0))
        ]
        for name, about in LITERATURE.items()
        for by_source in (True, False)
    ]
    best = jobs.run("Searches", searched, [(name,) for name in list(LITERATURE)[:3]])
    header = ["Table", "Rows", "Split by", "MAE of the mean", "MAE of qubo-ml", "% in 90% interval"]
    tables = [
        Figures(f"Literature tables, over {FOLDS} folds", header, rows),
        Figures(
            "The best conditions for each table's first substrates (predicted, never run)",
            ["Table", "CPU seconds", "Conditions", "Yield"],
            list(best.values()),
        ),
    ]
    credits = "; ".join(f"{name}: {about.credit}" for name, about in LITERATURE.items())
    data = {"runs": [[*call, run] for call, run in found.items()]}
    return Measurements(tables, [f"Measured or collected by: {credits}."], data)
