"""Why one condition cannot be run, in the campaign file's own words."""

from collections.abc import Iterator
from functools import cached_property

from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.dosing.doses import Doser, UndosableError
from platewise_agent.dosing.procedure import procedure_of
from platewise_agent.spec import Spec
from platewise_agent.spec.forbid import breaks, implied_rules, spelt_out
from platewise_agent.spec.plate_rules import level_fault, stated_levels


class Refusals:
    """A number need not be one of its factor's steps."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def of(self, condition: Condition) -> str:
        """The first cause, as a clause such as "is ruled out by forbid (item 2)", or none."""
        return next(self._causes(condition), "")

    def is_control(self, condition: Condition) -> bool:
        stated = (stated_levels(self.spec, control) for control in self.spec.plate.controls)
        return any(levels.items() <= condition.items() for levels in stated)

    @cached_property
    def _doser(self) -> Doser | None:
        return Doser(procedure_of(self.spec)) if self.spec.dosing else None

    def _causes(self, condition: Condition) -> Iterator[str]:
        spec, factors = self.spec, self.spec.factors
        for name, factor in factors.items():
            if not factor.numeric and level_fault(spec, name, condition[name]):
                yield f"has {name} {level_text(condition[name])}, which the file does not offer"
        for number, rule in enumerate(spec.forbid, start=1):
            exempt = len(rule) == 1 and self.is_control(condition)
            if not exempt and breaks(spelt_out(rule, factors), condition):
                yield f"is ruled out by forbid (item {number})"
        for number, requirement in enumerate(spec.require, start=1):
            if not (requirement.met_by(condition) or self.is_control(condition)):
                yield f"is ruled out by require (item {number})"
        for name in factors:
            if any(breaks(rule, condition) for rule in implied_rules(name, factors)):
                yield f"is ruled out by the only_with of {name}"
        if (kits := spec.plate.kit) and not any(kit.vials_for(condition) for kit in kits):
            levels = ", ".join(level_text(condition[name]) for name in kits[0].factors)
            yield f"needs a vial of {levels}, which the kit lacks"
        if self._doser:
            try:
                self._doser.doses(condition)
            except UndosableError as error:
                yield f"cannot be dosed: {error}"
