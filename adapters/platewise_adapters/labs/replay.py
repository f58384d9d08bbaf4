"""A lab that answers from a table of measurements made earlier."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field

from platewise_adapters.labs.faults import Faults
from platewise_adapters.labs.simulated import answers, stream
from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.core.paths import path_in
from platewise_agent.domain.plates import Plate
from platewise_agent.domain.screen import Screen
from platewise_agent.spec import LabSpec, Spec
from platewise_agent.tables import Table


class ReplayOptions(Faults):
    """`noise` is a standard deviation in the first target's unit."""

    table: str = "measured.csv"
    noise: float = Field(default=0.0, ge=0)


class ReplayLab:
    """Offers the table's conditions, and gives up a result only for a well that was run."""

    simulated = True
    needs_approval = False

    def __init__(self, spec: Spec, folder: Path) -> None:
        self._spec = spec
        self.options = spec.lab.options(ReplayOptions)
        self.options.check(spec)
        self._path = path_in(folder, self.options.table)

    @classmethod
    def of(cls, screen: Screen, noise: float = 0.0, failures: float = 0.0, **faults: Any) -> Self:
        """The lab for a table that is already in memory, with one row per condition."""
        section = LabSpec.model_validate(
            {"kind": "replay", "noise": noise, "failures": failures, **faults}
        )
        lab = cls(screen.spec.model_copy(update={"lab": section}), Path())
        lab._screen = screen
        return lab

    @cached_property
    def _screen(self) -> Screen:
        from platewise_agent.intake.drafting.measured import read_screen

        return read_screen(self._path, self._spec).merged()

    @cached_property
    def _rows(self) -> dict[Any, int]:
        return {condition_key(c): row for row, c in enumerate(self._screen.conditions)}

    @cached_property
    def _shuffled(self) -> list[Condition]:
        """A table sorted by yield would guide any proposer that breaks its ties in order."""
        rows = [self._rows[key] for key in sorted(self._rows, key=repr)]
        order = np.random.default_rng(self._spec.seed).permutation(rows)
        return [self._screen.conditions[row] for row in order]

    def offered(self) -> Sequence[Condition]:
        return self._shuffled

    def submit(self, plate: Plate) -> None:
        """Nothing to start: the results follow from the plate alone."""

    def collect(self, plate: Plate) -> Sequence[Table]:
        values = {target: self.truth(plate, target) for target in plate.spec.targets}
        random, count = stream(plate.spec.seed, plate.number), len(plate.wells)
        failed = random.random(count) < self.options.failures
        first = next(iter(values))
        values[first] = self.options.thinned(values[first], self._every)
        if self.options.noise:
            values[first] = (values[first] + random.normal(0, self.options.noise, count)).round(4)
        read = self.options.read_as(values[first], self._every)
        values[first] = read.clip(*plate.spec.targets[first].accepted)
        shown = {name: np.where(failed, np.nan, column) for name, column in values.items()}
        return [answers(plate, self.options.reported(plate, shown), "the replayed table")]

    def truth(self, plate: Plate, target: str) -> np.ndarray:
        """The table's value for each well, shape (wells,); NaN if it lacks the condition."""
        return self._looked_up([well.condition for well in plate.wells], target)

    def true_values(self, conditions: Sequence[Condition]) -> np.ndarray:
        """The first target, without noise or accidents."""
        yields = self.options.thinned(self._looked_up(conditions, self._screen.target), self._every)
        return self.options.read_as(yields, self._every)

    def _every(self) -> np.ndarray:
        return self._screen.yields

    def _looked_up(self, conditions: Sequence[Condition], target: str) -> np.ndarray:
        column, rows = (
            self._screen.values[target],
            map(self._rows.get, map(condition_key, conditions)),
        )
        return np.array([np.nan if row is None else column[row] for row in rows])
