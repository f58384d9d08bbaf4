"""Plates and wells, as proposed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.spec import Spec
from platewise_agent.spec.cost import COST
from platewise_agent.spec.prices import Prices

if TYPE_CHECKING:
    import pandas as pd


class PlateState(StrEnum):
    PROPOSED = "proposed"
    APPROVED = "approved"
    SUBMITTED = "submitted"
    COMPLETE = "complete"
    CANCELLED = "cancelled"


class Role(StrEnum):
    """Why a well is on its plate. Only an experiment is sure to be a new condition."""

    EXPERIMENT = "experiment"
    PINNED = "pinned"
    CONTROL = "control"
    REPLICATE = "replicate"
    REFERENCE = "reference"


@dataclass(frozen=True)
class Estimate:
    """A predicted measurement with its 90% interval, in the target's unit."""

    predicted: float
    low: float
    high: float


@dataclass(frozen=True)
class Well:
    """One filled position, with the estimates, by target, that it was proposed with."""

    name: str
    condition: Condition
    reason: str = ""
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    role: Role = Role.EXPERIMENT


@dataclass(frozen=True)
class Plate:
    """A batch of wells, with the spec and seed it was proposed with.

    `id` is unique among all campaigns, and safe in a file name or a sample name.
    `note` says what is unusual about the plate, such as why it is short.
    It is `simulated` if it was proposed for such a lab.
    """

    number: int
    id: str
    state: PlateState
    spec: Spec = field(repr=False)
    seed: int
    wells: tuple[Well, ...] = field(repr=False)
    note: str = ""
    simulated: bool = False

    def to_frame(self) -> pd.DataFrame:
        """A row per filled well: its levels, each target's estimate, and the reason."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def columns(self) -> dict[str, list]:
        """The same as lists, for a caller that can do without loading pandas."""
        columns: dict[str, list] = {"well": [well.name for well in self.wells]}
        for name in self.spec.factors:
            levels = (well.condition[name] for well in self.wells)
            columns[name] = [level_text(x) if isinstance(x, tuple) else x for x in levels]
        for name in self.spec.targets:
            estimates = [well.estimates.get(name) for well in self.wells]
            for part in ("predicted", "low", "high"):
                columns[f"{name}_{part}"] = [getattr(e, part, float("nan")) for e in estimates]
        if self.spec.cost:
            prices = Prices(self.spec)
            columns[COST] = [prices.of(well.condition) for well in self.wells]
        columns["reason"] = [well.reason for well in self.wells]
        return columns
