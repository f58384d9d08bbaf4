"""Results as a file gives them, before they are matched with a plate."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from platewise_agent.intake.columns import FactorColumns
from platewise_agent.intake.values import Value
from platewise_agent.tables import Table


@dataclass(slots=True)
class Entry:
    """One sample: a row of a table, or a cell of a grid.

    `position` is what the file has for the well, as `A1` where it is one.
    `label` is what the file says of the plate: an id, a number or a barcode.
    `named` says that the position is from a sample name, so it needs no analysis map.
    `injection` tells repeat injections of one sample apart, where the file numbers them.
    """

    row: int
    place: str
    position: str = ""
    label: str = ""
    sample: str = ""
    named: bool = False
    simulated: bool = False
    values: dict[str, Value] = field(default_factory=dict)
    injection: str = ""

    @property
    def blank(self) -> bool:
        return all(value.value is None for value in self.values.values())


@dataclass
class Block:
    """The entries of one table or grid. `caption` is the text above it, and the sheet's name.

    `columns` says where each target's cells are, to follow an entry's place in a message.
    `used` are the columns that results and places were read from.
    """

    table: Table
    entries: list[Entry]
    caption: str = ""
    by_well: bool = True
    columns: Mapping[str, str] = field(default_factory=dict)
    factors: FactorColumns = field(default_factory=dict)
    used: Collection[int] = ()


class NoResults(Exception):
    """A sheet holds something else, which is a fault only if every sheet does."""
