"""What makes a simulated lab hard: chemistry that seldom works, and the accidents of a bench."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from platewise_adapters.labs.simulated import stream
from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.core.formats import well_position
from platewise_agent.domain.plates import Plate
from platewise_agent.spec import Section, Spec

Share = Annotated[float, Field(ge=0, le=1)]

OFFSET = 0.6
WORST_IMPURITY, DECADES = 12.0, 3.0
WORST_MINOR, BEST_MINOR = 45.0, 0.3  # percent of the minor enantiomer
HIGHEST_OUTLIER = 1.2  # of the target's range


class Faults(Section):
    """Options of both labs, all off by default. But for failures, they act on the first target.

    `sparse` is the share of conditions that give nothing, and `reads` turns a yield into another
    kind of result. Wells with a level from each list of `fails_with` always fail. `dead_plates`,
    `dead_lines` and `offsets` are chances for a plate; `failures` and `outliers` for a well.
    """

    failures: Share = 0.0
    sparse: float = Field(default=0.0, ge=0, le=0.99)
    reads: Literal["yield", "impurity", "ee"] = "yield"
    fails_with: dict[str, list[str | float]] = {}
    dead_plates: Share = 0.0
    dead_lines: Share = 0.0
    offsets: Share = 0.0
    outliers: Share = 0.0
    loq: float = Field(default=0.0, ge=0)

    def check(self, spec: Spec) -> None:
        for name, levels in self.fails_with.items():
            if name not in spec.factors:
                raise PlatewiseError(
                    f"lab.fails_with: {name!r} is no factor; {nearest(name, spec.factors)}"
                )
            if unknown := [x for x in levels if x not in spec.factors[name].levels]:
                raise PlatewiseError(
                    f"lab.fails_with: {unknown[0]!r} is no level of {name}; correct it"
                )

    def fails(self, condition: Condition) -> bool:
        clauses = self.fails_with.items()
        return bool(clauses) and all(condition[name] in levels for name, levels in clauses)

    def thinned(self, yields: np.ndarray, every: Callable[[], np.ndarray]) -> np.ndarray:
        """With the worst share of `every` yield moved to nothing, and the best left as it is."""
        if not self.sparse:
            return yields
        cut, top = np.nanquantile(every(), [self.sparse, 1])
        return (yields - cut).clip(0) * top / max(top - cut, 1e-9)

    def read_as(self, yields: np.ndarray, every: Callable[[], np.ndarray]) -> np.ndarray:
        """The better the yield, the less impurity or minor enantiomer, by equal factors."""
        if self.reads == "yield":
            return yields
        share = yields / np.nanmax(every())
        if self.reads == "impurity":
            return (WORST_IMPURITY * 10 ** (-DECADES * share)).round(4)
        return (100 - 2 * WORST_MINOR * (BEST_MINOR / WORST_MINOR) ** share).round(2)

    def accidents(self, plate: Plate) -> "Accidents":
        """What befalls a plate. The first is never dead or offset, as nothing could show that."""
        random, count = stream("accidents", plate.spec.seed, plate.number), len(plate.wells)
        dead, line, offset = random.random(3) < (self.dead_plates, self.dead_lines, self.offsets)
        places = np.array([well_position(well.name) for well in plate.wells])[:, random.integers(2)]
        lost = line & (places == random.choice(places)) | (dead and plate.number > 1)
        stray = np.where(random.random(count) < self.outliers, random.random(count), np.nan)
        return Accidents(lost, OFFSET if offset and plate.number > 1 else 1.0, stray)

    def reported(self, plate: Plate, values: dict[str, np.ndarray]) -> dict[str, list]:
        """The cells of a plate's table, from what a sound lab would measure. NaN is a failure."""
        (name, target), accidents = next(iter(plate.spec.targets.items())), self.accidents(plate)
        low, high = target.bounds or (0, np.nanmax(values[name], initial=0))
        stray = (
            (low + (high - low) * HIGHEST_OUTLIER * accidents.stray).round(1).clip(*target.accepted)
        )
        first = values[name] if accidents.share == 1 else (values[name] * accidents.share).round(4)
        values = {**values, name: np.where(np.isnan(stray + first), first, stray)}
        failed = np.array([self.fails(well.condition) for well in plate.wells])
        cells = {}
        for each, column in values.items():
            nothing = np.clip(0, *plate.spec.targets[each].accepted)
            cells[each] = np.where(
                failed, np.nan, np.where(accidents.lost, nothing, column)
            ).tolist()
        if self.loq:
            word = "<LOQ" if target.percent else f"<{self.loq:g}"
            cells[name] = [word if value < self.loq else value for value in cells[name]]
        return cells


@dataclass(frozen=True)
class Accidents:
    """For each well, whether it is `lost` and reads nothing, and a `stray` reading from 0 to 1,
    or NaN. The whole plate reads a `share` of the truth.
    """

    lost: np.ndarray
    share: float
    stray: np.ndarray
