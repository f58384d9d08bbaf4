"""Sample names, by which results find their plate and well again."""

import re

from platewise_agent.core.formats import ROW_NAMES, well_position
from platewise_agent.domain.plates import Plate
from platewise_agent.intake.wells import parse_well

_NAME = re.compile(
    r"(?<![a-z])([b-df-hj-np-tv-z]{6})[-_ ]p(\d{3,6})(?!\d)(?:[-_ ]([a-z]{1,2}\d{1,2})(?!\d))?",
    re.I | re.A,
)


def sample_name(plate: Plate, well: str) -> str:
    """The plate's id and the well, padded so that names sort in the plate's order."""
    row, column = well_position(well)
    return f"{plate.id}-{ROW_NAMES[row]}{column + 1:02d}"


def sample_list(plate: Plate) -> dict[str, list]:
    """What to load into the UPLC: each sample's name and its position on the analysis plate."""
    from platewise_agent.intake.analysis import position_of

    wells = [well.name for well in plate.wells]
    return {
        "sample_name": [sample_name(plate, well) for well in wells],
        "position": [position_of(well, plate.spec.results) for well in wells],
    }


def find_name(text: str) -> tuple[str, str | None] | None:
    """A plate's id and the well after it, as in a data file named after a sample.

    The id is spelt as `Plate.id` is, and may be that of another campaign's plate.
    """
    if (match := _NAME.search(text)) is None:
        return None
    return f"{match[1].lower()}-P{match[2]}", parse_well(match[3] or "")
