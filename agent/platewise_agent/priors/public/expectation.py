"""Public knowledge as a prior: the sum of the effects of a well's ligand, base and solvent."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from platewise_agent.chemistry.couplings import BORON, Coupling
from platewise_agent.chemistry.skeletons import skeleton
from platewise_agent.core.conditions import level_text
from platewise_agent.domain.history import History
from platewise_agent.domain.precedent import PUBLIC
from platewise_agent.priors.memory.source import measures_product
from platewise_agent.priors.protocol import Expectation
from platewise_agent.priors.public.knowledge import Knowledge, shipped_knowledge
from platewise_agent.priors.public.recognition import (
    Recognised,
    has_other_metal,
    recognise,
    structures_of,
)
from platewise_agent.space import EMPTY, Factor, Space
from platewise_agent.spec import Spec

# The first weight and the skill. What is known of Suzuki couplings carries less well between labs.
AMINATION, SUZUKI = (1.0, 0.2), (0.8, 0.0)


def public(spec: Spec, history: History, space: Space) -> list["Published"]:
    found = applicable(spec)
    return [Published(*found, space)] if found else []


def applicable(spec: Spec) -> tuple[Recognised, Knowledge] | None:
    """The campaign as a coupling, and what it may be told, if it wants more of the product.

    A replay of published substrates is told nothing of the lab that published them.
    """
    if not measures_product(spec, spec.leading) or (found := recognise(spec)) is None:
        return None
    labs = _labs_replayed(found) if spec.lab.kind == "replay" else set()
    return (found, shipped_knowledge(*labs)) if len(labs) < 2 else None


def _labs_replayed(found: Recognised) -> set[str]:
    varied = (smiles for levels in found.varied.values() for smiles in levels.values())
    ours = {_main(skeleton(smiles)) for smiles in (*found.reaction.substrates.values(), *varied)}
    whole = len(found.reaction.substrates) + len(found.varied) > 1
    return {
        screen["lab"]
        for screen in shipped_knowledge().screens
        if (all if whole else any)(_main(one) in ours for one in screen["substrates"])
    }


def _main(form: str) -> str:
    return max(form.split("."), key=len)


class Published(Expectation):
    """A well whose substrates make no coupling is taken for the campaign's usual one."""

    kind = PUBLIC
    weight_sd = 0.8

    def __init__(self, found: Recognised, knowledge: Knowledge, space: Space) -> None:
        assert found.usual is not None
        self._found, self._knowledge, self._space, self._usual = (
            found,
            knowledge,
            space,
            found.usual,
        )
        self.name = f"Pd {'Suzuki' if self._usual.nucleophile == BORON else 'C-N'} couplings"
        self.weight, self.skill = SUZUKI if self._usual.nucleophile == BORON else AMINATION
        self.wells = knowledge.wells(self._usual)
        numbers = {factor.name: f for f, factor in enumerate(space.factors)}
        self._roles = {role: numbers[name] for role, name in found.roles.items()}
        self._varied = [numbers[name] for name in found.varied]
        self._shares = {
            role: self._shares_of(role, space.factors[f]) for role, f in self._roles.items()
        }
        self._coupling, self._effects = cache(self._coupling_at), cache(self._effects_in)

    def mean(self, rows: np.ndarray) -> np.ndarray:
        return self._parts(rows)[0].sum(axis=1)

    def evidence(self, rows: np.ndarray, sign: int) -> tuple[list[str], np.ndarray]:
        """What is known of each row's most promising reagent."""
        (parts, couplings), sentences = self._parts(rows), []
        for row, part, coupling in zip(rows, parts, couplings, strict=True):
            role, f = [*self._roles.items()][part.argmax()]
            factor, effects = self._space.factors[f], self._effects(role, coupling)
            level = max(row[self._space.layout.slots[f]], key=effects.__getitem__)
            shares = self._shares[role][level]
            known = self._knowledge.reagents[role][shares.argmax()]
            why = (
                known.evidence(coupling)
                if shares.max() > 0.999
                else "is like reagents that do well"
            )
            said = f"Public knowledge: {factor.name} {level_text(factor.levels[level])} {why}."
            sentences.append(said if level != EMPTY and part.max() > 0 else "")
        return sentences, np.zeros(len(rows))

    def _parts(self, rows: np.ndarray) -> tuple[np.ndarray, list[Coupling]]:
        """Each role's effect, shape (rows, roles), and each row's coupling."""
        slots = self._space.layout.slots
        levels = rows[:, [slots[f].start for f in self._varied]].tolist()
        couplings, parts = (
            [self._coupling(tuple(x)) for x in levels],
            np.zeros((len(rows), len(self._roles))),
        )
        for coupling in set(couplings):
            some = np.array([one == coupling for one in couplings])
            for column, (role, f) in enumerate(self._roles.items()):
                held = rows[some, slots[f]]
                total = self._effects(role, coupling)[held].sum(axis=1)
                parts[some, column] = total / (held != EMPTY).sum(axis=1).clip(1)
        return parts, couplings

    def _coupling_at(self, levels: Sequence[int]) -> Coupling:
        factors = [self._space.factors[f] for f in self._varied]
        substrates = [
            self._found.varied[factor.name].get(str(factor.levels[level]), "")
            for factor, level in zip(factors, levels, strict=True)
        ]
        return self._found.coupling(substrates) or self._usual

    def _effects_in(self, role: str, coupling: Coupling) -> np.ndarray:
        """By level, against the average of those offered. One that is unknown has that average."""
        shares, offered = self._shares[role], self._space.factors[self._roles[role]].offered
        effects = shares @ [one.effect(coupling) for one in self._knowledge.reagents[role]]
        share = shares.sum(axis=1)
        return effects - share * effects[:offered].sum() / max(share[:offered].sum(), 1e-9)

    def _shares_of(self, role: str, factor: Factor) -> np.ndarray:
        """Each level, and last an empty slot, as a blend of the known reagents."""
        structures = {**factor.structures, **structures_of(factor.spec)}
        structures = {name: x for name, x in structures.items() if not has_other_metal(x)}
        shares = dict(
            zip(structures, self._knowledge.shares(role, [*structures.values()]), strict=True)
        )
        blends = np.zeros((len(factor.levels) + 1, len(self._knowledge.reagents[role])))
        for blend, level in zip(blends, factor.levels, strict=False):
            blend += sum(
                x * shares[name] for name, x in factor.spec.parts(level).items() if name in shares
            )
        return blends
