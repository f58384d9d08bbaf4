"""`[reaction]`: what is made, and from what."""

from typing import Annotated

from pydantic import AfterValidator, Field

from platewise_agent.spec.section import Name, Section

MAX_SUBSTRATES = 10


def _structure(text: str) -> str:
    from platewise_agent.chemistry.names import smiles_or_name

    if not (smiles := smiles_or_name(text)):
        raise ValueError("is empty; give a SMILES")
    return smiles


Structure = Annotated[str, AfterValidator(_structure)]
"""A SMILES or a built-in reagent's name, kept as a canonical SMILES."""


class ReactionSpec(Section):
    """`substrates` are those of every well, by role. `kind` is any text, such as "suzuki"."""

    kind: Name | None = None
    substrates: dict[Name, Structure] = Field(default={}, max_length=MAX_SUBSTRATES)
    product: Structure | None = None
