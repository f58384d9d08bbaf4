"""A simulated lab that needs no data and no network."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from platewise_adapters.labs.amination import true_yield
from platewise_adapters.labs.simulated import answers, stream
from platewise_agent.domain.plates import Plate, Well
from platewise_agent.spec import Section, Spec
from platewise_agent.tables import Table

DETECTION_LIMIT = 1.0  # percent; anything less is reported as zero


class VirtualOptions(Section):
    """`noise` is the standard deviation at full yield, in points. `failures` is a share."""

    noise: float = Field(default=3.0, ge=0, le=50)
    failures: float = Field(default=0.0, ge=0, le=1)


class VirtualLab:
    """Answers each plate at once from a model of an amination, with an assay's noise."""

    simulated = True
    needs_approval = False

    def __init__(self, spec: Spec, folder: Path) -> None:
        self._options = spec.lab.options(VirtualOptions)

    def offered(self) -> None:
        return None

    def submit(self, plate: Plate) -> None:
        """Nothing to start: the results follow from the plate alone."""

    def collect(self, plate: Plate) -> Sequence[Table]:
        values = {
            target: [self._measure(plate, well, target) for well in plate.wells]
            for target in plate.spec.targets
        }
        return [answers(plate, values, "the virtual lab (simulated)")]

    def _measure(self, plate: Plate, well: Well, target: str) -> float:
        place = (plate.spec.seed, plate.number, well.name)
        if stream(*place).random() < self._options.failures:
            return float("nan")
        first = target == next(iter(plate.spec.targets))
        percent = true_yield(well.condition, variant="" if first else target)
        spread = self._options.noise * (percent / 100) ** 0.5
        percent = min(percent + stream(*place, target).normal(0, spread), 100.0)
        if percent < DETECTION_LIMIT:
            percent = 0.0
        low, high = plate.spec.targets[target].bounds or (0, 100)
        return low + (high - low) * round(percent, 1) / 100
