"""The best distinct conditions of a space of any size."""

from collections.abc import Callable

import numpy as np

from platewise_agent.annealer import Qubos, SlotAnnealer
from platewise_agent.models.qubo import descent
from platewise_agent.space import Layout, distinct, row_keys
from platewise_agent.space.feasible import FeasibleSet

Energy = Callable[[np.ndarray], np.ndarray]
"""From rows of shape (n, slots) to shape (n,), where lower is better."""

LISTED = 5000
SAMPLED = 2000
ANNEALER = SlotAnnealer(sweeps=16, hot=0.7, cold=0.15)
REPLICAS = 384


def lowest(
    layout: Layout,
    qubos: Qubos | None,
    count: int,
    rng: np.random.Generator,
    energy: Energy | None = None,
    annealer: SlotAnnealer = ANNEALER,
) -> np.ndarray:
    """Up to `count` rows, best first, by `energy` or else by the one QUBO itself.

    A small space is listed. In any other, the QUBO, or one fitted to `energy`, is annealed. Then
    every neighbour of the best rows is tried, until they stay the best.
    """

    def exact(rows: np.ndarray) -> np.ndarray:
        assert qubos is not None
        return qubos.energies(layout, rows)[0]

    score, feasible = energy or exact, FeasibleSet(layout, layout.sample(0, rng))
    if listed := layout.census.size <= max(LISTED, count):
        rows = feasible.sample(layout.census.size, rng)
    else:
        guide = qubos or fitted_qubo(layout, score, rng)
        rows = distinct(annealer(layout, guide, REPLICAS, rng)[0])
    rows, energies = _best(rows, score(rows), count)
    tried: set[bytes] = set()
    while not listed and len(fresh := distinct(rows, tried)):
        tried.update(row_keys(fresh))
        every = len(fresh) * (max(layout.sizes) + 1) * sum(layout.most)
        near = distinct(feasible.neighbours(fresh, every, rng), tried | set(row_keys(rows)))
        if len(near):
            rows, energies = _best(np.vstack([rows, near]), np.append(energies, score(near)), count)
    return rows


def _best(rows: np.ndarray, energies: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(energies, kind="stable")[:count]
    return rows[order], energies[order]


def fitted_qubo(layout: Layout, energy: Energy, rng: np.random.Generator) -> Qubos:
    """The QUBO that comes nearest to any energy, on conditions drawn at random."""
    rows = FeasibleSet(layout, layout.sample(0, rng)).sample(SAMPLED, rng)
    values, bits = energy(rows), sum(layout.sizes)
    x = np.zeros((len(rows), bits + 1), dtype=np.float32)
    np.put_along_axis(x, layout.bits_of(rows), 1, axis=1)
    y = (values - values.mean()) / (values.std() or 1)
    forms = descent.regularized(x[:, :bits], y, np.ones(bits, dtype=np.float32), 1, rng)
    return forms.reduced(np.zeros(bits, dtype=np.float32), np.eye(bits, dtype=np.float32))
