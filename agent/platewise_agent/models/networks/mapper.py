"""Atom maps guessed by RXNMapper (Schwaller et al., Sci. Adv. 2021), which is an extra."""

from functools import cache, lru_cache
from typing import Any

from platewise_agent.core.extras import missing_extra


@cache
def _mapper() -> Any:
    try:
        from rxnmapper import RXNMapper
    except ImportError:
        raise missing_extra("mapping atoms with RXNMapper", "mapper") from None
    return RXNMapper()


@lru_cache(maxsize=65536)
def mapped(molecules: tuple[str, ...], product: str) -> str:
    """A mapped reaction SMILES, or nothing if the reaction is too long for the mapper."""
    mapper = _mapper()
    try:
        (found,) = mapper.get_attention_guided_atom_maps([f"{'.'.join(molecules)}>>{product}"])
    except ValueError:
        return ""
    return str(found["mapped_rxn"])
