"""`[cost]`: what a well costs, worked out from prices."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from platewise_agent.chemistry.solvents import Chem21, Ich
from platewise_agent.spec.section import Name, Number, Section
from platewise_agent.spec.targets import TargetSpec

COST = "cost"

Price = Annotated[Number, Field(ge=0)]


class CostSpec(Section):
    """`prices` gives, by factor, the price of each name, or of one unit of a numeric factor.

    `classes` adds, by factor, a charge for each solvent of a class, such as "hazardous".
    A factor's price is multiplied by the numeric factor that `times` names for it, or divided by
    the one in `over`. No condition above `at_most` is proposed. Unless told not to `optimize`,
    the campaign trades cost against its targets.
    """

    unit: str = ""
    prices: dict[Name, dict[Name, Price] | Price] = {}
    classes: dict[Name, dict[Chem21 | Ich, Price]] = {}
    times: dict[Name, Name] = {}
    over: dict[Name, Name] = {}
    at_most: Price | None = None
    optimize: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.at_most is None and not self.optimize:
            raise ValueError("optimize = false needs at_most; add it")
        return self

    @property
    def goal(self) -> TargetSpec:
        """Cost in the form of a target, though it is never measured."""
        return TargetSpec(goal="min", unit=self.unit, at_most=self.at_most, optimize=self.optimize)
