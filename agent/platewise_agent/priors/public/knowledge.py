"""What is known of each reagent, by the class of the nucleophile."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from platewise_agent.chemistry.couplings import AMINES, BORON, CLASSES, Coupling
from platewise_agent.core.wording import counted
from platewise_agent.priors.public import shipped
from platewise_agent.priors.public.likeness import form_of, likeness

EVERY_LAB = "every lab"
CHUNK = 200
PARTNERS = {
    "primary": "primary amines",
    "secondary": "secondary amines",
    "aniline": "aryl amines",
    "amide": "amides",
    "azole": "NH-heteroarenes",
    BORON: "boron reagents",
    None: "amines",
}


@dataclass(frozen=True)
class Known:
    """A reagent. `effects` and `rule` have a number for each of the `CLASSES`.

    An effect is in spreads of a screen's yields, and `sluggish` is added for an aryl chloride.
    `records` has, for each screen that varied it, the class and whether it beat the average.
    """

    name: str
    smiles: str
    form: str
    effects: Sequence[float]
    sluggish: float
    rule: Sequence[int]
    records: Sequence[tuple[str, bool]]

    def effect(self, coupling: Coupling) -> float:
        usual = np.mean([self.effects[CLASSES.index(name)] for name in _classes(coupling)])
        return float(usual) + coupling.sluggish * self.sluggish

    def score(self, coupling: Coupling) -> float:
        return float(np.mean([self.rule[CLASSES.index(name)] for name in _classes(coupling)]))

    def record(self, coupling: Coupling) -> list[bool]:
        """Whether it beat the average, in each screen of the class."""
        return [better for name, better in self.records if name in _classes(coupling)]

    def evidence(self, coupling: Coupling) -> str:
        """What speaks for it or against it, as the rest of a sentence."""
        clauses, partners = [], PARTNERS[coupling.nucleophile]
        if not (record := self.record(coupling)) and coupling.nucleophile != BORON:
            record, partners = self.record(Coupling(None)), "other amines"
        if record:
            screens = counted(len(record), "published screen")
            clauses.append(f"beat the average in {sum(record)} of {screens} of {partners}")
        if self.rule:
            clauses.append(f"scores {self.score(coupling):.0f} of 9 by rule of thumb")
        return ", and ".join(clauses) or "is like reagents that did well"


@dataclass(frozen=True, eq=False)
class Knowledge:
    """The `reagents` of each role, learnt from `screens`: each one's lab, class and so on."""

    reagents: dict[str, list[Known]]
    screens: list[dict[str, Any]]

    def wells(self, coupling: Coupling) -> int:
        """The number of published wells of the same kind: Suzuki, or C-N."""
        suzuki = coupling.nucleophile == BORON
        return sum(one["wells"] for one in self.screens if (one["class"] == BORON) == suzuki)

    def shares(self, role: str, structures: Sequence[str]) -> np.ndarray:
        """Each structure's effect as a blend of the known ones', shape (structures, known).

        It is a Gaussian process's mean, so a known reagent has its own effect, and one that is like
        none has their average.
        """
        known = tuple(one.form for one in self.reagents[role])
        return _shares(role, known, tuple(form_of(role, smiles) for smiles in structures))


@lru_cache(maxsize=64)
def _shares(role: str, known: tuple[str, ...], forms: tuple[str, ...]) -> np.ndarray:
    parts = [np.empty((0, count := len(known)))]
    for start in range(0, len(forms), CHUNK):
        kernel = likeness(role, [*known, *forms[start : start + CHUNK]])[:count]
        parts.append(np.linalg.solve(kernel[:, :count], kernel[:, count:]).T)
    shares = np.vstack(parts)
    return shares + (1 - shares.sum(axis=1, keepdims=True)) / count


@cache
def shipped_knowledge(without: str | None = None) -> Knowledge:
    """All of it, or that learnt `without` one lab's screens."""
    stored = json.loads(shipped.shipped_text(shipped.KNOWLEDGE))
    screens = {name: one for name, one in stored["screens"].items() if one["lab"] != without}
    reagents: dict[str, list[Known]] = {}
    for one in stored["reagents"]:
        records = [
            (screens[x]["class"], x in one["better"]) for x in one["screens"] if x in screens
        ]
        effects = one["effects"][f"without {without}" if without else EVERY_LAB]
        about = (one[key] for key in ("name", "smiles", "form"))
        known = Known(*about, effects, one["sluggish"], one["rule"], records)  # type: ignore[call-arg]
        if known.rule or records:
            reagents.setdefault(one["role"], []).append(known)
    return Knowledge(reagents, [*screens.values()])


def _classes(coupling: Coupling) -> Sequence[str]:
    return [coupling.nucleophile] if coupling.nucleophile else AMINES
