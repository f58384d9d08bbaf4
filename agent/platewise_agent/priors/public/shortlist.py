"""The reagents that public knowledge would try first, with the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from platewise_agent.chemistry.couplings import BORON, Coupling
from platewise_agent.chemistry.reagents import reagents
from platewise_agent.core.errors import InputError
from platewise_agent.core.wording import listed
from platewise_agent.priors.public.expectation import applicable
from platewise_agent.priors.public.knowledge import PARTNERS, Knowledge, Known, shipped_knowledge
from platewise_agent.priors.public.likeness import form_of
from platewise_agent.priors.public.recognition import stated_coupling, structures_of
from platewise_agent.spec import Spec
from platewise_agent.spec.reaction import ReactionSpec
from platewise_agent.spec.section import faults_of

LENGTHS = {"ligand": 10, "base": 5, "solvent": 4}
USUALLY_GOOD = 3  # the best so many of a role
FEWEST_SCREENS = 3
FAIR_SCORE, GOOD_SCORE = 5, 7
CAUTION = 0.8  # taken from the effect of a reagent that one screen ran, and less for more screens


@dataclass(frozen=True)
class Suggestion:
    """`name` is the built-in reagent's, if there is one. `evidence` follows it in a sentence."""

    name: str
    smiles: str
    evidence: str


@dataclass(frozen=True)
class Suggestions:
    """For a `reaction` of a `kind`, the `reagents` of each role, the most promising first."""

    kind: str
    reaction: str
    reagents: dict[str, list[Suggestion]]


def shortlist(reaction: ReactionSpec | Mapping[str, Any]) -> Suggestions | None:
    """For the keys of `[reaction]`. None unless they could be a Pd C-N or Suzuki coupling."""
    try:
        reaction = ReactionSpec.model_validate(reaction)
    except ValidationError as error:
        raise InputError("the reaction", faults_of(error)) from None
    if (coupling := stated_coupling(reaction)) is None:
        return None
    chosen = {
        role: [
            _suggestion(role, x, coupling)
            for x in _ranked(shipped_knowledge(), role, coupling)[:count]
        ]
        for role, count in LENGTHS.items()
    }
    kind = "suzuki" if coupling.nucleophile == BORON else "buchwald-hartwig"
    return Suggestions(kind, _described(coupling), chosen)


def notes_on(spec: Spec) -> list[str]:
    """For `check`: that public knowledge is used, and which usually good reagents are lacking."""
    if spec.method.prior != "public" or (applies := applicable(spec)) is None:
        return []
    found, knowledge = applies
    assert found.usual is not None
    factors = listed([*found.roles.values()])
    notes = [f"Public knowledge of {_described(found.usual)} bears on {factors}."]
    for role, name in found.roles.items():
        factor = spec.factors[name]
        structures = structures_of(factor)
        if len(structures) < len(factor.names):  # a label may be the very reagent, by another name
            continue
        forms = {form_of(role, smiles) for smiles in structures.values()}
        best = _ranked(knowledge, role, found.usual)[:USUALLY_GOOD]
        if lacking := [x for x in best if x.form not in forms and _proven(x, found.usual)]:
            one = _suggestion(role, lacking[0], found.usual)
            notes.append(f"{name} lacks {one.name}, which {one.evidence}.")
    return notes


def _ranked(knowledge: Knowledge, role: str, coupling: Coupling) -> list[Known]:
    """Reagents, best first, that several screens have run and no rule of thumb warns against."""
    kind = Coupling(BORON if coupling.nucleophile == BORON else None)
    tried = [x for x in knowledge.reagents[role] if len(x.record(kind)) >= FEWEST_SCREENS]
    single = [x for x in tried if x.smiles and (role != "solvent" or "." not in x.smiles)]
    single = [x for x in single if not x.rule or x.score(coupling) >= FAIR_SCORE]
    return sorted(single, key=lambda x: CAUTION / len(x.record(kind)) ** 0.5 - x.effect(coupling))


def _proven(known: Known, coupling: Coupling) -> bool:
    """Whether both the screens of its class and any rule of thumb speak for it."""
    record = known.record(coupling)
    if known.rule and known.score(coupling) < GOOD_SCORE:
        return False
    return len(record) >= FEWEST_SCREENS and 2 * sum(record) > len(record)


def _suggestion(role: str, known: Known, coupling: Coupling) -> Suggestion:
    built_in = (x for x in reagents() if x.role == role and form_of(role, x.smiles) == known.form)
    reagent = next(built_in, known)
    return Suggestion(reagent.name, reagent.smiles, known.evidence(coupling))


def _described(coupling: Coupling) -> str:
    kind = (
        "Suzuki couplings"
        if coupling.nucleophile == BORON
        else f"C-N couplings of {PARTNERS[coupling.nucleophile]}"
    )
    return f"Pd {kind}" + " with aryl chlorides" * coupling.sluggish
