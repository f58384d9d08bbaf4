"""The one resolver from what a person wrote, a name or a SMILES, to a structure."""

import re
from contextlib import suppress

from platewise_agent.chemistry.reagents import find_reagent, means_nothing

_BEYOND_A_WORD = re.compile(r"[()\[\]=#]|c.*\d|^[CNO]{4,}$|^C1.*1")


def looks_like_smiles(text: str) -> bool:
    """Whether a text that parses as a SMILES is more than a word such as `CO` or `No`."""
    return _BEYOND_A_WORD.search(text) is not None


def structure_of(text: str) -> str | None:
    """The canonical SMILES of a name: empty for `none`, and None if it stands for nothing known.

    Among names, a word such as `CO` is not methanol. What can only be a SMILES is read as one.
    """
    from platewise_agent.chemistry.structures import canonical

    if reagent := find_reagent(text):
        return canonical(reagent.smiles)
    if looks_like_smiles(text):
        with suppress(ValueError):
            return canonical(text)
    return "" if means_nothing(text) else None


def smiles_or_name(text: str) -> str:
    """The same where a SMILES is asked for, so `CO` is methanol. A ValueError says why not."""
    from platewise_agent.chemistry.structures import canonical

    try:
        return canonical(text)
    except ValueError:
        if reagent := find_reagent(text):
            return canonical(reagent.smiles)
        raise
