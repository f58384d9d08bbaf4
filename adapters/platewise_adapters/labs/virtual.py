"""A simulated lab that needs no data and no network."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import Field

from platewise_adapters.labs.amination import true_yield
from platewise_adapters.labs.faults import Faults
from platewise_adapters.labs.simulated import answers, stream
from platewise_agent.core.conditions import Condition
from platewise_agent.domain.plates import Plate
from platewise_agent.space import Space
from platewise_agent.spec import Spec
from platewise_agent.tables import Table

DETECTION_LIMIT = 1.0  # percent; anything less is reported as zero


class VirtualOptions(Faults):
    """`noise` is the standard deviation at full yield, in points. A `variant` has other quirks."""

    noise: float = Field(default=3.0, ge=0, le=50)
    variant: str = ""


class VirtualLab:
    """Answers each plate at once from a model of an amination, with an assay's noise."""

    simulated = True
    needs_approval = False

    def __init__(self, spec: Spec, folder: Path) -> None:
        self._spec = spec
        self.options = spec.lab.options(VirtualOptions)
        self.options.check(spec)

    def offered(self) -> None:
        return None

    def submit(self, plate: Plate) -> None:
        """Nothing to start: the results follow from the plate alone."""

    def collect(self, plate: Plate) -> Sequence[Table]:
        values = {target: self._measure(plate, target) for target in plate.spec.targets}
        return [answers(plate, self.options.reported(plate, values), "the virtual lab (simulated)")]

    def true_values(self, conditions: Sequence[Condition]) -> np.ndarray:
        """The first target, without noise or accidents."""
        name = next(iter(self._spec.targets))
        return self._in_unit(self._spec, name, self._yields(conditions))

    def _yields(self, conditions: Sequence[Condition]) -> np.ndarray:
        yields = np.array([true_yield(one, self.options.variant) for one in conditions])
        return self.options.thinned(yields, lambda: self._every)

    @cached_property
    def _every(self) -> np.ndarray:
        return np.array(
            [true_yield(c, self.options.variant) for c in Space.of(self._spec).sample()]
        )

    def _measure(self, plate: Plate, target: str) -> np.ndarray:
        conditions = [well.condition for well in plate.wells]
        if target == next(iter(plate.spec.targets)):
            yields = self._yields(conditions)
        else:
            yields = np.array(
                [true_yield(one, self.options.variant + target) for one in conditions]
            )
        read = []
        for well, percent in zip(plate.wells, yields.tolist(), strict=True):
            place = (plate.spec.seed, plate.number, well.name)
            spread = self.options.noise * (percent / 100) ** 0.5
            percent = min(percent + stream(*place, target).normal(0, spread), 100.0)
            percent = 0.0 if percent < DETECTION_LIMIT else round(percent, 1)
            read.append(np.nan if stream(*place).random() < self.options.failures else percent)
        return self._in_unit(plate.spec, target, np.array(read))

    def _in_unit(self, spec: Spec, target: str, yields: np.ndarray) -> np.ndarray:
        if self.options.reads != "yield" and target == next(iter(spec.targets)):
            return self.options.read_as(yields, lambda: self._every).clip(
                *spec.targets[target].accepted
            )
        low, high = spec.targets[target].bounds or (0, 100)
        return low + (high - low) * yields / 100
