"""`[results]`: how this lab's files of results are to be read."""

from collections.abc import Iterator, Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from platewise_agent.core.errors import nearest
from platewise_agent.spec.peaks import MAX_COMPOUNDS, CompoundSpec, PeakSpec
from platewise_agent.spec.section import Name, Number, Section
from platewise_agent.spec.targets import TargetSpec

PLACE_COLUMNS = ("well", "plate", "sample")


class ResultsSpec(Section):
    """Nothing here is needed for a table whose columns are named after the targets.

    `columns` gives the heading of a target, a factor or one of `PLACE_COLUMNS`.
    `map` leads from each position of the analysis plate to a well, or to "" for none.
    `quadrant` is where the plate's A1 lands when it is stamped into one four times its size.
    `detector` is part of the name of the signal to read, and `window` is how many minutes a peak
    may be from its time. With `replicates`, a well that is listed twice was injected twice.
    """

    columns: dict[Name, Name] = {}
    unit: Literal["percent", "fraction"] | None = None
    nd: Literal["zero", "failed"] | None = None
    trace: Number = Field(default=5, gt=0, lt=100)
    sheet: Name | None = None
    ignore: tuple[Name, ...] = ()
    peaks: dict[Name, PeakSpec] = {}
    compounds: dict[Name, CompoundSpec] = Field(default={}, max_length=MAX_COMPOUNDS)
    detector: Name | None = None
    window: Number | None = Field(default=None, ge=0.001, le=10)
    replicates: bool = False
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
            if name not in targets:
                yield f"peaks: {name!r} is not a target; {nearest(name, targets)}"
            else:
                yield from (f"peaks.{name}: {fault}" for fault in peaks.faults(name, targets[name]))
