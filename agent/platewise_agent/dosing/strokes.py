"""Pipetting one step by hand in few strokes: from troughs, from a source plate, or singly.

A multichannel pipette fills neighbouring wells of a column or a row, with as many tips as that
takes. On a plate of 384 its tips reach every other well.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from platewise_agent.core.formats import FORMATS, well_name
from platewise_agent.dosing.deck import rounded_up
from platewise_agent.dosing.doses import Dose, Stock

MULTICHANNEL_MOST = 300.0  # µL in one stroke
SINGLE_MOST = 1000.0
SOURCE_WELL_HOLDS = 2000.0
BENCH_DEAD_VOLUME = 50.0
"""The µL that stay behind in a vial, or in a well of a source plate."""

Line = tuple[str, ...]


@dataclass(frozen=True)
class Move:
    """`volume` µL into each of some neighbouring `wells`, in so many `strokes`.

    It comes from a `stock`, or else tip for tip from the `source` wells of a source plate.
    """

    wells: Line
    volume: float
    strokes: int
    stock: Stock | None = None
    source: Line = ()


@dataclass(frozen=True)
class SourceWell:
    """A well of a deep-well plate, to fill with `volume` µL of a stock."""

    well: str
    stock: Stock
    volume: float

    @property
    def strokes(self) -> int:
        return strokes_for(self.volume, 1)


def spacing(plate_format: int) -> int:
    """How many wells apart a pipette's tips are."""
    return max(1, FORMATS[plate_format][0] // 8)


@cache
def lines_of(plate_format: int) -> tuple[tuple[Line, ...], tuple[Line, ...]]:
    """The wells that a pipette's tips line up with: down the columns, and along the rows."""
    (rows, columns), gap = FORMATS[plate_format], spacing(plate_format)
    down = ((c, range(first, rows, gap)) for c in range(columns) for first in range(gap))
    along = ((r, range(first, columns, gap)) for r in range(rows) for first in range(gap))
    return (
        tuple(tuple(well_name(r, c) for r in line) for c, line in down),
        tuple(tuple(well_name(r, c) for c in line) for r, line in along),
    )


def strokes_for(volume: float, channels: int) -> int:
    return math.ceil(volume / (MULTICHANNEL_MOST if channels > 1 else SINGLE_MOST) - 1e-9)


def plan_moves(
    doses: Sequence[tuple[str, Dose]], plate_format: int, channels: int, excess: float
) -> tuple[tuple[Move, ...], tuple[SourceWell, ...]]:
    """The moves for a step's liquids. A source plate is filled where that saves strokes."""
    left = [(well, dose) for well, dose in doses if dose.volume]
    direct = _from_stocks(left, plate_format, channels)
    shared: list[Move] = []
    sources: list[SourceWell] = []
    lines = lines_of(plate_format)[channels > 8]
    places = list(lines_of(96)[channels > 8])
    for pattern, alike in _patterns(left, lines) if channels > 1 else ():
        held = [(n, dose) for n, dose in enumerate(pattern) if dose]
        volume = held[0][1].volume
        fill = rounded_up(len(alike) * volume * (1 + excess / 100) + BENCH_DEAD_VOLUME)
        if not places or fill > SOURCE_WELL_HOLDS:
            continue
        wells = [SourceWell(places[0][n], dose.stock, fill) for n, dose in held]
        source, strokes = tuple(one.well for one in wells), strokes_for(volume, channels)
        moves = [Move(tuple(x[n] for n, _ in held), volume, strokes, None, source) for x in alike]
        covered = {well for move in moves for well in move.wells}
        rest = [pair for pair in left if pair[0] not in covered]
        others = _from_stocks(rest, plate_format, channels)
        if _count([*wells, *moves, *others]) < _count(direct):
            left, direct, places = rest, others, places[1:]
            shared += moves
            sources += wells
    return (*shared, *direct), tuple(sources)


def _count(moves: Sequence[Move | SourceWell]) -> int:
    return sum(move.strokes for move in moves)


def _patterns(
    doses: Sequence[tuple[str, Dose]], lines: Sequence[Line]
) -> list[tuple[tuple[Dose | None, ...], list[Line]]]:
    """Lines that take the same stocks in the same order, at one volume. The commonest first."""
    at = dict(doses)
    found = defaultdict(list)
    for line in lines if len(at) == len(doses) else ():
        pattern = tuple(map(at.get, line))
        taken = [n for n, dose in enumerate(pattern) if dose]
        if len({dose.volume for dose in pattern if dose}) == 1 and taken[-1] - taken[0] < len(
            taken
        ):
            found[pattern].append(line)
    return sorted((x for x in found.items() if len(x[1]) > 1), key=lambda x: -len(x[1]))


def _from_stocks(doses: Sequence[tuple[str, Dose]], plate_format: int, channels: int) -> list[Move]:
    """Each stock's wells by columns or by rows, whichever takes fewer strokes."""
    wells: dict[tuple[Stock, float], set[str]] = defaultdict(set)
    for well, dose in doses:
        wells[dose.stock, dose.volume].add(well)
    ways = lines_of(plate_format)[:: -1 if channels > 8 else 1]
    return [
        move
        for (stock, volume), own in wells.items()
        for move in min((list(_along(x, own, stock, volume, channels)) for x in ways), key=_count)
    ]


def _along(
    lines: Sequence[Line], wells: Collection[str], stock: Stock, volume: float, channels: int
) -> Iterator[Move]:
    single = strokes_for(volume, 1)
    for line in lines:
        for run in (tuple(run) for wanted, run in groupby(line, wells.__contains__) if wanted):
            together = -(-len(run) // channels) * strokes_for(volume, channels)
            if together < len(run) * single:
                yield Move(run, volume, together, stock)
            else:
                yield from (Move((well,), volume, single, stock) for well in run)
