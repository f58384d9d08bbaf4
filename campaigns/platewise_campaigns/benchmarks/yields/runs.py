"""One model fitted to one split, as a user would fit it. Finished runs are kept, to resume."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from platewise_agent.models.model import YieldModel
from platewise_agent.models.reactions import parse_reaction
from platewise_agent.tables import write_table
from platewise_campaigns.benchmarks.kept import Kept
from platewise_campaigns.datasets import splits
from platewise_campaigns.datasets.splits import Split

PRETRAINING_REACTIONS = 4000

MODELS: dict[str, tuple[str, dict[str, object]]] = {
    "ensemble": ("ensemble", {}),
    "gnn": ("gnn", {}),
    "log-rrim": ("log-rrim", {}),
    "log-rrim-pretrained": ("log-rrim", {"pretrain": "molecules.csv"}),
    "log-rrim-no-interaction": ("log-rrim", {"interaction": False}),
    "gnn-lambda-0": ("gnn", {"lambda": 0}),
    "gnn-lambda-1": ("gnn", {"lambda": 1}),
    "gp": ("gp", {}),
}


@dataclass(frozen=True)
class Task:
    """`split` takes a number from 1 to `count`. `papers` has their R², by model."""

    title: str
    split: Callable[[int], Split]
    count: int
    papers: Mapping[str, float]


def _patents(_: int) -> Split:
    tests = [splits.patents("test"), splits.journals()]
    return Split(splits.patents("valid"), pd.concat(tests, ignore_index=True))


TASKS = {
    "bh-70": Task(
        "Buchwald-Hartwig, 70/30",
        splits.buchwald_hartwig,
        10,
        {
            "gnn": 0.974,
            "log-rrim": 0.953,
            "log-rrim-pretrained": 0.957,
            "log-rrim-no-interaction": 0.931,
            "gnn-lambda-0": 0.973,
            "gnn-lambda-1": 0.972,
        },
    ),
    "bh-10": Task(
        "Buchwald-Hartwig, 10/90", partial(splits.buchwald_hartwig, share=0.1), 10, {"gnn": 0.841}
    ),
    "bh-2.5": Task(
        "Buchwald-Hartwig, 2.5/97.5",
        partial(splits.buchwald_hartwig, share=0.025),
        10,
        {"gnn": 0.628},
    ),
    "additives": Task("Unseen additives", splits.unseen_additives, 4, {"gnn": 0.708}),
    "suzuki": Task("Suzuki-Miyaura, 70/30", splits.suzuki_miyaura, 10, {"gnn": 0.886}),
    "patents": Task("USPTO500MT", _patents, 1, {}),
}

Run = dict[str, np.ndarray]
"""For each test row: `measured`, `predicted`, `low`, `high`, and any spreads. Also CPU seconds."""


def run(task: str, model: str, number: int, folder: Path | None) -> Run:
    """The split's number is also the seed."""
    found = kept_run(task, model, number, folder).get(lambda: _fitted(task, model, number))
    return {name: np.array(values) for name, values in found.items()}


def kept_run(task: str, model: str, number: int, folder: Path | None) -> Kept:
    return Kept.of(folder, _fitted, (task, model, number))


def _fitted(task: str, model: str, number: int) -> dict[str, list[float]]:
    split, (name, options) = TASKS[task].split(number), MODELS[model]
    with TemporaryDirectory() as scratch:
        if "pretrain" in options:
            options = {"pretrain": Path(scratch) / str(options["pretrain"])}
            write_table(_molecules(), Path(str(options["pretrain"])))
        start = time.process_time()
        fitted = YieldModel.fit(split.train, "yield", name, seed=number, options=options)
    middle = time.process_time()
    frame = fitted.predict(split.test.drop(columns="yield"))
    found = {
        "measured": split.test["yield"].to_numpy(float),
        "seconds": np.array([middle - start, time.process_time() - middle]),
    }
    for part in ("predicted", "low", "high", "aleatoric", "epistemic"):
        if f"yield_{part}" in frame:
            found[part] = frame[f"yield_{part}"].to_numpy(float)
    return {name: values.tolist() for name, values in found.items()}


@cache
def _molecules() -> pd.DataFrame:
    """Patents' reactants and reagents, without any yield."""
    reactions = map(parse_reaction, splits.patents("valid")["reaction"][:PRETRAINING_REACTIONS])
    found = {smiles for one in reactions for smiles in (*one.reactants, *one.agents)}
    return pd.DataFrame({"smiles": sorted(found)})
