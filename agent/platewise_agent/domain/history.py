"""What a campaign knows when it proposes a plate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.precedent import Summary
from platewise_agent.spec import Substance, TargetSpec


class Outcome(StrEnum):
    """What a result says about its value."""

    MEASURED = "measured"
    BELOW = "below"
    ABOVE = "above"
    FAILED = "failed"


def training_value(outcome: Outcome, value: float, target: TargetSpec) -> float:
    """A result such as `<5` trains as the middle of what it leaves possible."""
    if outcome is Outcome.MEASURED or target.bounds is None:
        return value
    low, high = target.bounds
    end = min(low, value) if outcome is Outcome.BELOW else max(high, value)
    return (value + end) / 2


@dataclass(frozen=True)
class Observation:
    """A current result that may train a surrogate. A failed well is never one.

    `plate` is 0 for a result from before the campaign. An `unconfirmed` one is surprisingly good.
    """

    condition: Condition
    target: str
    value: float
    outcome: Outcome = Outcome.MEASURED
    plate: int = 0
    unconfirmed: bool = False


@dataclass(frozen=True)
class Repeat:
    """A condition to run again in so many `wells`. If `urgent`, it sets the plate-wide factors."""

    condition: Condition
    reason: str
    wells: int = 1
    urgent: bool = True


@dataclass(frozen=True)
class LoneBest:
    """A target's best result, which one well gave and no other bears out, as `text` says.

    There is no `repeat` to make if one is in the lab already.
    """

    target: str
    condition: Condition
    text: str
    repeat: Repeat | None


@dataclass(frozen=True)
class History:
    """The proposer's whole view of the store.

    `taken` holds the conditions that must not be proposed: measured or pending.
    `retired` gives, by factor and name, the substances that left the campaign file.
    `next_plate` is the number of the plate to propose. `plates_used` counts against the budget.
    `dosed` has the condition of every well on a plate so far, whatever became of it.
    `kit_plates` has the same for each plate of each kit, by the kit's name.
    `cache` is a folder where a surrogate may keep what it could always work out again.
    `repeats` would settle doubts, and `failures` has the condition of each well that failed.
    `lone_bests` are in no doubt, but must be repeated before a stop.
    `memory` has what each source of earlier experiments predicts for the leading target.
    `deck` has the µL that each tube of a stock can still give, if the plate must keep to them.
    """

    observations: Sequence[Observation] = ()
    taken: Sequence[Condition] = ()
    retired: Mapping[str, Mapping[str, Substance]] = field(default_factory=dict)
    next_plate: int = 1
    plates_used: int = 0
    dosed: Sequence[Condition] = ()
    cache: Path | None = None
    memory: Sequence[Summary] = ()
    kit_plates: Mapping[str, Sequence[Sequence[Condition]]] = field(default_factory=dict)
    repeats: Sequence[Repeat] = ()
    failures: Sequence[Condition] = ()
    deck: Mapping[str, Sequence[float]] | None = None
    lone_bests: Sequence[LoneBest] = ()
