"""Whether a campaign is a Pd C-N or Suzuki coupling, and which of its factors is what."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from platewise_agent.chemistry.couplings import (
    BORON,
    Coupling,
    coupling_of,
    is_sluggish,
    nucleophiles_in,
    readiness,
)
from platewise_agent.chemistry.names import structure_of
from platewise_agent.chemistry.reagents import reagents
from platewise_agent.chemistry.skeletons import ligand_in, skeleton
from platewise_agent.chemistry.structures import canonical
from platewise_agent.intake.drafting import vocabulary
from platewise_agent.priors.public.knowledge import shipped_knowledge
from platewise_agent.priors.public.likeness import ROLES
from platewise_agent.spec import FactorSpec, Spec
from platewise_agent.spec.reaction import ReactionSpec
from platewise_agent.tables import headings

_SUZUKI = re.compile("suzuki", re.I)
_BUCHWALD = re.compile("buchwald|hartwig", re.I)
_VAGUE = re.compile(
    r"((pd|palladium)(\W+cataly[sz]ed)?|c\W?[nc]|aryl|cross|coupling|amination|\W)*", re.I
)
_OTHER_METAL = re.compile(r"(?<![A-Za-z])(Ni|Cu)(?![a-z]|Xant)|(?i:nickel|copper)")
_PALLADIUM = re.compile(r"Pd|(?i:palladium|peppsi)")
_NAMED = {
    "ligand": re.compile("ligand|catalyst|phosphine", re.I),
    "base": re.compile(r"\bbases?\b"),
    "solvent": re.compile(r"^(\w+ )?(?<!co )solvents?( 1)?$"),
}


@dataclass(frozen=True)
class Recognised:
    """`roles` names the factor for the ligand, base and solvent, of those that it varies.

    `shared` are the substrates of every well, and `varied` has the others, by factor and level.
    """

    reaction: ReactionSpec
    roles: Mapping[str, str]
    varied: Mapping[str, Mapping[str, str]]

    def coupling(self, substrates: Sequence[str] = ()) -> Coupling | None:
        """The coupling in wells that have these `substrates`, beside the shared ones."""
        return stated_coupling(self.reaction, substrates)

    @property
    def usual(self) -> Coupling | None:
        """The coupling of the first substrates that make one."""
        return next(filter(None, map(self.coupling, self._some())), None)

    def _some(self) -> Iterator[list[str]]:
        lists = [[*levels.values()] for levels in self.varied.values()]
        for n in range(max(map(len, lists), default=1)):
            yield [levels[n % len(levels)] for levels in lists]


def stated_coupling(reaction: ReactionSpec, more: Sequence[str] = ()) -> Coupling | None:
    """The coupling that a reaction's kind and structures describe, with `more` substrates."""
    kind, substrates = reaction.kind or "", [*reaction.substrates.values(), *filter(None, more)]
    if _OTHER_METAL.search(kind):
        return None
    if not (_SUZUKI.search(kind) or _BUCHWALD.search(kind)):
        product = None if more else reaction.product
        return coupling_of(substrates, product) if _VAGUE.fullmatch(kind) else None
    halides = [one for one in substrates if readiness(one) is not None]
    sluggish = bool(halides) and all(map(is_sluggish, halides))
    if _SUZUKI.search(kind):
        return Coupling(BORON, sluggish)
    if (found := coupling_of(substrates, reaction.product)) and found.nucleophile != BORON:
        return found
    # The amine may be given alone, or beside a halide that holds a boronic ester.
    amines = [x for one in substrates if one not in halides for x in nucleophiles_in(one)]
    return Coupling(next((name for name in amines if name != BORON), None), sluggish)


def recognise(spec: Spec) -> Recognised | None:
    """None unless the campaign is such a coupling, with palladium, and varies a reagent."""
    named = {name: x for name, x in spec.factors.items() if not x.numeric}
    varied = {
        name: levels
        for name, factor in named.items()
        if name in spec.substrate_factors or _is_substrate(name)
        if not factor.choose and (levels := structures_of(factor))
    }
    if (found := Recognised(spec.reaction, {}, varied)).usual is None:
        return None
    others = {name: structures_of(x) for name, x in named.items() if name not in varied}
    roles = {role: name for role in ROLES if (name := _factor_for(role, others))}
    texts = [text for x in named.values() for text in x.names]
    texts += [smiles for levels in others.values() for smiles in levels.values()]
    texts += [spec.reaction.kind or "", spec.dosing.model_dump_json() if spec.dosing else ""]
    if not _any(_PALLADIUM, texts):
        implied = "ligand" in roles or _any(_SUZUKI, texts) or _any(_BUCHWALD, texts)
        if _any(_OTHER_METAL, texts) or not (implied or found.usual.nucleophile == BORON):
            return None
    roles = {role: name for role, name in roles.items() if len(spec.factors[name].levels) > 1}
    return Recognised(spec.reaction, roles, varied) if roles else None


def structures_of(factor: FactorSpec) -> dict[str, str]:
    """The SMILES of each name that has one: as stated, or else by what the name stands for."""
    if factor.substances:
        return {name: canonical(factor.substances[name].smiles) for name in factor.names}
    found = {name: structure_of(name) for name in factor.names}
    found |= {name: _by_name().get(name.casefold()) for name in found if found[name] is None}
    return {name: smiles for name, smiles in found.items() if smiles is not None}


def has_other_metal(smiles: str) -> bool:
    return "[Pd" not in smiles and ("[Ni" in smiles or "[Cu" in smiles)


def _is_substrate(name: str) -> bool:
    return vocabulary.is_substrate(name) and not _NAMED["base"].search(headings.stem(name))


def _any(pattern: re.Pattern[str], texts: Iterable[str]) -> bool:
    return any(map(pattern.search, texts))


def _factor_for(role: str, factors: Mapping[str, Mapping[str, str]]) -> str | None:
    """The factor whose levels are most clearly of a role. Its name counts too."""
    scores = {}
    for name, levels in factors.items():
        structures, stem = [*filter(None, levels.values())], headings.stem(name)
        fits = sum(
            bool(ligand_in(x)) if role == "ligand" else skeleton(x) in _forms(role)
            for x in structures
        )
        says = bool(_NAMED[role].search(stem))
        if fits and (says or not (vocabulary.is_reagent(name) or "solvent" in stem)):
            scores[name] = fits / len(structures) + says
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] > 0.5 else None


@cache
def _forms(role: str) -> set[str]:
    built_in = {skeleton(one.smiles) for one in reagents() if one.role == role}
    return built_in | {one.form for one in shipped_knowledge().reagents[role]}


@cache
def _by_name() -> dict[str, str]:
    every = shipped_knowledge().reagents.values()
    return {one.name.casefold(): one.smiles for known in every for one in known}
