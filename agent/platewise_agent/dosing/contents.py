"""What a well holds while it reacts, for exports and for the mass intensity."""

from typing import NamedTuple

from platewise_agent.core.conditions import Condition
from platewise_agent.dosing.doses import Dose, Doser
from platewise_agent.dosing.procedure import Stage


class Added(NamedTuple):
    """A dose is `dried` if its solvent is gone before the reaction starts.

    It is `late` if it follows the seal, as a quench does.
    """

    stage: Stage
    dose: Dose
    dried: bool
    late: bool

    @property
    def solvent(self) -> str | None:
        """The solvent that its volume adds to the reaction, if any."""
        stock = self.dose.stock
        if self.dried or self.late:
            return None
        return stock.substance if stock.form == "solvent" else stock.solvent


def added_to(doser: Doser, condition: Condition) -> list[Added]:
    """Every dose of a well, in order. Raises `UndosableError`."""
    stages, sealed = doser.procedure.stages, doser.procedure.sealed
    evaporated = max((n for n in range(sealed) if stages[n].step.do == "evaporate"), default=0)
    return [
        Added(stages[n], dose, dose.by == "pre-dosed" or n < evaporated, n > sealed)
        for n, doses in enumerate(doser.doses(condition))
        for dose in doses
    ]
