"""Campaigns on 10^12 conditions with planted effects, whose optimum is known."""

import time
import tracemalloc
from collections.abc import Sequence
from itertools import combinations
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from platewise_agent.annealer import Qubos, SlotAnnealer
from platewise_agent.core.conditions import Condition
from platewise_agent.core.progress import track
from platewise_agent.domain.plates import Plate
from platewise_agent.loop import Campaign
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_agent.tables import Table, read_table
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine, mean_of

FACTORS, LEVELS, PAIRS, PLATES = 12, 10, 6, 5
MEAN, LEVEL_SD, PAIR_SD, NOISE = 40.0, 2.5, 1.5, 2.0


class PlantedLab:
    """Yields that are a sum of level and pair effects, with noise."""

    simulated, needs_approval = True, False

    def __init__(self, spec: Spec) -> None:
        self.space, self.rng = Space.of(spec), np.random.default_rng(spec.seed)
        bits = self.space.layout.bits
        pairs = np.zeros((FACTORS * LEVELS,) * 2)
        for a, b in self.rng.permutation(list(combinations(range(FACTORS), 2)))[:PAIRS]:
            pairs[bits[a], bits[b]] = self.rng.normal(0, PAIR_SD, (LEVELS, LEVELS))
        levels = self.rng.normal(0, LEVEL_SD, FACTORS * LEVELS)
        self.losses = Qubos(-levels[None], -(pairs + pairs.T)[None])
        self.average = levels.sum() / LEVELS + pairs.sum() / LEVELS**2
        best = SlotAnnealer(100, hot=1.0, cold=0.1)(self.space.layout, self.losses, 256, self.rng)
        self.optimum = -self.losses.energies(self.space.layout, best).min() - self.average

    def gains(self, plate: Plate) -> np.ndarray:
        """Each well's noise-free yield, above the mean of the space."""
        rows = self.space.encode([well.condition for well in plate.wells])
        return -self.losses.energies(self.space.layout, rows)[0] - self.average

    def offered(self) -> Sequence[Condition] | None:
        return None

    def submit(self, plate: Plate) -> None:
        """Results are worked out when they are collected."""

    def collect(self, plate: Plate) -> Sequence[Table]:
        noise = np.random.default_rng(plate.seed).normal(0, NOISE, len(plate.wells))
        yields = (MEAN + self.gains(plate) + noise).clip(0, 125)
        return [read_table(pd.DataFrame({"well": [w.name for w in plate.wells], "yield": yields}))]


def large_space(
    seeds: Annotated[int, typer.Option(min=1, help="Campaigns to run.")] = 10,
) -> Measurements:
    labels = {"labels": [f"level {n}" for n in range(LEVELS)]}
    raw = {
        "factors": {f"factor {n}": labels for n in range(FACTORS)},
        "targets": {"yield": {}},
        "plate": {"size": 96},
    }
    shares, seconds = np.zeros((2, seeds, PLATES))
    for seed in track(range(seeds), "Campaigns"):
        spec = Spec.model_validate({**raw, "seed": seed})
        lab = PlantedLab(spec)
        campaign = Campaign.in_memory(spec, lab)
        for number in range(PLATES):
            start = time.perf_counter()
            campaign.run(1)
            seconds[seed, number] = time.perf_counter() - start
        bests = [lab.gains(plate).max() / lab.optimum for plate in campaign.plates()]
        shares[seed] = np.maximum.accumulate(bests)
    tracemalloc.start()
    campaign.propose(preview=True)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    rows = [
        [n + 1, mean_of(100 * share).text(1), f"{100 * share.min():.1f}", mean_of(took).text()]
        for n, (share, took) in enumerate(zip(shares.T, seconds.T, strict=True))
    ]
    header = ["Plate of 96", "Way to the optimum, %", "Worst seed, %", "Seconds"]
    notes = [f"{seeds} seeds. A sixth plate allocates {megabytes:.0f} MB at most.", machine()]
    data = {"shares": shares.tolist(), "seconds": seconds.tolist(), "megabytes": megabytes}
    return Measurements([Figures("10^12 conditions", header, rows)], notes, data)
