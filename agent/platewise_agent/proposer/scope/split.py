"""Rows as a substrate and the conditions that it is run under."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from platewise_agent.annealer import Qubos, open_annealer
from platewise_agent.core.conditions import Level
from platewise_agent.domain.answer import condition_text
from platewise_agent.domain.outlook import Outlook
from platewise_agent.proposer.acquisition.objective import Objective, Wrapper
from platewise_agent.proposer.situation import Situation
from platewise_agent.space import distinct, row_keys
from platewise_agent.space.feasible import FeasibleSet

SAMPLED = 2000
DRAWS = 24
REPLICAS = 8
COEFFICIENTS = 40_000_000


@dataclass(frozen=True, eq=False)
class SubstrateSplit:
    """A row of conditions has 0 for each substrate factor, and a substrate 0 everywhere else."""

    now: Situation

    @cached_property
    def factors(self) -> list[int]:
        assert self.now.spec.substrates is not None
        names = self.now.spec.substrates.factors
        return [f for f, factor in enumerate(self.now.space.factors) if factor.name in names]

    @cached_property
    def _marked(self) -> np.ndarray:
        layout = self.now.space.layout
        return np.repeat([f in self.factors for f in range(len(layout.sizes))], layout.widths)

    def substrates_of(self, rows: np.ndarray) -> np.ndarray:
        return rows * self._marked

    def conditions_of(self, rows: np.ndarray) -> np.ndarray:
        return rows * ~self._marked

    @cached_property
    def allowed(self) -> FeasibleSet:
        """Every row that the rules allow, measured or not."""
        return self.now.runnable

    @cached_property
    def substrates(self) -> np.ndarray:
        """Those that no rule forbids outright, and that the lab has."""
        layout = self.allowed.layout
        if self.allowed.remaining is not None:
            return np.unique(self.substrates_of(self.allowed.remaining), axis=0)
        levels = [*product(*(range(layout.sizes[f]) for f in self.factors))]
        rows = np.zeros((len(levels), len(self._marked)), dtype=int)
        rows[:, [layout.slots[f].start for f in self.factors]] = levels
        for rule in layout.forbidden:
            if rule.keys() <= {*self.factors}:
                rows = rows[~np.all([layout.meets(rows, f, m) for f, m in rule.items()], axis=0)]
        return rows

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        """The index in `substrates` of each row's, or -1 for one that is out of the scope."""
        return places_in(self.substrates, self.substrates_of(rows))

    def contenders(self, objective: Objective, count: int, rng: np.random.Generator) -> np.ndarray:
        """At most `count` conditions, which some draw finds best on the average substrate."""
        layout, measured = self.allowed.layout, objective.leaders(SAMPLED)
        seen = [self.allowed.keep(measured), self.allowed.sample(SAMPLED, rng)]
        conditions = distinct(self.conditions_of(np.vstack(seen)))
        if len(conditions) <= count:
            return conditions
        draws = int(np.clip(COEFFICIENTS // sum(layout.sizes) ** 2, 2, DRAWS))
        qubos = self.averaged(objective.draws(draws, rng))
        minima = open_annealer(self.now.spec.method)(layout, qubos, REPLICAS, rng)
        found = self.allowed.keep(np.vstack(list(minima)))
        near = self.allowed.neighbours(np.vstack([found, seen[0][:10]]), SAMPLED, rng)
        conditions = distinct(np.vstack([conditions, self.conditions_of(np.vstack([found, near]))]))
        ranks = qubos.energies(layout, conditions).argsort(axis=1).argsort(axis=1)
        # The last draw is the model's mean, whose favourites must all be there.
        order = np.argsort(np.minimum(ranks.min(axis=0), ranks[-1] / draws), kind="stable")
        proven = distinct(self.conditions_of(seen[0]))[: count // 5]
        return distinct(np.vstack([proven, conditions[order]]))[:count]

    def averaged(self, qubos: Qubos) -> Qubos:
        """The energies on the average substrate, whichever a row has."""
        layout = self.now.space.layout
        share = np.zeros(sum(layout.sizes) + 1, dtype=np.float32)
        bits = layout.bits_of(self.substrates)[:, self._marked]
        np.add.at(share, bits, 1 / len(self.substrates))
        kept = np.repeat([f not in self.factors for f in range(len(layout.sizes))], layout.sizes)
        linear = (qubos.linear + qubos.quadratic @ share[:-1]) * kept
        return Qubos(linear, qubos.quadratic * np.outer(kept, kept))

    def named(self, row: np.ndarray) -> tuple[dict[str, Level], dict[str, Level]]:
        """A row's substrate and its conditions."""
        space = self.now.space
        levels, marked = space.decode(row[None])[0], {space.factors[f].name for f in self.factors}
        substrate = {name: level for name, level in levels.items() if name in marked}
        return substrate, {name: level for name, level in levels.items() if name not in marked}

    def text(self, levels: dict[str, Level]) -> str:
        return condition_text(levels, self.now.spec)


@dataclass(frozen=True, eq=False)
class Scoped(Wrapper):
    """An objective over substrates, which has an answer for them whether or not wells are left."""

    split: SubstrateSplit

    @abstractmethod
    def answers(self) -> Outlook: ...

    def outlook(self, untried: np.ndarray | None) -> Outlook:
        if not self.fitted.models:
            return self.inner.outlook(untried)
        found = self.answers()
        return replace(self.inner.outlook(None), scope=found.scope) if untried is None else found


def places_in(among: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The index of each row `among` others, or -1."""
    index = {key: n for n, key in enumerate(row_keys(among))}
    return np.array([index.get(key, -1) for key in row_keys(rows)], dtype=int)


def crossed(conditions: np.ndarray, substrates: np.ndarray) -> np.ndarray:
    """Every pair as a row, substrates fastest."""
    return (conditions[:, None] + substrates).reshape(-1, conditions.shape[1])
