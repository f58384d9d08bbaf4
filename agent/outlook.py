"""The verdict on further plates, which the proposer works out and `status` shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.memory.standing import Standing
from agent.scope.answer import Answer


@dataclass(frozen=True)
class Outlook:
    """Whether more plates are likely to pay, and why.

    `memory` says how far each source is trusted, and `scope` what the substrates have shown.
    """

    worthwhile: bool
    advice: str
    memory: Sequence[Standing] = ()
    scope: Sequence[Answer] = ()
