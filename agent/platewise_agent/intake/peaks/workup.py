"""One injection, while its peaks are aligned, assigned and checked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from platewise_agent.domain.peaks import AssignedPeak, Chromatogram, Kind
from platewise_agent.intake.peaks.compounds import Compound, names_something
from platewise_agent.intake.peaks.masses import strongest_ion
from platewise_agent.spec.peaks import PRODUCT
from platewise_agent.tables.injections import Injection, Peak

WHOLE = ""
"""The key of doubts about the whole injection."""


@dataclass(eq=False)
class Workup:
    """`peaks` are those with an area. Their indexes are the keys of `owners` and `basis`.

    `aligned` has their times without the drift.
    `isomers` are the unowned peaks that other wells show to be apart from their mass's owner.
    `doubts` are by compound.
    """

    injection: Injection
    detector: str
    compounds: Sequence[Compound]
    peaks: Sequence[Peak]
    aligned: list[float | None]
    owners: dict[int, Compound] = field(default_factory=dict)
    basis: dict[int, str] = field(default_factory=dict)
    isomers: set[int] = field(default_factory=set)
    doubts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, injection: Injection, detector: str, compounds: Sequence[Compound]) -> "Workup":
        peaks = [peak for peak in injection.signals.get(detector, ()) if peak.area > 0]
        return cls(injection, detector, compounds, peaks, [peak.time for peak in peaks])

    def kind(self, index: int) -> Kind:
        """A peak that only the report has a name for is an impurity."""
        if index in self.owners:
            return self.owners[index].kind
        return Kind.IMPURITY if names_something(self.peaks[index].label) else Kind.UNKNOWN

    def find(self, what: str | Kind) -> list[int]:
        """The peaks of a kind, or of the compound with a name. `product` is every product."""
        if what is Kind.UNKNOWN or what is Kind.IMPURITY:
            return [index for index in range(len(self.peaks)) if self.kind(index) is what]
        if isinstance(what, Kind) or what == PRODUCT:
            return [index for index, owner in self.owners.items() if owner.kind == what]
        return [index for index, owner in self.owners.items() if owner.name == what]

    def area(self, what: str | Kind) -> float:
        return sum(self.peaks[index].area for index in self.find(what))

    @property
    def total(self) -> float:
        """The area that area % is a share of."""
        apart = [index for index, owner in self.owners.items() if not owner.kind.counts]
        if len(apart) == len(self.peaks):
            return 0.0
        return self.gross - sum(self.peaks[index].area for index in apart)

    @cached_property
    def gross(self) -> float:
        return sum(peak.area for peak in self.peaks)

    def share(self, index: int) -> float:
        return self.peaks[index].area / max(self.total, self.peaks[index].area)

    def describe(self, index: int) -> str:
        """`the peak at 1.07 min (93% of the area, m/z 299.1)`."""
        peak, ion = self.peaks[index], strongest_ion(self.peaks[index])
        where = f"{peak.label!r}" if peak.time is None else f"at {peak.time:.2f} min"
        mass = f", m/z {abs(ion):.1f}" if ion else ""
        return f"the peak {where} ({self.share(index):.0%} of the area{mass})"

    def doubt(self, name: str, text: str) -> None:
        self.doubts[name].append(f"{text[0].upper()}{text[1:]}.")

    @cached_property
    def chromatogram(self) -> Chromatogram:
        peaks = (
            AssignedPeak(
                peak.time,
                None if (aligned := self.aligned[index]) is None else round(aligned, 4),
                peak.area,
                self.owners[index].name if index in self.owners else peak.label,
                self.kind(index),
                self.basis.get(index, "name" if self.kind(index) is Kind.IMPURITY else ""),
                strongest_ion(peak),
            )
            for index, peak in enumerate(self.peaks)
        )
        ordered = tuple(sorted(peaks, key=lambda peak: peak.time or 0))
        return Chromatogram(self.injection.sample, self.injection.place, self.detector, ordered)
