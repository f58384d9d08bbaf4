"""A model's conditions for stated substrates, as a space to search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from platewise_agent.annealer import Qubos
from platewise_agent.core.conditions import level_text
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.models.descriptors import Description
from platewise_agent.models.lowest import fitted_qubo, lowest
from platewise_agent.models.protocol import Cases, Examples, Predictor
from platewise_agent.models.qubo.model import Qubo
from platewise_agent.models.reactions import with_agents
from platewise_agent.models.schema import UNKNOWN, Input, Schema
from platewise_agent.space import EMPTY, Factor, Layout
from platewise_agent.tables import Table, TableSource, read_table

MAX_TOP = 1000
MAX_FREE_LEVELS = 6000
MAX_SEARCHES = 1000

Choose = Mapping[str, tuple[int, int]]
Stated: TypeAlias = "Mapping[str, str | float] | TableSource | None"


def stated_table(schema: Schema, stated: Stated) -> Table:
    """What is stated, as a table. A misspelt name is refused, since it would be searched."""
    names = [*schema.headings, *(one.name for one in schema.inputs if not one.side)]
    if stated is None or isinstance(stated, Mapping):
        frame = pd.DataFrame([{**(stated or {}), "": "one search"}], dtype=object)
        table = replace(read_table(frame), source="--fix")
        read = {table.find(name) for name in names}
        for column, name in enumerate(table.header):
            if name and column not in read:
                raise PlatewiseError(f"the model has no factor {name!r}; {nearest(name, names)}")
        return table
    table = read_table(stated, expect=names)
    if all(table.find(name) is None for name in names):
        raise table.error(f"has none of the model's columns; {nearest('', names)}")
    if not 1 <= len(table.rows) <= MAX_SEARCHES:
        raise table.error(f"has {len(table.rows):,} rows; give 1 to {MAX_SEARCHES:,} to search for")
    return table


def set_sizes(schema: Schema, choose: Choose) -> dict[str, tuple[int, int]]:
    """By name, the fewest and most members to search for in each set."""
    sets = {one.name: one for one in schema.factors if one.choose}
    for name, (fewest, most) in choose.items():
        if name not in sets:
            remedy = nearest(name, sets) if sets else "leave out --choose"
            raise PlatewiseError(f"{name!r} is not one of the model's sets; {remedy}")
        limit = max(sets[name].choose or ())
        if not 0 <= fewest <= most or not 1 <= most <= limit:
            raise PlatewiseError(f"training had sets of up to {limit} {name}; choose within that")
    return {name: choose.get(name, one.choose or (1, 1)) for name, one in sets.items()}


@dataclass(frozen=True, eq=False)
class Search:
    """One `case`, whose `unstated` factors are to get levels that were seen in training.

    One that describes another follows it, and the rest are `free`.
    """

    schema: Schema
    examples: Examples
    predictor: Predictor
    case: Cases
    unstated: list[int]
    choose: Choose
    descriptions: Mapping[int, Description]

    @cached_property
    def free(self) -> list[int]:
        return [number for number in self.unstated if number not in self.descriptions]

    @cached_property
    def factors(self) -> list[Factor]:
        return [self.case.space.factors[f] for f in self.free]

    @cached_property
    def layout(self) -> Layout:
        """The free factors' space. A setting that was not given is no choice."""
        if not self.free:
            raise PlatewiseError(
                "every factor is stated, so nothing is left to search; state fewer"
            )
        sizes = tuple(factor.offered for factor in self.factors)
        if sum(sizes) > MAX_FREE_LEVELS:
            raise PlatewiseError(
                f"the factors to search have {sum(sizes):,} levels, and the limit is "
                f"{MAX_FREE_LEVELS:,}; state the substrates with --fix"
            )
        fewest, most = zip(*(self.choose.get(f.name, (1, 1)) for f in self.factors), strict=True)
        unknown = tuple(
            {number: np.arange(factor.offered) == factor.offered - 1}
            for number, factor in enumerate(self.factors)
            if factor.spec.numeric and factor.levels[factor.offered - 1] == UNKNOWN
        )
        return Layout(sizes, fewest, most, (*unknown, *self._misdescribed()))

    def _misdescribed(self) -> Iterator[dict[int, np.ndarray]]:
        """Rules against the levels that what is stated does not describe."""
        fitting: dict[int, np.ndarray] = {}
        for number, (owner, levels) in self.descriptions.items():
            if number not in self.unstated and owner in self.free:
                fitting[owner] = fitting.get(owner, True) & (levels == _held(self.case, number))
                if not fitting[owner].any():
                    name, described = (self.schema.factors[n].name for n in (number, owner))
                    raise PlatewiseError(f"no {described} in training has that {name}; state one")
        return (
            {self.free.index(owner): ~fits} for owner, fits in fitting.items() if not fits.all()
        )

    def _describe(self, cases: Cases) -> None:
        for number, (owner, levels) in self.descriptions.items():
            if number not in self.unstated:
                continue
            if (_held(cases, owner) >= len(levels)).any():
                name, described = (self.schema.factors[n].name for n in (number, owner))
                raise PlatewiseError(f"a new {described} has a {name} of its own; state that too")
            _held(cases, number)[:] = levels[_held(cases, owner)]

    def cases(self, rows: np.ndarray) -> Cases:
        """The whole cases of some rows of `layout`."""
        cases = self.case.take(np.zeros(len(rows), dtype=int))
        for number, slots, most in zip(self.free, self.layout.slots, self.layout.most, strict=True):
            part = cases.rows[:, cases.space.layout.slots[number]]
            part[:], part[:, :most] = EMPTY, rows[:, slots]
        self._describe(cases)
        if sided := tuple(f for f in self.free if self.schema.factors[f].side):
            written, added = (self.case.reactions or ("",))[0], cases.molecules(sided)
            cases = replace(cases, reactions=tuple(with_agents(written, one) for one in added))
        if not cases.products:
            found = [self._products.get(key) for key in cases.molecules(cases.substrates)]
            cases = replace(cases, products=tuple(map(str, found)) if all(found) else None)
        return cases

    @cached_property
    def _products(self) -> dict[tuple[str, ...], str | None]:
        """The product of each set of substrates that had only one in training."""
        cases, found = self.examples.cases, dict[tuple[str, ...], str | None]()
        for key, product in zip(
            cases.molecules(cases.substrates), cases.products or (), strict=False
        ):
            found[key] = product if found.get(key, product) == product else None
        return found

    def _energy(self, rows: np.ndarray) -> np.ndarray:
        return -self.examples.target.sign * self.predictor.predict(self.cases(rows)).predicted

    def _own_qubo(self, rng: np.random.Generator) -> Qubos | None:
        moved = (x.owner in self.free for n, x in self.descriptions.items() if n in self.unstated)
        if not isinstance(self.predictor, Qubo) or any(moved):
            return None
        qubos = self.predictor.qubos(self.cases(self.layout.sample(1, rng)), self.free)
        sign = -self.examples.target.sign
        return Qubos(sign * qubos.linear, sign * qubos.quadratic)

    def qubo(self, rng: np.random.Generator) -> Qubos:
        """The model's own QUBO over `layout`, or the nearest to a model that is none."""
        return self._own_qubo(rng) or fitted_qubo(self.layout, self._energy, rng)

    def best(self, count: int, rng: np.random.Generator) -> np.ndarray:
        own = self._own_qubo(rng)
        return lowest(self.layout, own, count, rng, None if own else self._energy)

    def columns(self, rows: np.ndarray) -> dict[str, list[str | float]]:
        """The rows by name, under the headings that `predict` reads."""
        columns, cases = {}, self.cases(rows)
        for number in self.unstated:
            factor, slots = cases.space.factors[number], cases.space.layout.slots[number]
            levels = [factor.decode(row) for row in cases.rows[:, slots].tolist()]
            cells = [level if isinstance(level, float) else level_text(level) for level in levels]
            columns[heading_of(self.schema.factors[number])] = cells
        return columns


def _held(cases: Cases, factor: int) -> np.ndarray:
    """A view of each case's level of a factor that is no set."""
    return cases.rows[:, cases.space.layout.slots[factor]][:, 0]


def heading_of(one: Input) -> str:
    return one.column or one.structures or one.name
