"""Prices on rows of integers."""

import numpy as np

from platewise_agent.annealer import Qubos
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_agent.spec.prices import Prices


class Costs:
    """Each term is a factor, its levels' prices, and the factor and amounts that scale them."""

    def __init__(self, spec: Spec, space: Space) -> None:
        self._layout = space.layout
        prices, index = Prices(spec), list(spec.factors).index
        self._terms: list[tuple[int, np.ndarray, int | None, np.ndarray]] = []
        for name in prices.by_factor:
            each = [prices.price(name, level) for level in space.factors[index(name)].levels]
            by = index(other) if (other := prices.scaled_by(name)) else None
            amounts = (
                [] if by is None else [prices.scale(name, x) for x in space.factors[by].levels]
            )
            self._terms.append((index(name), np.append(each, 0.0), by, np.array(amounts)))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Shape (rows,), with NaN where a level has no price."""
        total, slots = np.zeros(len(rows)), self._layout.slots
        for factor, each, by, amounts in self._terms:
            price = each[rows[:, slots[factor]]].sum(axis=1)
            total += price if by is None else price * amounts[rows[:, slots[by].start]]
        return total

    def qubo(self) -> Qubos:
        """The cost of the offered levels, exactly."""
        bits, sizes = self._layout.bits, self._layout.sizes
        linear = np.zeros(sum(sizes), dtype=np.float32)
        pairs = np.zeros((sum(sizes),) * 2, dtype=np.float32)
        for factor, each, by, amounts in self._terms:
            if by is None:
                linear[bits[factor]] += each[: sizes[factor]]
            else:
                pairs[bits[factor], bits[by]] += np.outer(
                    each[: sizes[factor]], amounts[: sizes[by]]
                )
        return Qubos(linear[None], (pairs + pairs.T)[None])
