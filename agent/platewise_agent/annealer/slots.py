"""Annealing on slots, not bits: every state is an allowed condition, so no penalty is needed."""

from dataclasses import dataclass

import numpy as np

from platewise_agent.annealer.qubo import Qubos
from platewise_agent.space import EMPTY, Layout


@dataclass(frozen=True)
class SlotAnnealer:
    """Redraws one slot at a time from its exact conditional, in all replicas at once.

    Temperatures fall from `hot` to `cold`, in units of `Qubos.spread`. Two sweeps at zero follow.
    """

    sweeps: int = 8
    hot: float = 0.5
    cold: float = 0.2

    def __call__(
        self, layout: Layout, qubos: Qubos, replicas: int, rng: np.random.Generator
    ) -> np.ndarray:
        count, bit_count = len(qubos) * replicas, sum(layout.sizes)
        rows = layout.sample(count, rng)
        tables = _tables(layout, qubos)
        base = np.repeat(np.arange(len(qubos)) * (bit_count + 2), replicas)
        # Each slot's row in the tables. The last line is always on, and adds the linear terms.
        lines = np.vstack([layout.bits_of(rows).T, np.full(count, bit_count + 1)]) + base
        # Fresh Gumbel noise would cost more than the move, so moves take shifted views of one lot.
        longest = count * (max(layout.sizes) + 1)
        noise = np.log(rng.standard_exponential(longest + 4096, dtype=np.float32) + 1e-30)
        wide = [rule for rule in layout.forbidden if len(rule) > 2]
        rules = [[rule for rule in wide if factor in rule] for factor in range(len(tables))]
        empty = base + bit_count
        starts = [base + bits.start for bits in layout.bits]
        for heat in [*np.geomspace(self.hot, self.cold, self.sweeps).tolist(), 0.0, 0.0]:
            shifts = rng.integers(0, 4096, int(rows.shape[1])).tolist()
            heated = noise * heat
            for factor, table in enumerate(tables):
                size, first = layout.sizes[factor], layout.slots[factor].start
                for slot in range(first, first + layout.most[factor]):
                    lines[slot] = empty
                    field = np.add.reduce(table.take(lines, axis=0))
                    if heat:
                        field += heated[shifts[slot] :][: field.size].reshape(field.shape)
                    if slot - first < layout.fewest[factor] < layout.most[factor]:
                        field[:, size] = np.inf
                    for rule in rules[factor]:
                        others = [layout.meets(rows, f, m) for f, m in rule.items() if f != factor]
                        field[np.ix_(np.all(others, axis=0), np.flatnonzero(rule[factor]))] = np.inf
                    level = field.argmin(axis=1)
                    np.add(starts[factor], level, out=lines[slot])
                    if field.shape[1] > size:
                        np.copyto(lines[slot], empty, where=level == size)
                        level[level == size] = EMPTY
                    rows[:, slot] = level
        return layout.tidy(rows).reshape(len(qubos), replicas, -1)


def _tables(layout: Layout, qubos: Qubos) -> list[np.ndarray]:
    """For each factor, what every bit adds to each of its levels.

    The shape is (qubos × (bits + 2), levels). The two extra lines are an empty slot and the linear
    terms. A factor that may leave a slot empty has a last column for that.
    """
    scale = (1 / qubos.spread(layout)).astype(np.float32)[:, None, None]
    bit_count = sum(layout.sizes)
    tables = []
    for factor, bits in enumerate(layout.bits):
        size, optional = layout.sizes[factor], layout.fewest[factor] < layout.most[factor]
        table = np.zeros((len(qubos), bit_count + 2, size + optional), dtype=np.float32)
        table[:, :bit_count, :size] = qubos.quadratic[:, :, bits]
        table[:, -1, :size] = qubos.linear[:, bits]
        table *= scale
        table[:, np.arange(bits.start, bits.stop), np.arange(size)] = np.inf
        for rule in layout.forbidden:
            if factor in rule and len(rule) <= 2:
                other = [
                    layout.bits[f].start + np.flatnonzero(rule[f]) for f in rule if f != factor
                ]
                lines = other[0] if other else np.array([-1])
                table[:, lines[:, None], np.flatnonzero(rule[factor])] = np.inf
        tables.append(table.reshape(-1, table.shape[2]))
    return tables
