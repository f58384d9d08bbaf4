"""What the loop asks of anything that runs plates."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from platewise_agent.core import plugins
from platewise_agent.core.conditions import Condition
from platewise_agent.domain.plates import Plate
from platewise_agent.spec import Spec
from platewise_agent.tables import Table


class Lab(Protocol):
    """Runs plates. Any call may be repeated, by a new process too, without redoing the work.

    A lab is built as `Lab(spec, folder)`. That checks its keys with `spec.lab.options`, and
    touches nothing.
    """

    simulated: bool
    """Whether its results are made up or replayed. They are then labelled so everywhere."""

    needs_approval: bool
    """Whether it drives hardware, which gets a plate only once a person has approved it."""

    def offered(self) -> Sequence[Condition] | None:
        """The only conditions it can run, or None if it can run any."""

    def submit(self, plate: Plate) -> None:
        """Start the plate."""

    def collect(self, plate: Plate) -> Sequence[Table]:
        """The tables of results so far for a submitted plate, without waiting."""


def open_lab(spec: Spec, folder: Path) -> Lab:
    """The lab that the campaign file names."""
    return plugins.load("lab", spec.lab.kind)(spec, folder)


@runtime_checkable
class Withdrawing(Protocol):
    """A lab that can take back a plate that it was given, once that is cancelled."""

    def withdraw(self, plate: Plate) -> None: ...
