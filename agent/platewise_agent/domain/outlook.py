"""The verdict on further plates, which the proposer works out and `status` shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from platewise_agent.domain.answer import BestCondition
from platewise_agent.domain.precedent import Standing


@dataclass(frozen=True)
class Outlook:
    """Whether more plates are likely to pay, and why.

    `memory` says how far each source is trusted, and `scope` what the substrates have shown.
    `best` is the measured condition that is expected to do best. `gain` is what two more plates are
    expected to add, where 1 is 10 points, or half of an impurity or of a minor isomer.
    """

    worthwhile: bool
    advice: str
    memory: Sequence[Standing] = ()
    scope: Sequence[BestCondition] = ()
    best: BestCondition | None = None
    gain: float | None = None
