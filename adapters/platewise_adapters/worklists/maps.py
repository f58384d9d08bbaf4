"""Plate maps for print: alike neighbours merge into one named box, so a map also reads in grey."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from platewise_agent.core.formats import ROW_NAMES, well_name, well_position

COLOURS = 12  # the classes c0 to c11 of the sheet's style
WIDEST = 12
"""A map with more columns is printed in strips."""
LONGEST_LABEL = 40


class Box(NamedTuple):
    """An empty well has no `colour`."""

    label: str
    rows: int
    columns: int
    colour: int | None


class Strip(NamedTuple):
    columns: list[int]
    rows: list[tuple[str, list[Box]]]


@dataclass(frozen=True)
class PrintedMap:
    """`key` spells out the labels that are too long for a box."""

    strips: list[Strip]
    key: dict[str, str]


class Mapper:
    """Draws the part of a plate that its wells span. A label keeps its colour on every map."""

    def __init__(self, wells: list[str]) -> None:
        positions = zip(*map(well_position, wells), strict=True)
        self._rows, self._columns = (range(min(axis), max(axis) + 1) for axis in positions)
        self._colours: dict[str, int] = {}

    def map(self, labels: Mapping[str, str]) -> PrintedMap:
        long = [label for label in dict.fromkeys(labels.values()) if len(label) > LONGEST_LABEL]
        short = {label: f"#{number}" for number, label in enumerate(long, start=1)}
        shown = {well: short.get(label, label) for well, label in labels.items()}
        parts = (self._columns[i : i + WIDEST] for i in range(0, len(self._columns), WIDEST))
        strips = [self._strip(shown, columns) for columns in parts]
        return PrintedMap(strips, {number: label for label, number in short.items()})

    def _strip(self, labels: Mapping[str, str], columns: range) -> Strip:
        left = {(r, c): labels.get(well_name(r, c), "") for r in self._rows for c in columns}
        rows: dict[int, list[Box]] = {row: [] for row in self._rows}
        for (top, first), label in list(left.items()):
            if (top, first) not in left:
                continue
            height = width = 1
            while label and left.get((top, first + width)) == label:
                width += 1
            while label and all(left.get((top + height, first + n)) == label for n in range(width)):
                height += 1
            for row in range(top, top + height):
                for column in range(first, first + width):
                    del left[row, column]
            colour = (
                self._colours.setdefault(label, len(self._colours) % COLOURS) if label else None
            )
            rows[top].append(Box(label, height, width, colour))
        return Strip([c + 1 for c in columns], [(ROW_NAMES[r], boxes) for r, boxes in rows.items()])
