"""The text of a new campaign file for a given reaction, with a shortlist of reagents."""

from collections.abc import Sequence

import tomlkit
from pydantic import ValidationError

from platewise_agent.chemistry.couplings import BORON, nucleophiles_in, readiness
from platewise_agent.chemistry.reagents import find_reagent
from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.priors.public.shortlist import Suggestion, Suggestions, shortlist
from platewise_agent.spec.reaction import ReactionSpec
from platewise_agent.spec.section import faults_of

TEMPERATURES = [60, 80, 100]
_HEAD = """\
# {reaction}, with the reagents that published screens and rules of thumb
# favour. Keep those that you have, and check them against your substrates: the list knows nothing
# of hazards, or of groups that a base may attack. Use each ligand with palladium, or as its
# precatalyst. Some of the SMILES are model-written, so check any that you weigh out by.

"""
_TAIL = f"""
[factors.temperature]  # public knowledge says nothing of it
values = {TEMPERATURES}
unit = "°C"

[targets.yield]
goal = "max"
"""


def reaction_of(kind: str | None, substrates: Sequence[str], product: str | None) -> ReactionSpec:
    """Each substrate is named for the part that it could play."""
    given = {f"substrate {n}": text for n, text in enumerate(substrates, start=1)}
    try:
        reaction = ReactionSpec(kind=kind, substrates=given, product=product)
    except ValidationError as error:
        raise InputError("the reaction", faults_of(error)) from None
    named: dict[str, str] = {}
    # One that can only be the halide takes that name first.
    for name, smiles in sorted(reaction.substrates.items(), key=lambda x: _as_halide(x[1])):
        roles = ["halide"] * (readiness(smiles) is not None)
        roles += ["boron" if one == BORON else "amine" for one in nucleophiles_in(smiles)]
        named[next((role for role in roles if role not in named), name)] = smiles
    return reaction.model_copy(update={"substrates": named})


def _as_halide(smiles: str) -> tuple[bool, int]:
    rank = readiness(smiles)
    return BORON in nucleophiles_in(smiles), 99 if rank is None else rank


def suggested_text(reaction: ReactionSpec) -> tuple[str, Suggestions]:
    if (found := shortlist(reaction)) is None:
        raise PlatewiseError(
            "reagents are suggested only for Pd C-N and Suzuki couplings, and this is neither; give"
            " an aryl halide with an amine or a boron reagent, or start from an example"
        )
    stated = {**reaction.model_dump(exclude_defaults=True), "kind": found.kind}
    text = _HEAD.format(reaction=found.reaction) + tomlkit.dumps({"reaction": stated})
    text += "\n[plate]\nsize = 24\n"
    for role, reagents in found.reagents.items():
        text += f"\n[factors.{role}]\nsubstances = [\n{''.join(map(_line, reagents))}]\n"
    return text + _TAIL + "".join(map(_boiling, found.reagents["solvent"])), found


def _boiling(solvent: Suggestion) -> str:
    point = (known := find_reagent(solvent.name)) and known.boiling_point
    if not point or point >= TEMPERATURES[-1]:
        return ""
    rule = f'solvent = ["{solvent.name}"]\ntemperature = {{ above = {point} }}'
    return f"\n[[forbid]]  # it boils at {point} °C\n{rule}\n"


def _line(reagent: Suggestion) -> str:
    name = f'"{reagent.name}"'
    item = name if find_reagent(reagent.name) else f"{{ {name} = '{reagent.smiles}' }}"
    return f"    {item},  # {reagent.evidence}\n"
