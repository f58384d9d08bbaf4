"""The peaks behind a result, each with the compound that it was taken for."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

MATERIAL = 0.02
"""The share of an injection's area below which a peak is not worth a doubt."""


class Kind(StrEnum):
    """What a compound is to the reaction. Area % leaves out the standard and what is ignored."""

    PRODUCT = "product"
    SUBSTRATE = "starting material"
    IMPURITY = "impurity"
    UNKNOWN = "unknown"
    STANDARD = "standard"
    IGNORED = "ignored"

    @property
    def counts(self) -> bool:
        return self not in (Kind.STANDARD, Kind.IGNORED)


class AssignedPeak(NamedTuple):
    """`time` is in minutes, as reported, and `aligned` is the same without the run's drift.

    `compound` is the report's own label for an unknown. `basis` says how it was assigned.
    `mz` is the strongest ion, negative for an anion.
    """

    time: float | None
    aligned: float | None
    area: float
    compound: str
    kind: Kind
    basis: str
    mz: float | None


class Chromatogram(NamedTuple):
    """One injection of a well on one detector. `place` is where its file has it."""

    sample: str
    place: str
    detector: str
    peaks: tuple[AssignedPeak, ...]

    @property
    def total(self) -> float:
        """The area that area % is a share of."""
        return sum(peak.area for peak in self.peaks if peak.kind.counts)

    def share(self, peak: AssignedPeak) -> float | None:
        """A peak's area %, if it counts."""
        return 100 * peak.area / self.total if peak.kind.counts and peak.area else None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"peaks": [peak._asdict() for peak in self.peaks]}

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> "Chromatogram":
        peaks = (AssignedPeak(**peak | {"kind": Kind(peak["kind"])}) for peak in body["peaks"])
        return cls(body["sample"], body["place"], body["detector"], tuple(peaks))
