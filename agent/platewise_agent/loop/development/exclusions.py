"""The reagents that a recommendation is to do without."""

import re
from collections.abc import Sequence

from platewise_agent.chemistry.names import reagent_named
from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.chemistry.solvents import CHEM21, ICH
from platewise_agent.core.conditions import Condition
from platewise_agent.core.errors import PlatewiseError, nearest
from platewise_agent.spec import Spec

_WORSE = {"hazardous": CHEM21[2:4], "problematic": CHEM21[1:4], "class 2": ICH[1:3]}


class Exclusions:
    """`names` are those meant, as the campaign file spells them.

    Each text is a reagent by any of its names, a class of solvents with those that are worse, or
    a list such as `dioxane or DMF`. A mixture or a set that holds one is left out too.
    """

    def __init__(self, spec: Spec, texts: Sequence[str]) -> None:
        self._spec = spec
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
        if reagent and not found and (fixed := self._in_every_well(reagent.name)):
            raise PlatewiseError(f"{fixed} is in every well; to do without it, make it a factor")
        return found if found or reagent or classes else None

    def _in_every_well(self, name: str) -> str:
        dosing = self._spec.dosing
        used = [x for step in dosing.steps for x in (step.add, step.solvent)] if dosing else []
        for other in filter(None, [*used, dosing and dosing.solvent]):
            if other not in self._spec.factors and reagent_named(str(other)) is find_reagent(name):
                return str(other)
        return ""
