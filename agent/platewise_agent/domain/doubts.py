"""Results that may say more about the lab than about the chemistry."""

from dataclasses import dataclass
from enum import StrEnum

WHOLE_PLATE = "the plate"


class DoubtKind(StrEnum):
    HELD = "held"
    """A whole plate that is kept out of training, while the campaign waits for a person."""
    LOW = "low"
    """Kept out of training and ranking: a well can fail by accident."""
    HIGH = "high"
    """Learnt from and listed, as unconfirmed: it may be the one hit of the screen."""


@dataclass(frozen=True)
class Doubt:
    """The `wells` of an `area`: `the plate`, `row B`, `column 3`, or the name of one well.

    `reason` is a clause, and `text` says it all. Once repeats or a person have shown the readings
    to be wrong, the doubt is `settled`, and they stay out. If they were right, there is no doubt.
    """

    plate: int | None
    area: str
    wells: tuple[str, ...]
    kind: DoubtKind
    reason: str
    settled: bool
    text: str

    @property
    def set_aside(self) -> bool:
        """Whether the readings are not learnt from."""
        return self.settled or self.kind is not DoubtKind.HIGH

    @property
    def key(self) -> str:
        """Tells apart the doubts of one plate."""
        return f"{self.kind}/{self.area}"
