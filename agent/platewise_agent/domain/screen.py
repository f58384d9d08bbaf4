"""A table of measured conditions, with the campaign that describes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from platewise_agent.core.conditions import Condition, condition_key
from platewise_agent.spec import Spec

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Screen:
    """`values[target]` has shape (conditions,), in the target's unit; NaN is a failed well."""

    spec: Spec = field(repr=False)
    conditions: Sequence[Condition] = field(repr=False)
    values: Mapping[str, NDArray[np.float64]] = field(repr=False)

    @property
    def target(self) -> str:
        """The first target, which scores a replay."""
        return next(iter(self.spec.targets))

    @property
    def yields(self) -> NDArray[np.float64]:
        """The values of the first target."""
        return self.values[self.target]

    def only(self, target: str) -> Screen:
        """The same conditions with one of the targets."""
        spec = self.spec.model_copy(update={"targets": {target: self.spec.targets[target]}})
        return Screen(spec, self.conditions, {target: self.values[target]})

    def merged(self) -> Screen:
        """A row per condition that has a result, holding the mean of its replicates."""
        rows: dict[Any, list[int]] = {}
        for row in np.flatnonzero(np.isfinite(self.yields)).tolist():
            rows.setdefault(condition_key(self.conditions[row]), []).append(row)
        values = {
            name: np.array([_mean(column[group]) for group in rows.values()])
            for name, column in self.values.items()
        }
        return Screen(self.spec, [self.conditions[group[0]] for group in rows.values()], values)


def _mean(values: NDArray[np.float64]) -> float:
    known = [value for value in values.tolist() if value == value]
    return sum(known) / len(known) if known else float("nan")
