"""The reagents that a recommendation is to do without."""

import re
from collections.abc import Sequence

from platewise_agent.chemistry.names import reagent_named
from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.chemistry.solvents import CHEM21, ICH, find_solvent
from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.spec import Spec

_WORSE = {"hazardous": CHEM21[2:4], "problematic": CHEM21[1:4], "class 2": ICH[1:3]}


class Exclusions:
    """`names` are the levels meant, and `in_recipe` what `[dosing]` adds whatever the levels.

    Each text is a reagent by any of its names, a class of solvents with those that are worse, or
    a list such as `dioxane or DMF`. A mixture or a set that holds one is left out too.
    """

    def __init__(self, spec: Spec, texts: Sequence[str]) -> None:
        self._spec = spec
        self.in_recipe: list[str] = []
        texts = [texts] if isinstance(texts, str) else texts
        found = [name for text in texts if text.strip() for name in self._listed(text.strip())]
        self.names = list(dict.fromkeys(found))

    def hold(self, condition: Condition) -> bool:
        """Whether a condition has one of them."""
        factors = self._spec.factors.items()
        return any(part in self.names for n, one in factors for part in one.parts(condition[n]))

    def _listed(self, text: str) -> list[str]:
        if (found := self._meant(text)) is not None:
            return found
        pieces = re.split(r",? +(?:or|and) +|[,;] +|;|,(?=[A-Za-z]{2})", text)
        if len(pieces) > 1:
            return [name for piece in pieces if piece for name in self._listed(piece)]
        known = [name for factor in self._spec.factors.values() for name in factor.names]
        raise PlatewiseError(f"{text!r} is not a reagent of this campaign; {nearest(text, known)}")

    def _meant(self, text: str) -> list[str] | None:
        """None if it means nothing. A built-in reagent that the campaign lacks is no mistake."""
        from platewise_agent.chemistry.structures import canonical

        key, reagent = text.casefold().removeprefix("ich "), find_reagent(text)
        classes = {*_WORSE.get(key, (key,))} & {*CHEM21, *ICH}
        found = [
            name
            for factor in self._spec.factors.values()
            for name in factor.names
            for substance in [(factor.substances or {}).get(name)]
            if name.casefold() == text.casefold()
            or (factor.solvents and classes & {*factor.classes(name)})
            or (reagent and reagent_named(name) is reagent)
            or (reagent and substance and canonical(substance.smiles) == canonical(reagent.smiles))
        ]
        fixed = [
            name
            for name in self._fixed()
            if (reagent and reagent_named(name) is reagent)
            or ((solvent := find_solvent(name)) and classes & {solvent.chem21, solvent.ich})
        ]
        if reagent and fixed and not found:
            raise PlatewiseError(f"{fixed[0]} is in every well; to do without it, make it a factor")
        self.in_recipe += [name for name in fixed if name not in self.in_recipe]
        return found if found or reagent or classes else None

    def _fixed(self) -> list[str]:
        dosing = self._spec.dosing
        used = [x for step in dosing.steps for x in (step.add, step.solvent)] if dosing else []
        names = dict.fromkeys(filter(None, [*used, dosing and dosing.solvent]))
        return [str(name) for name in names if name not in self._spec.factors]
