"""A lab that answers from a table of measurements made earlier."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field

from platewise_adapters.labs.simulated import answers, stream
from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.domain.plates import Plate
from platewise_agent.domain.screen import Screen
from platewise_agent.spec import LabSpec, Section, Spec
from platewise_agent.tables import Table


class ReplayOptions(Section):
    """`noise` is a standard deviation in the first target's unit. `failures` is a share."""

    table: str = "measured.csv"
    noise: float = Field(default=0.0, ge=0)
    failures: float = Field(default=0.0, ge=0, le=1)


class ReplayLab:
    """Offers the table's conditions, and gives up a result only for a well that was run."""

    simulated = True
    needs_approval = False

    def __init__(self, spec: Spec, folder: Path) -> None:
        self._spec = spec
        self._options = spec.lab.options(ReplayOptions)
        self._path = folder / self._options.table.replace("\\", "/")

    @classmethod
    def of(cls, screen: Screen, noise: float = 0.0, failures: float = 0.0) -> Self:
        """The lab for a table that is already in memory, with one row per condition."""
        section = LabSpec.model_validate({"kind": "replay", "noise": noise, "failures": failures})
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
        failed = random.random(count) < self._options.failures
        if self._options.noise:
            first = next(iter(values))
            noisy = values[first] + random.normal(0, self._options.noise, count)
            values[first] = np.clip(noisy.round(4), *plate.spec.targets[first].accepted)
        shown = {name: np.where(failed, np.nan, column).tolist() for name, column in values.items()}
        return [answers(plate, shown, "the replayed table")]

    def truth(self, plate: Plate, target: str) -> np.ndarray:
        """The table's value for each well, shape (wells,); NaN if it lacks the condition."""
        column = self._screen.values[target]
        rows = (self._rows.get(condition_key(well.condition)) for well in plate.wells)
        return np.array([np.nan if row is None else column[row] for row in rows])
