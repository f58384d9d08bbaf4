"""What encoding each distinct molecule once saves, and how fast a fitted model predicts."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from platewise_agent.intake.drafting import Hints
from platewise_agent.models.examples import understand
from platewise_agent.models.model import YieldModel
from platewise_agent.models.networks.fitting import Scaled
from platewise_agent.models.networks.reactions import Reader
from platewise_agent.models.networks.recipes import Gnn, Rrim
from platewise_agent.models.networks.training import Schedule
from platewise_campaigns.benchmarks.report import Figures
from platewise_campaigns.datasets import splits

BATCH = 256


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed() -> list[Figures]:
    split = splits.buchwald_hartwig(1)
    examples, steps = understand(split.train, Hints("yield", may_assume=True)).examples, []
    for name, recipe in (("gnn", Gnn()), ("log-rrim", Rrim())):
        reactions = Reader(examples.cases, recipe.needs_centres)(examples.cases)
        scaled = Scaled.untrained(recipe, 0, examples.target, examples.values, 0)
        learn = partial(scaled.learn, reactions, examples.values, np.arange(BATCH), seed=0)
        once = _seconds(partial(learn, Schedule(20, BATCH)), 2) / 20
        each = _seconds(partial(learn, Schedule(2, BATCH), share=False), 2) / 2
        steps.append([name, f"{1000 * each:.0f}", f"{1000 * once:.0f}", f"{each / once:.0f}"])
    header = ["Model", "Encoding per reaction, ms", "Each molecule once, ms", "Times faster"]
    model, rates = YieldModel.fit(split.train, "yield"), []
    whole = pd.concat([split.train, split.test]).drop(columns="yield")
    for title, table in (
        ("The whole screen", whole),
        ("Ten copies of it", pd.concat([whole] * 10)),
    ):
        rate = len(table) / _seconds(partial(model.predict, table), 3)
        rates.append([title, f"{len(table):,}", f"{round(rate, -2):,.0f}"])
    return [
        Figures(
            f"CPU time of a training step on {BATCH} Buchwald-Hartwig reactions", header, steps
        ),
        Figures("Predicting with the default", ["Table", "Rows", "Rows a CPU second"], rates),
    ]
