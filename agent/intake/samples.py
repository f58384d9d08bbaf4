"""Sample names, by which results find their plate and well again."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from agent.formats import ROW_NAMES, well_position
from agent.intake.wells import parse_well
from agent.plates import Plate

if TYPE_CHECKING:
    import pandas as pd

_ANY_ID = r"[b-df-hj-np-tv-z]{8}[-_]p\d{3,}"


def sample_name(plate: Plate, well: str) -> str:
    """The plate's id and the well, padded so that names sort in the plate's order."""
    row, column = well_position(well)
    return f"{plate.id}-{ROW_NAMES[row]}{column + 1:02d}"


def sample_list(plate: Plate) -> pd.DataFrame:
    """What to load into the UPLC: each sample's name and its position on the analysis plate."""
    import pandas as pd

    from agent.intake.analysis import position_of

    wells = [well.name for well in plate.wells]
    return pd.DataFrame(
        {
            "sample_name": [sample_name(plate, well) for well in wells],
            "position": [position_of(well, plate.spec.results) for well in wells],
        }
    )


class Names:
    """Finds plate ids in text, such as the name of a data file made from a sample's name."""

    def __init__(self, plates: Iterable[Plate]) -> None:
        self._ids = {self._key(plate.id): plate.id for plate in plates}
        ours = [re.escape(key).replace("_", "[-_]") for key in self._ids]
        self._pattern = re.compile(
            rf"(?<![a-z0-9])({'|'.join([*ours, _ANY_ID])})(?![a-z0-9])"
            r"(?:[-_ ]([a-z]{1,2}\d{1,2})(?!\d))?",
            re.I | re.A,
        )

    def find(self, text: str) -> tuple[str, str | None] | None:
        """The id of a plate, of this campaign or another, and the well that follows it."""
        if (match := self._pattern.search(text)) is None:
            return None
        return self._ids.get(self._key(match[1]), match[1]), parse_well(match[2] or "")

    @staticmethod
    def _key(text: str) -> str:
        return text.lower().replace("-", "_")


def is_plate_id(text: str) -> bool:
    return re.fullmatch(_ANY_ID, text, re.I | re.A) is not None
