"""The wells of a plate, and the zones in which a factor has one level."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from platewise_agent.core.formats import well_position
from platewise_agent.spec import PlateSpec
from platewise_agent.spec.plate import wells_in

FREE = -1
"""A zone without a level yet, or a well that is exempt from its zone's."""


class Grid:
    """`wells` are those that may be filled, in the order in which they are used.

    Wells that lie in the same zone of every factor form a cell. `zones` has shape (cells,
    factors), and no two factors share a zone's number. A factor whose scope is "kit" has the
    level that `mapped` gives it, by well, and `given` has those levels by zone.
    """

    def __init__(
        self,
        plate: PlateSpec,
        scopes: Sequence[str],
        mapped: Mapping[int, Mapping[str, int]],
        by_column: bool = False,
    ) -> None:
        self.scopes = scopes
        self.by_column = (by_column or "column" in scopes) and "row" not in scopes
        block = {well: n for n, area in enumerate(plate.blocks) for well in wells_in([area])}
        wells = plate.usable
        if self.by_column:
            wells.sort(key=lambda well: well_position(well)[::-1])
        # Blocks take turns, so that a plate that is not full still uses them all.
        turns: Counter[int] = Counter()
        named = {well for control in plate.controls for well in control.places}
        order = {}
        for well in wells:
            turns[block.get(well, 0)] += 1
            order[well] = well not in named, turns[block.get(well, 0)]
        self.wells = sorted(wells, key=order.__getitem__)

        zones: dict[tuple[int, int], int] = {}
        cells: dict[tuple[int, ...], int] = {}
        self.cell_of = {}
        for well in self.wells:
            row, column = well_position(well)
            within = {"plate": 0, "block": block.get(well, 0), "row": row, "column": column}
            parts = (mapped[n][well] if n in mapped else within[x] for n, x in enumerate(scopes))
            key = (zones.setdefault(zone, len(zones)) for zone in enumerate(parts))
            self.cell_of[well] = cells.setdefault(tuple(key), len(cells))
        self.zones = np.array(list(cells), dtype=int).reshape(len(cells), len(scopes))
        self.given = np.array([part if n in mapped else FREE for n, part in zones], dtype=int)

    def room(self, wells: int | None = None) -> np.ndarray:
        """How many of the first so many wells each cell has."""
        cells = [self.cell_of[well] for well in self.wells[:wells]]
        return np.bincount(cells, minlength=len(self.zones))
