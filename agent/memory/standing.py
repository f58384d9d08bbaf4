"""How a source stands with a campaign, as `status` shows it."""

from dataclasses import dataclass

SURE = 0.8


@dataclass(frozen=True)
class Standing:
    """`trust` is the chance that the source points the right way, from 0.5 before any result.

    `weight` is how much of its prediction the model adds, where 1 is what it starts with.
    """

    source: str
    wells: int
    trust: float
    weight: float

    @property
    def text(self) -> str:
        verdict = "the results do not tell yet"
        if self.trust >= SURE:
            verdict = "the results bear it out"
        elif self.trust <= 1 - SURE:
            verdict = "the results contradict it" if self.weight < -0.2 else "it does not help"
        return f"{self.source} ({self.wells:,} wells): trust {self.trust:.0%}; {verdict}"
