"""A well's result beside what was expected of it, and a suspicion that some are wrong."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from platewise_agent.core.wording import listed
from platewise_agent.domain.doubts import WHOLE_PLATE, Doubt, DoubtKind
from platewise_agent.domain.gauge import NOTHING, WORKED, Gauge
from platewise_agent.domain.plates import Estimate
from platewise_agent.loop.comparing import SIGNS
from platewise_agent.loop.experiments import Experiment

Z_90 = 1.645


@dataclass(slots=True, eq=False)
class Measurement:
    """One target in one well. A bound's `value` is the middle of what it leaves possible.

    `key` is shared by the wells of one condition. `estimate` was made before the well was run.
    """

    experiment: Experiment
    key: tuple
    value: float
    estimate: Estimate | None

    @property
    def row(self) -> int:
        return self.experiment.well.row


@dataclass(frozen=True)
class Assay:
    """The target that wells are judged on, and the `top` result so far."""

    name: str
    gauge: Gauge
    top: float = 0.0

    def after(self, wells: Sequence[Measurement]) -> "Assay":
        top = max((min(well.value, self.gauge.high) for well in wells), default=0.0)
        return replace(self, top=max(self.top, top))

    @cached_property
    def nothing(self) -> float:
        """What a dead well reads at most. It is negative where such a well cannot be told."""
        gauge = self.gauge
        if gauge.product:
            worked = self.top >= WORKED * gauge.span if gauge.target.bounds else self.top > 0
            return NOTHING * self.top if worked else -math.inf
        return 0.0 if gauge.low == 0 and self.top > 0 else -math.inf

    def dead(self, well: Measurement) -> bool:
        return well.value <= self.nothing

    def chance_dead(self, estimate: Estimate) -> float:
        """By a logistic distribution on the square root, whose tails allow for a wrong model."""
        low, mean, high = (
            max(x, 0) ** 0.5 for x in (estimate.low, estimate.predicted, estimate.high)
        )
        sd = max(mean - low, high - mean, 1e-9) / Z_90
        return 1 / (1 + math.exp(min(1.7 * (mean - max(self.nothing, 0) ** 0.5) / sd, 50)))

    def surprise(self, well: Measurement) -> float:
        """How far a result beat its estimate, with the ends of the 90% interval at -1 and 1."""
        if (estimate := well.estimate) is None:
            return 0.0
        steps = self.gauge.steps
        gap = steps(well.value) - (expected := steps(estimate.predicted))
        ends = sorted(steps(end) - expected for end in (estimate.low, estimate.high))
        return gap / max(abs(ends[gap > 0]), 0.5)

    def fell_short(self, well: Measurement) -> bool:
        """Of its 90% interval."""
        if (estimate := well.estimate) is None or estimate.low <= well.value <= estimate.high:
            return False
        return self.surprise(well) < -1

    def text(self, wells: Sequence[Measurement]) -> str:
        """`62% and <5%`."""
        results = (well.experiment.values[self.name] for well in wells)
        shown = [SIGNS.get(r.outcome, "") + self.gauge.target.text(r.value or 0) for r in results]
        return listed(shown, 4)


@dataclass(eq=False)
class Suspicion:
    """A doubt while it is being weighed. `measured` are those of its `wells` that have a number."""

    kind: DoubtKind
    area: str
    wells: Sequence[Experiment]
    measured: Sequence[Measurement]
    reason: str
    assay: Assay
    settled: bool = False
    new_settings: dict = field(default_factory=dict)
    """For a dead plate, its plate-wide levels that nothing had worked at."""

    @classmethod
    def of(cls, kind: DoubtKind, well: Measurement, reason: str, assay: Assay) -> "Suspicion":
        return cls(kind, well.experiment.well.name, [well.experiment], [well], reason, assay)

    @property
    def plate(self) -> int | None:
        return self.wells[0].well.plate

    def doubt(self) -> Doubt:
        where = f"Plate {self.plate}" if self.plate else ""
        where = f"{where} {self.area}".strip() if self.area != WHOLE_PLATE else where
        if self.settled:
            text = f"{where} is set aside: {self.reason}."
        elif self.kind is DoubtKind.HELD:
            text = f"{where} is kept out of training, because {self.reason}."
        elif self.kind is DoubtKind.HIGH:
            text = f"{where} is unconfirmed: {self.reason}."
        else:
            text = (
                f"{where} is doubted: {self.reason}. It is not learnt from until that is settled."
            )
        names = tuple(experiment.well.name for experiment in self.wells)
        return Doubt(self.plate, self.area, names, self.kind, self.reason, self.settled, text)
