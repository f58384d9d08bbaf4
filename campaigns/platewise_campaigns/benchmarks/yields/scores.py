"""Tables of accuracy and of uncertainty, over the runs of each model on each task."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy.stats import spearmanr

from platewise_campaigns.benchmarks.report import Figures
from platewise_campaigns.benchmarks.yields.runs import TASKS, Run

Runs = Mapping[tuple[str, str], Sequence[Run]]
"""By task and model."""

COVERAGES = (1.0, 0.9, 0.7, 0.5, 0.3)
RANGES = (0, 20, 40, 60, 80, 100)


def errors(run: Run) -> np.ndarray:
    return np.abs(run["predicted"] - run["measured"])


def r_squared(run: Run) -> float:
    return float(1 - np.mean(errors(run) ** 2) / run["measured"].var())


def covered(run: Run) -> float:
    return float(np.mean((run["low"] <= run["measured"]) & (run["measured"] <= run["high"])))


def doubts(run: Run) -> dict[str, np.ndarray]:
    """The uncertainty: in all, and in each part that the model reports."""
    if "aleatoric" not in run:
        return {"total": run["high"] - run["low"]}
    parts = {name: run[name] for name in ("aleatoric", "epistemic")}
    return {"total": np.hypot(*parts.values()), **parts}


def _spread(score: Callable[[Run], float], runs: Sequence[Run], digits: int) -> str:
    """The mean and standard deviation over splits, as the papers give them."""
    values = list(map(score, runs))
    sd = f" ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else ""
    return f"{np.mean(values):.{digits}f}{sd}"


def accuracy(found: Runs) -> Figures:
    rows = [
        [
            TASKS[task].title,
            model,
            len(runs),
            _spread(r_squared, runs, 4),
            f"{min(map(r_squared, runs)):.4f}",
            TASKS[task].papers.get(model, "-"),
            _spread(lambda run: errors(run).mean(), runs, 2),
            _spread(lambda run: spearmanr(doubts(run)["total"], errors(run))[0], runs, 2),
            _spread(lambda run: 100 * covered(run), runs, 1),
            f"{np.mean([run['seconds'][0] for run in runs]):.0f}",
        ]
        for (task, model), runs in found.items()
    ]
    header = ["Task", "Model", "Splits", "R²", "Lowest R²", "Paper's R²", "MAE", "ρ"]
    return Figures("Accuracy", [*header, "In 90% interval, %", "CPU s to fit"], rows)


def by_coverage(found: Runs) -> Figures:
    def kept(run: Run, part: str, share: float) -> float:
        order = np.argsort(doubts(run)[part], kind="stable")
        return errors(run)[order[: round(share * len(order))]].mean()

    rows = [
        [TASKS[task].title, model, part]
        + [f"{np.mean([kept(run, part, share) for run in runs]):.2f}" for share in COVERAGES]
        for (task, model), runs in found.items()
        for part in (doubts(runs[0]) if model == "gnn" else ["total"])
    ]
    header = ["Task", "Model", "Uncertainty", *(f"{share:.0%}" for share in COVERAGES)]
    return Figures("MAE of the surest share of predictions", header, rows)


def by_range(found: Runs) -> Figures:
    rows = []
    for (task, model), runs in found.items():
        ranges = np.digitize(np.hstack([run["measured"] for run in runs]), RANGES[1:-1])
        gaps = np.hstack(list(map(errors, runs)))
        cells = (f"{gaps[ranges == index].mean():.2f}" for index in range(len(RANGES) - 1))
        rows.append([TASKS[task].title, model, *cells])
    header = ["Task", "Model", *(f"{low}-{high}%" for low, high in pairwise(RANGES))]
    return Figures("MAE by measured yield", header, rows)
