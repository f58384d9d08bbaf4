"""One source of earlier experiments, a column per factor."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from platewise_agent.core.conditions import Condition, Level
from platewise_agent.spec import Spec, Substance, TargetSpec

SIMULATED = "its results are simulated"
APART = "\0"
"""Starts the name of a factor that only the source has, which no campaign's can."""

_PRODUCT = re.compile(r"yield|conversion|^product\b", re.I)


@dataclass(frozen=True, eq=False)
class Varied:
    """A factor of a source, with its level in each well and the SMILES of those that have one.

    A number that was not written down is NaN. It is a `substrate` if the source says so.
    """

    levels: Sequence[Level]
    structures: Mapping[str, str] = field(default_factory=dict)
    unit: str = ""
    substrate: bool = False

    @property
    def numeric(self) -> bool:
        return isinstance(self.levels[0], float)

    @cached_property
    def different(self) -> set[Level]:
        return set(self.levels)

    @property
    def members(self) -> list[Level]:
        """The different names or numbers, with sets taken apart."""
        different = dict.fromkeys(self.levels)
        return [*{one: 0 for x in different for one in (x if isinstance(x, tuple) else (x,))}]


@dataclass(frozen=True, eq=False)
class Source:
    """`values`, shape (wells,), are results of `target`, which people know as `measure`.

    `columns` names the source's factor for some of the campaign's. `notes` say what was done to it.
    A source without wells is of no use, and its last note says why. It is `opposed` if more of
    its measure goes with less of the campaign's.
    """

    name: str
    factors: Mapping[str, Varied] = field(default_factory=dict)
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    target: TargetSpec = field(default_factory=TargetSpec)
    measure: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    opposed: bool = False

    @classmethod
    def of(
        cls,
        name: str,
        spec: Spec,
        target: str,
        conditions: Sequence[Condition],
        values: np.ndarray,
        retired: Mapping[str, Mapping[str, Substance]] | None = None,
    ) -> "Source":
        """The wells of a campaign, with `values` for one of its targets."""
        factors = {
            role: Varied([smiles] * len(conditions), {smiles: smiles}, substrate=True)
            for role, smiles in spec.reaction.substrates.items()
        }
        for factor, described in spec.factors.items():
            if all(factor in condition for condition in conditions):
                substances = {**(retired or {}).get(factor, {}), **(described.substances or {})}
                structures = {level: substance.smiles for level, substance in substances.items()}
                factors[factor] = Varied(
                    [c[factor] for c in conditions],
                    structures,
                    described.unit,
                    factor in spec.substrate_factors,
                )
        measured = spec.targets[target]
        return cls(name, factors, values, measured, measured.label(target))

    def only(self, kept: np.ndarray, why: str) -> "Source":
        """The wells in a mask, with a note on those left out."""
        if kept.all():
            return self
        wells = np.flatnonzero(kept).tolist()
        factors = {
            name: replace(factor, levels=[factor.levels[well] for well in wells])
            for name, factor in self.factors.items()
        }
        note = f"{len(kept) - len(wells):,} wells left out: {why}"
        return replace(self, factors=factors, values=self.values[kept], notes=(*self.notes, note))

    def unused(self, why: str) -> "Source":
        return Source(self.name, notes=(*self.notes, why))


def measures_product(spec: Spec, name: str) -> bool:
    """Whether a target says how much product there is, on whatever scale."""
    target = spec.targets[name]
    return target.goal == "max" and bool(target.measure or _PRODUCT.search(name))
