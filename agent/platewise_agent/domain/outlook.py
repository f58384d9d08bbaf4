"""The verdict on further plates, which the proposer works out and `status` shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from platewise_agent.domain.answer import Answer
from platewise_agent.domain.precedent import Standing


@dataclass(frozen=True)
class Outlook:
    """Whether more plates are likely to pay, and why.

    `memory` says how far each source is trusted, and `scope` what the substrates have shown.
    """

    worthwhile: bool
    advice: str
    memory: Sequence[Standing] = ()
    scope: Sequence[Answer] = ()
