"""A robot's strokes: whole columns by a multichannel where it can, and the rest well by well."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from platewise_agent.dosing.deck import Place, Supply
from platewise_agent.dosing.doses import Dose, Doser, Stock
from platewise_agent.dosing.strokes import Line, lines_of

WORTH_A_TROUGH = 0.5  # of its dead volume, which a stock's columns must draw


@dataclass(frozen=True)
class Transfer:
    """`volume` µL into one well. It takes `tip` first, after a `refill` of the racks if need be.

    Unless it is `fresh`, it goes on with the tip of the transfer before. A stroke makes so many
    transfers as its first has `channels`, and its others have 0.
    """

    stock: Stock
    source: Place
    well: str
    volume: float
    pipette: int
    fresh: bool
    tip: Place | None = None
    refill: bool = False
    channels: int = 1


class Head:
    """The robot's pipettes, for a plate that takes these `doses` in all."""

    def __init__(self, doser: Doser, supply: Supply, doses: Sequence[Dose]) -> None:
        procedure = doser.procedure
        self._supply, self._pipettes = supply, procedure.equipment.pipettes
        self._share = procedure.dosing.new_tip == "stock"
        self._columns = lines_of(procedure.spec.plate.format)[0]
        self._rack = rack = procedure.equipment.solvents
        self._usable = doser.usable(rack) if rack else 0.0
        solvents = Counter[Stock]()
        for dose in doses:
            if dose.strokes and dose.stock.form == "solvent":
                solvents[dose.stock] += math.ceil(dose.volume)
        self._spare = 0
        if rack:  # each of a stock's troughs but the last gives at least half of what it holds
            self._spare = rack.positions - sum(map(self._troughs, solvents.values()))

    def transfers(self, doses: Sequence[tuple[str, Dose]]) -> Iterator[Transfer]:
        """For a step's doses, which are sorted by stock and then by pipette."""
        for stock, group in groupby(doses, lambda pair: pair[1].stock):
            own = [(well, dose) for well, dose in group if dose.strokes]
            together = list(self._by_columns(stock, dict(own)))
            yield from together
            done = {transfer.well for transfer in together}
            rest = (pair for pair in own if pair[0] not in done)
            for index, alike in groupby(rest, lambda pair: pair[1].pipette):
                strokes = ((well, volume) for well, dose in alike for volume in dose.strokes)
                for count, (well, volume) in enumerate(strokes):
                    tip = self._tip(index, count)
                    yield Transfer(
                        stock, self._supply.draw(stock, volume), well, volume, index, *tip
                    )

    def _troughs(self, volume: float) -> int:
        return 1 if volume <= self._usable else math.ceil(2 * volume / self._usable)

    def _tip(self, index: int, strokes_made: int) -> tuple[bool, Place | None, bool]:
        pipette, fresh = self._pipettes[index], not (self._share and strokes_made)
        tip, refill = self._supply.tip(pipette) if fresh and pipette.slots else (None, False)
        return fresh, tip, refill

    def _by_columns(self, stock: Stock, doses: dict[str, Dose]) -> Iterator[Transfer]:
        index = next((n for n, one in enumerate(self._pipettes) if one.channels > 1), None)
        if index is None or self._rack is None:
            return
        pipette, columns = self._pipettes[index], dict[Line, tuple[float, ...]]()
        for column in self._columns:
            volumes = {doses[well].volume if well in doses else 0 for well in column}
            if len(column) == pipette.channels and len(volumes) == 1 and (volume := volumes.pop()):
                columns[column] = pipette.strokes(volume, self._usable / pipette.channels)
        drawn = pipette.channels * sum(map(sum, columns.values()))
        lanes = self._troughs(sum(dose.volume for dose in doses.values()))
        open_one = stock.form == "solvent"
        if not open_one and drawn >= WORTH_A_TROUGH * self._rack.dead and lanes <= self._spare:
            open_one, self._spare = True, self._spare - lanes
        count = 0
        for column, strokes in columns.items():
            if not strokes or not self._supply.has_tips(pipette, len(strokes)):
                continue
            if source := self._supply.trough(stock, len(column) * sum(strokes), open_one):
                for volume in strokes:
                    tip = self._tip(index, count)
                    yield Transfer(stock, source, column[0], volume, index, *tip, len(column))
                    for well in column[1:]:
                        yield Transfer(stock, source, well, volume, index, False, channels=0)
                    count += 1
