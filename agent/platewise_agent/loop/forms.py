"""Reagents that are sold under one name in forms of different molar mass."""

from collections.abc import Iterator

from platewise_agent.chemistry.names import reagent_named
from platewise_agent.dosing.substances import reagents_of
from platewise_agent.spec import Spec

_STATED = ("hcl", "hydrochloride", "base", "anhydrous")


def form_warnings(spec: Spec) -> Iterator[str]:
    """A warning for each such reagent that is weighed by the built-in table's molar mass."""
    for step in spec.dosing.steps if spec.dosing else ():
        for name, dosed in reagents_of(spec, step, []).items() if step.add else ():
            known = reagent_named(name)
            if not (dosed and dosed.mw and known and known.other_form) or dosed.purity < 1:
                continue
            stated = (step.levels.get(name) or step).mw or step.mw or step.smiles
            if not stated and not name.casefold().endswith(_STATED):
                yield (
                    f"{name} is weighed as {known.formula}, {dosed.mw:.1f} g/mol, and is also sold"
                    f" as {known.other_form}; name your form, or give its mw or purity"
                )
