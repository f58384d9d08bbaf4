"""What setting up a plate asks of the proposer, beyond the rules in `[plate]`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from platewise_agent.core.conditions import Condition
from platewise_agent.spec import Spec


class Draw(NamedTuple):
    """One well takes `amount` of a stock, of which a whole plate may take `capacity`.

    A stock on a plate takes one place in its `rack`, if it has one.
    """

    stock: str
    amount: float = 0.0
    capacity: float = math.inf
    rack: str = ""


@dataclass(frozen=True)
class Supplies:
    """`draws` gives what a condition takes, or None if it cannot be set up at all.

    It is called for some thousands of conditions a plate. `racks` gives the places in each rack.
    A plate is filled `by_column` for a pipette of 8 channels.
    """

    draws: Callable[[Condition], Sequence[Draw] | None]
    racks: Mapping[str, int] = field(default_factory=dict)
    by_column: bool = False


def supplies_of(spec: Spec, deck: Mapping[str, Sequence[float]] | None = None) -> Supplies | None:
    """The limits that dosing sets, if the campaign file says how wells are dosed."""
    if spec.dosing is None:
        return None
    from platewise_agent.dosing.limits import supplies

    return supplies(spec, deck)
