"""Where names and SMILES stop: conditions to rows of integers, and back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.space.clashes import Clashes
from platewise_agent.space.factor import Factor
from platewise_agent.space.layout import Layout, distinct
from platewise_agent.spec import Spec, Substance

SAMPLED = 3000
SAMPLED_PER_LEVEL = 10


@dataclass(frozen=True, eq=False)
class Space:
    """The factors, and the `layout` of the conditions that may be proposed.

    `clashes` are the levels that may react with each other, if the campaign acts on those.
    """

    factors: tuple[Factor, ...]
    layout: Layout
    clashes: Clashes | None = None

    @classmethod
    def of(
        cls,
        spec: Spec,
        seen: Sequence[Condition] = (),
        retired: Mapping[str, Mapping[str, Substance]] | None = None,
    ) -> "Space":
        """The spec's space, able to encode the conditions in `seen` as well."""
        factors, slots = [], []
        for name, factor in spec.factors.items():
            levels = {condition[name] for condition in seen}
            factors.append(Factor.of(name, factor, levels, (retired or {}).get(name, {})))
            slots.append(max([0, *(len(level) for level in levels if isinstance(level, tuple))]))
        index = {factor.name: number for number, factor in enumerate(factors)}

        def mask(name: str, matches: Callable[[Level], bool]) -> np.ndarray:
            factor = factors[index[name]]
            return np.array([matches(level) for level in factor.levels[: factor.offered]])

        required = [rule for one in spec.require for rule in one.rules(spec.factors)]
        layout = Layout(
            sizes=tuple(factor.offered for factor in factors),
            fewest=tuple(factor.choose[0] for factor in factors),
            most=tuple(factor.choose[1] for factor in factors),
            forbidden=tuple(
                {index[name]: mask(name, clause.matches) for name, clause in rule.items()}
                for rule in (*spec.rules, *required)
            ),
            spare=tuple(max(n - f.choose[1], 0) for f, n in zip(factors, slots, strict=True)),
        )
        return cls(tuple(factors), layout)

    @property
    def size(self) -> int:
        """How many conditions are allowed."""
        return self.layout.census.size

    @property
    def exact(self) -> bool:
        """False if the rules are so entangled that `size` is an estimate."""
        return self.layout.census.exact

    @property
    def continuous(self) -> float:
        """The share of the factors with a choice of levels that are ranges."""
        varied = [factor for factor in self.factors if factor.offered > 1]
        return sum(factor.spec.range is not None for factor in varied) / max(len(varied), 1)

    def encode(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Rows of shape (conditions, slots)."""
        parts = []
        for factor, width in zip(self.factors, self.layout.widths, strict=True):
            levels = [condition[factor.name] for condition in conditions]
            codes = {level: factor.encode(level, width) for level in set(levels)}
            parts.append(np.array([codes[level] for level in levels], dtype=int).reshape(-1, width))
        return np.hstack(parts)

    def decode(self, rows: np.ndarray) -> list[Condition]:
        places = list(zip(self.factors, self.layout.slots, strict=True))
        return [{f.name: f.decode(row[slots]) for f, slots in places} for row in rows.tolist()]

    def sample(self) -> list[Condition]:
        """Different allowed conditions, enough to hold every level, and the same each time."""
        if not self.size:
            return []
        count = max(SAMPLED, SAMPLED_PER_LEVEL * max(self.layout.sizes))
        return self.decode(distinct(self.layout.sample(count, np.random.default_rng(0))))

    def as_offered(self, rows: np.ndarray) -> np.ndarray:
        """Rows in which each number is the nearest level on offer."""
        rows = rows.copy()
        for factor, slots in zip(self.factors, self.layout.slots, strict=True):
            if factor.spec.numeric:
                rows[:, slots] = factor.gaps[:, : factor.offered].argmin(axis=1)[rows[:, slots]]
        return rows

    def as_planned(self, rows: np.ndarray) -> np.ndarray:
        """Rows in which a logged number, such as 61.2 °C, is the offered level close to it."""
        rows = rows.copy()
        for factor, slots in zip(self.factors, self.layout.slots, strict=True):
            if factor.spec.numeric:
                rows[:, slots] = factor.planned[rows[:, slots]]
        return rows
