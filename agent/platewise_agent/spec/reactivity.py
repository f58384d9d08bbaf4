"""`[reactivity]`: what to do about substances that may consume each other in a well."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, field_validator

from platewise_agent.core.errors import nearest
from platewise_agent.spec.section import Name, Number, Section

if TYPE_CHECKING:
    from platewise_agent.spec.campaign import Spec

MAX_ALWAYS = 100
MAX_INTENDED = 2000


class ReactivitySpec(Section):
    """`always` gives the SMILES of what is in every well without being a factor.

    Each group in `intended` names factors or substances that are meant to react with each other.
    `penalty` is charged for each pair that may react, in spreads of the results.
    """

    action: Literal["warn", "penalize", "forbid"] = "warn"
    intended: tuple[Annotated[tuple[Name, ...], Field(min_length=2)], ...] = Field(
        default=(), max_length=MAX_INTENDED
    )
    always: dict[Name, str] = Field(default={}, max_length=MAX_ALWAYS)
    threshold: Number = Field(default=-6, ge=-20, le=10)
    penalty: Number = Field(default=2, gt=0, le=100)

    @field_validator("intended", mode="before")
    @classmethod
    def _one_group(cls, groups: Any) -> Any:
        alone = isinstance(groups, list) and groups and all(isinstance(x, str) for x in groups)
        return [groups] if alone else groups

    def faults(self, spec: "Spec") -> Iterator[str]:
        """Structures that cannot be read, and names that the campaign lacks."""
        from platewise_agent.chemistry.structures import canonical

        for name, smiles in self.always.items():
            try:
                canonical(smiles)
            except ValueError as error:
                yield f"reactivity.always.{name}: {error}; correct it"
        named = {name: factor.names for name, factor in spec.factors.items() if not factor.numeric}
        known = {*named, *in_every_well(spec), *(x for names in named.values() for x in names)}
        for name in sorted({name for group in self.intended for name in group} - known):
            remedy = nearest(name, sorted(known))
            yield f"reactivity.intended: {name!r} is no factor or substance; {remedy}"


def in_every_well(spec: "Spec") -> dict[str, str | None]:
    """What `[dosing]` and `always` add besides the factors, with the SMILES where it is given."""
    found: dict[str, str | None] = {}
    if spec.dosing:
        steps = spec.dosing.steps
        found = dict.fromkeys(filter(None, [spec.dosing.solvent, *(x.solvent for x in steps)]))
        found |= {step.add: spec.smiles_of(step) for step in steps if step.add}
    found = {name: smiles for name, smiles in found.items() if name not in spec.factors}
    return {**found, **(spec.reactivity.always if spec.reactivity else {})}
