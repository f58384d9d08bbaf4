"""`[substrates]`: the factors that are the reaction's scope, and not choices to optimize."""

from collections.abc import Iterator
from math import prod
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, field_validator

from platewise_agent.core.errors import nearest
from platewise_agent.spec.section import Name, Section

if TYPE_CHECKING:
    from platewise_agent.spec.campaign import Spec

MAX_SUBSTRATES = 2500


class SubstratesSpec(Section):
    """A substrate is one level of each of the `factors`.

    The `goal` is the best conditions for `each`, or one set of conditions for all: the best on
    `average`, or on the `worst` substrate.
    """

    factors: tuple[Name, ...] = Field(min_length=1)
    goal: Literal["each", "average", "worst"] = "each"

    @field_validator("factors", mode="before")
    @classmethod
    def _one_alone(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @property
    def text(self) -> str:
        """The goal in words."""
        names = " and ".join(self.factors)
        return {
            "each": f"the best conditions for each {names}",
            "average": f"the conditions that are best on average over every {names}",
            "worst": f"the conditions that are best for their worst {names}",
        }[self.goal]

    def faults(self, spec: "Spec") -> Iterator[str]:
        """What keeps the campaign from being split into substrates and conditions."""
        place = "substrates.factors"
        for name in self.factors:
            if name not in spec.factors:
                yield f"{place}: {name!r} is not a factor; {nearest(name, spec.factors)}"
            elif spec.factors[name].choose:
                yield f"{place}: {name} is a set; give each substrate a level of its own"
        marked = [factor for name, factor in spec.factors.items() if name in self.factors]
        if len(marked) == len(spec.factors):
            yield f"{place}: no factor is left to optimize; add one, such as a ligand"
        if (count := prod(len(factor.levels) for factor in marked)) > MAX_SUBSTRATES:
            yield f"{place}: {count:,} substrates, and the limit is {MAX_SUBSTRATES:,}; drop some"
        if any(target.window for target in spec.targets.values()):
            yield "substrates: a scope ranks conditions, which a window cannot; give a goal"
        if len(spec.steering) > 1 or (spec.cost and spec.cost.optimize):
            yield "substrates: a scope has one goal; keep one target, and limit cost with at_most"
