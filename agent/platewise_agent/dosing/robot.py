"""What the loop asks of a lab that doses."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from platewise_agent.dosing.equipment import Equipment
from platewise_agent.dosing.plan import Plan


@dataclass(frozen=True)
class Fixtures:
    """A deck's `trash`, and what fills each of its `occupied` slots."""

    trash: str
    occupied: dict[str, str]


@runtime_checkable
class Robot(Protocol):
    """A lab that doses by the plan in the store's logbook, and keeps its runs there."""

    def attend(self, plate: int) -> None:
        """Move a submitted plate's run on, if it can be. A robot that is down is only noted."""

    def check(self) -> list[str]:
        """Warnings. Raises the settings that it cannot honour. The robot is not touched."""

    def fixtures(self) -> Fixtures | None:
        """What is built into the deck, if the robot can say."""

    def inspect(self, equipment: Equipment, plan: Plan | None) -> None:
        """On a person's word that it may dose this plan, or any: raises how the robot differs."""

    def watch(self) -> None:
        """Between the plates of a declared deck: note a stop, a restart or someone's work."""
