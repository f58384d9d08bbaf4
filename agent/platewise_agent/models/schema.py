"""How a model reads a table: its factors, their columns, and the levels it was fitted to."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from platewise_agent.space import Factor, Layout, Space
from platewise_agent.spec import FactorSpec, Substance

UNKNOWN = "not given"
"""The level of a number whose cell is empty."""

Side = Literal["reactants", "agents"]
NewLevel = tuple[str | float, str | None]
"""A level never seen in training, and its canonical SMILES if it has one."""


class SavedSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Input(SavedSection):
    """One factor. `smiles` has each substance's canonical SMILES, if it is known.

    `column` is the heading of its names or numbers, and `structures` that of its SMILES. A factor
    with a `side` comes out of the reaction SMILES. A row holds `choose` levels if that is given.
    `binned` levels are quantiles of many numbers. A factor that is not `modelled` had one level in
    training, and is read only to flag another.
    """

    name: str
    kind: Literal["substances", "labels", "values"]
    levels: tuple[float | str, ...]
    smiles: tuple[str | None, ...] = ()
    column: str | None = None
    structures: str | None = None
    side: Side | None = None
    unit: str = ""
    choose: tuple[int, int] | None = None
    substrate: bool = False
    binned: bool = False
    modelled: bool = True

    def factor(self, new: Sequence[NewLevel] = ()) -> Factor:
        """The factor, with some new levels after the known ones."""
        levels: object = tuple(x for x in self.levels if x != UNKNOWN or self.kind != "values")
        if self.kind == "substances":
            substances = (Substance.model_construct(smiles=one or "") for one in self.smiles)
            levels = dict(zip(self.levels, substances, strict=True))
        # Not validated, since a table may have more levels than a campaign file.
        spec = FactorSpec.model_construct(
            None, **{self.kind: levels}, unit=self.unit, choose=self.choose
        )
        known = self.smiles or (None,) * len(self.levels)
        names, smiles = zip(*zip(self.levels, known, strict=True), *new, strict=True)
        structures = {str(n): s for n, s in zip(names, smiles, strict=True) if s is not None}
        return Factor(self.name, spec, names, len(self.levels), smiles, structures, anchored=True)


class Schema(SavedSection):
    """`product` is the heading of the products' SMILES.

    `reaction` has that of reaction SMILES, or those of their three parts, empty for a missing one.
    """

    inputs: tuple[Input, ...]
    reaction: tuple[str, ...] = ()
    product: str | None = None

    @property
    def factors(self) -> tuple[Input, ...]:
        """The inputs that are in the model's space."""
        return tuple(one for one in self.inputs if one.modelled)

    @property
    def substrates(self) -> tuple[int, ...]:
        return tuple(number for number, one in enumerate(self.factors) if one.substrate)

    @property
    def headings(self) -> list[str]:
        named = [heading for one in self.inputs for heading in (one.column, one.structures)]
        return list(filter(None, [*named, *self.reaction, self.product]))

    def space(self, new: Sequence[Sequence[NewLevel]] = (), widths: Sequence[int] = ()) -> Space:
        """The space of the training rows, with each factor's new levels and needed slots."""
        inputs = self.factors
        fewest, most = zip(*(one.choose or (1, 1) for one in inputs), strict=True)
        spare = tuple(max(width - usual, 0) for width, usual in zip(widths, most, strict=False))
        layout = Layout(tuple(len(one.levels) for one in inputs), fewest, most, spare=spare)
        factors = (one.factor(new[i] if new else ()) for i, one in enumerate(inputs))
        return Space(tuple(factors), layout)
