"""`[results.compounds]` and `[results.peaks]`: which peak is what, and what targets they give."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from platewise_agent.spec.reaction import Structure
from platewise_agent.spec.section import Name, Number, Section
from platewise_agent.spec.targets import EXCESS, TargetSpec

PRODUCT = "product"
MAX_COMPOUNDS = 50

Quantity = Literal["assay yield", "ratio to standard", "area %", "conversion", "ratio", "ee"]


CompoundName = Annotated[
    Name, BeforeValidator(lambda x: f"{x:g} min" if type(x) in (int, float) else x)
]
"""A number stands for the peak at so many minutes."""


class CompoundSpec(Section):
    """`[results.compounds.NAME]`: how to tell a compound's peak. Any one key may be enough.

    `label` is its name in reports, `time` its retention time in minutes, and `mz` an ion of it,
    negative for an anion. The product and the substrates have their structures from `[reaction]`.
    """

    label: Name | None = None
    time: Number | None = Field(default=None, gt=0)
    structure: Structure | None = None
    mz: Number | None = None
    kind: Literal["product", "starting material", "impurity", "standard", "ignored"] | None = None


class PeakSpec(Section):
    """`[results.peaks.TARGET]`: a target worked out from peak areas.

    `product`, `standard` and `against` name compounds, or columns of areas.
    `response_factor` is the product's area per mole over the standard's, or a column of them.
    `standard_equivalents` is moles of standard per mole of the limiting reagent.
    """

    quantity: Quantity | None = None
    product: CompoundName = PRODUCT
    standard: CompoundName | None = None
    against: CompoundName | None = None
    response_factor: Number | Name | None = None
    standard_equivalents: Number | None = Field(default=None, gt=0)

    @field_validator("response_factor", mode="before")
    @classmethod
    def _positive_or_a_column(cls, factor: Any) -> Any:
        if isinstance(factor, str | None) or (type(factor) in (int, float) and 0 < factor < 1e15):
            return factor
        raise ValueError("should be a number above 0, or the name of a column")

    @property
    def names(self) -> list[str]:
        return [name for name in (self.product, self.standard, self.against) if name]

    def quantity_of(self, name: str, target: TargetSpec) -> Quantity:
        """The one stated, or else the one that the target's name and measure imply."""
        if self.quantity:
            return self.quantity
        if "conversion" in name.casefold() and (self.against or not self.standard):
            return "conversion"
        if self.against:
            return "ee" if EXCESS.search(name) else "ratio"
        if target.measure == "area %" or target.measure == "ratio to standard":
            return target.measure
        return "assay yield"

    def faults(self, name: str, target: TargetSpec) -> Iterator[str]:
        quantity = self.quantity_of(name, target)
        calibration = (self.response_factor, self.standard_equivalents)
        measured = quantity in ("assay yield", "ratio to standard", "area %")
        if (measured and target.measure not in (None, quantity)) or (
            quantity == "assay yield" and not target.percent
        ):
            yield (
                "peak areas give an assay yield, a ratio to standard or area %; "
                f"set one as the measure of targets.{name}"
            )
        elif quantity in ("assay yield", "ratio to standard") and not self.standard:
            yield f'needs a standard; name it, or set measure = "area %" in targets.{name}'
        elif quantity == "assay yield" and None in calibration:
            yield (
                "a yield needs response_factor and standard_equivalents; "
                f'give both, or set measure = "ratio to standard" in targets.{name}'
            )
        elif quantity != "assay yield" and calibration != (None, None):
            yield f"{quantity} is not calibrated; remove response_factor and standard_equivalents"
        elif quantity in ("ratio", "ee") and not self.against:
            yield f"{quantity} compares two compounds; name the second as `against`"
        elif quantity == "ratio" and target.percent:
            yield f"a ratio is no percentage; give targets.{name} no unit"
        if len(set(self.names)) < len(self.names):
            yield "names one compound twice; correct it"
