"""The search of section 3.4: 1 to 4 of 111 reagents, with 0 to 2 of 24 solvents."""

import time
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.models.lowest import ANNEALER, lowest
from platewise_agent.space import EMPTY, Layout
from platewise_campaigns.benchmarks.annealer import random_qubo
from platewise_campaigns.benchmarks.annealer_paper.jobs import Jobs
from platewise_campaigns.benchmarks.report import Figures, Measurements

TOP, AT_RANDOM, LONGER = 24, 100_000, 100
SIZES = ((20, 6), (40, 12), (111, 24))
CHUNK = 400


def layout_of(reagents: int, solvents: int) -> Layout:
    return Layout((reagents, solvents), (1, 0), (4, 2))


def exhaustive(layout: Layout, qubos: Qubos, count: int) -> np.ndarray:
    """The `count` lowest energies of a space of two sets, from every one of its conditions."""
    reagents, solvents = (_sets(layout, factor) for factor in (0, 1))
    alone = qubos.energies(layout, np.pad(solvents, ((0, 0), (4, 0)), constant_values=EMPTY))[0]
    pairs = np.pad(qubos.quadratic[0][*layout.bits], (0, 1))[:, solvents].sum(axis=2)
    best = np.empty(0)
    for start in range(0, len(reagents), CHUNK):
        part = reagents[start : start + CHUNK]
        own = qubos.energies(layout, np.pad(part, ((0, 0), (0, 2)), constant_values=EMPTY))[0]
        energies = sum((pairs[slot] for slot in part.T), own[:, None] + alone)
        bar = best[-1] if len(best) == count else np.inf
        best = np.sort(np.append(best, energies[energies < bar]))[:count]
    return best


def _sets(layout: Layout, factor: int) -> np.ndarray:
    levels, most = range(layout.sizes[factor]), layout.most[factor]
    sets = (
        members + (EMPTY,) * (most - size)
        for size in range(layout.fewest[factor], most + 1)
        for members in combinations(levels, size)
    )
    return np.fromiter(sets, dtype=np.dtype((np.int32, most)))


def one_problem(reagents: int, solvents: int, seed: int) -> dict[str, Any]:
    layout, rng = layout_of(reagents, solvents), np.random.default_rng(seed)
    qubos = random_qubo(layout, rng)
    start = time.process_time()
    ours = qubos.energies(layout, lowest(layout, qubos, TOP, rng))[0]
    seconds = time.process_time() - start
    slow = replace(ANNEALER, sweeps=LONGER * (ANNEALER.sweeps + 2))
    longer = qubos.energies(layout, lowest(layout, qubos, 1, rng, annealer=slow))[0, 0]
    true = exhaustive(layout, qubos, TOP)
    return {
        "seconds": seconds,
        "as_longer": bool(ours[0] <= longer + 1e-9),
        "as_exhaustive": bool(ours[0] <= true[0] + 1e-9),
        "of_top": int((ours <= true[-1] + 1e-9).sum()),
        "beat_random": int(
            (ours < qubos.energies(layout, layout.sample(AT_RANDOM, rng)).min()).sum()
        ),
    }


def search(jobs: Jobs) -> Measurements:
    # One at a time, since these are timed.
    calls = [(*size, seed) for size in SIZES for seed in jobs.seeds]
    found = replace(jobs, workers=1).run("Searches", one_problem, calls)
    rows: list[list[str]] = []
    for size in SIZES:
        runs = {key: [found[*size, seed][key] for seed in jobs.seeds] for key in found[calls[0]]}
        rows.append(
            [
                f"{layout_of(*size).census.size:,}",
                f"{np.median(runs['seconds']):.3f} (most {max(runs['seconds']):.3f})",
                *(
                    f"{sum(runs[key])} of {len(jobs.seeds)}"
                    for key in ("as_longer", "as_exhaustive")
                ),
                *(
                    f"{np.mean(runs[k]):.1f} (least {min(runs[k])})"
                    for k in ("of_top", "beat_random")
                ),
            ]
        )
    rows.append(["Paper: 1,871,327,836", "10, on a Digital Annealer", "-", "-", "-", "23"])
    header = [
        "Conditions",
        "CPU seconds",
        f"Best as in a run {LONGER}x longer",
        "Best as by listing all",
        f"Of the true top {TOP}",
        f"Better than {AT_RANDOM:,} random",
    ]
    table = Figures(f"The {TOP} best conditions of random QUBOs", header, rows)
    return Measurements([table], [], {"runs": [[*call, run] for call, run in found.items()]})
