"""`[results]`: how this lab's files of results are to be read."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from platewise_agent.core.errors import nearest
from platewise_agent.spec.section import Name, Number, Section
from platewise_agent.spec.targets import TargetSpec

PLACE_COLUMNS = ("well", "plate", "sample")


class PeakSpec(Section):
    """`[results.peaks.TARGET]`: a target worked out from two peak areas.

    `product` and `standard` name columns, or compounds in a table with a row per peak.
    `response_factor` is the product's area per mole over the standard's, or a column of them.
    `standard_equivalents` is moles of standard per mole of the limiting reagent.
    """

    product: Name
    standard: Name
    response_factor: Number | Name | None = None
    standard_equivalents: Number | None = Field(default=None, gt=0)

    @field_validator("response_factor", mode="before")
    @classmethod
    def _positive_or_a_column(cls, factor: Any) -> Any:
        if isinstance(factor, str | None) or (type(factor) in (int, float) and 0 < factor < 1e15):
            return factor
        raise ValueError("should be a number above 0, or the name of a column")


class ResultsSpec(Section):
    """Nothing here is needed for a table whose columns are named after the targets.

    `columns` gives the heading of a target, a factor or one of `PLACE_COLUMNS`.
    `map` leads from each position of the analysis plate to a well, or to "" for none.
    `quadrant` is where the plate's A1 lands when it is stamped into one four times its size.
    """

    columns: dict[Name, Name] = {}
    unit: Literal["percent", "fraction"] | None = None
    nd: Literal["zero", "failed"] | None = None
    trace: Number = Field(default=5, gt=0, lt=100)
    sheet: Name | None = None
    ignore: tuple[Name, ...] = ()
    peaks: dict[Name, PeakSpec] = {}
    map: dict[Name, str] | None = None
    quadrant: Literal["A1", "A2", "B1", "B2"] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.map is not None and self.quadrant is not None:
            raise ValueError("map and quadrant both say where the wells went; remove one")
        return self

    def faults(self, factors: list[str], targets: Mapping[str, TargetSpec]) -> Iterator[str]:
        """What this section names that the campaign lacks, or leaves out that it needs."""
        known = [*targets, *factors, *PLACE_COLUMNS]
        for name in self.columns:
            if name not in known:
                yield f"columns: {name!r} is no target or factor; {nearest(name, known)}"
        for name, peaks in self.peaks.items():
            calibration = (peaks.response_factor, peaks.standard_equivalents)
            if name not in targets:
                yield f"peaks: {name!r} is not a target; {nearest(name, targets)}"
            elif (measure := targets[name].measure) == "ratio to standard":
                if calibration != (None, None):
                    yield (
                        f"peaks.{name}: a ratio to standard is not calibrated; "
                        "remove response_factor and standard_equivalents"
                    )
            elif measure not in (None, "assay yield") or not targets[name].percent:
                yield (
                    f"peaks.{name}: peak areas give an assay yield or a ratio to standard; "
                    f"set one as the measure of targets.{name}"
                )
            elif None in calibration:
                yield (
                    f"peaks.{name}: a yield needs response_factor and standard_equivalents; "
                    f'give both, or set measure = "ratio to standard" in targets.{name}'
                )
