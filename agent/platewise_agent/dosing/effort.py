"""What a plate asks of a person: strokes of a pipette, weighings and stocks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from platewise_agent.core.wording import counted, listed
from platewise_agent.dosing.doses import Stock

if TYPE_CHECKING:
    from platewise_agent.dosing.plan import DosingStep

BEST = 20
# Rough minutes for one of each, with its change of tips or spatula.
_MINUTES = {"stocks": 3.0, "weighings": 1.0, "multichannel": 0.3, "single": 0.2}


@dataclass(frozen=True)
class Effort:
    """`weighings` are of solids into wells. `multichannel` and `single` count strokes."""

    stocks: int
    weighings: int
    multichannel: int
    single: int

    @property
    def actions(self) -> int:
        return self.stocks + self.weighings + self.multichannel + self.single

    @property
    def minutes(self) -> int:
        """A rough figure, in fives."""
        return 5 * max(1, round(sum(getattr(self, key) * x for key, x in _MINUTES.items()) / 5))

    @property
    def text(self) -> str:
        parts = {
            "stock": self.stocks,
            "weighing": self.weighings,
            "multichannel stroke": self.multichannel,
            "single stroke": self.single,
        }
        kinds = listed([counted(count, noun) for noun, count in parts.items() if count])
        return f"{counted(self.actions, 'action')} by hand ({kinds}), about {self.minutes} minutes"


@dataclass(frozen=True)
class Option:
    """The plate that a limit gives. The `chosen` one is what the campaign file asks for.

    It is expected to hold `finds` of the `BEST` best untried conditions, once there are results.
    `pairs` counts the pairs of levels that meet on it.
    """

    max_actions: int | None
    effort: Effort
    wells: int
    finds: float | None
    pairs: int
    chosen: bool


def preparations(stock: Stock) -> int:
    """The actions that a stock takes: one for each substance, or to pour a plain solvent."""
    return max(1, sum(part.form != "solvent" for part, _ in stock.parts))


def effort_of(steps: Iterable["DosingStep"], stocks: Iterable[Stock]) -> Effort:
    by_hand = [step for step in steps if step.by == "hand"]
    moves = [move for step in by_hand for move in step.moves]
    filling = sum(source.strokes for step in by_hand for source in step.sources)
    return Effort(
        stocks=sum(map(preparations, stocks)),
        weighings=sum(bool(dose.mass) for step in by_hand for _, dose in step.doses),
        multichannel=sum(move.strokes for move in moves if len(move.wells) > 1),
        single=filling + sum(move.strokes for move in moves if len(move.wells) == 1),
    )
