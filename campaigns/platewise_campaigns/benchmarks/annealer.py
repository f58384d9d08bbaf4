"""Slot annealing against `neal`, on random QUBOs over spaces too large to list."""

import math
import time
from itertools import product
from typing import Annotated

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from platewise_agent.annealer import Qubos, SlotAnnealer
from platewise_agent.annealer.samplers import allowed_rows, to_bqm
from platewise_agent.core import plugins
from platewise_agent.core.progress import track
from platewise_agent.space import Layout
from platewise_campaigns.benchmarks.report import Figures, Measurements, machine

PENALTIES = (0.5, 0.75, 1, 1.5, 2, 4)  # in units of the QUBO's spread
NEAL_RUNS = ((100, 600), (1000, 100))  # sweeps, and reads
REPLICAS = 4096


def annealer(
    problems: Annotated[int, typer.Option(min=1, help="Random QUBOs for each space.")] = 5,
) -> Measurements:
    rows, data = [], {}
    for factors in (9, 12):
        layout = Layout((10,) * factors, (1,) * factors, (1,) * factors)
        with threadpool_limits(1):
            times = [_race(layout, seed) for seed in track(range(problems), f"10^{factors}")]
        slots, neal = 1000 * np.transpose(times)
        data[f"1e{factors}"] = {"slots_ms": slots.tolist(), "neal_ms": neal.tolist()}
        rows.append([f"10^{factors}", _range(slots, 1), _range(neal, 0), _range(neal / slots, 0)])
    header = ["Conditions", "Slots, ms", "neal, ms", "Times sooner"]
    note = (
        "CPU time to reach the best known energy with 99% confidence: median (least to most) of "
        f"{problems} problems. neal has the best of {len(PENALTIES) * len(NEAL_RUNS)} settings for "
        "each problem. Where it never got there, it is credited with one success."
    )
    return Measurements([Figures("Time to the best energy", header, rows)], [note, machine()], data)


def random_qubo(layout: Layout, rng: np.random.Generator) -> Qubos:
    """Standard normal levels, and pairs half as large between levels that can meet."""
    bits = sum(layout.sizes)
    upper = np.triu(rng.normal(0, 0.5, (bits, bits)), 1)
    for own, most in zip(layout.bits, layout.most, strict=True):
        upper[own, own] *= most > 1
    return Qubos(rng.normal(size=(1, bits)), (upper + upper.T)[None])


def _race(layout: Layout, seed: int) -> tuple[float, float]:
    rng = np.random.default_rng(seed)
    qubos = random_qubo(layout, rng)
    long_run = qubos.energies(layout, SlotAnnealer(200, hot=1.0, cold=0.1)(layout, qubos, 512, rng))
    ours = qubos.energies(layout, SlotAnnealer()(layout, qubos, REPLICAS, rng))[0]
    sampler, runs = plugins.load("sampler", "neal")(), []
    for penalty, (sweeps, reads) in product(PENALTIES, NEAL_RUNS):
        spread = float(qubos.spread(layout)[0])
        model = to_bqm(layout, qubos, 0, 2 * penalty * spread)
        heat = (0.3 / spread, 8 / spread)  # its own default wastes most sweeps frozen
        start = time.process_time()
        samples = sampler.sample(
            model, num_reads=reads, num_sweeps=sweeps, beta_range=heat, seed=seed
        )
        seconds = time.process_time() - start
        runs.append((qubos.energies(layout, allowed_rows(layout, samples))[0], reads, seconds))
    best = min(found.min(initial=np.inf) for found in (long_run, ours, *(run[0] for run in runs)))
    theirs = [
        seconds / reads * _tries(found, reads, best)
        for found, reads, seconds in runs
        if (found < best + 1e-6).any()
    ]
    # With no success anywhere, the longest run is credited with one.
    found, reads, seconds = max(runs, key=lambda run: run[2])
    start = time.process_time()
    SlotAnnealer()(layout, qubos, _tries(ours, REPLICAS, best), rng)
    slots = time.process_time() - start
    return slots, min(theirs, default=seconds / reads * _tries(found, reads, best))


def _tries(energies: np.ndarray, made: int, best: float) -> int:
    """How many independent tries reach `best` with 99% confidence."""
    chance = max(int((energies < best + 1e-6).sum()), 1) / made
    return math.ceil(math.log(0.01) / math.log1p(-min(chance, 0.99)))


def _range(values: np.ndarray, digits: int) -> str:
    middle, least, most = (f"{x:,.{digits}f}" for x in np.percentile(values, [50, 0, 100]))
    return f"{middle} ({least} to {most})"
