"""The one resolver from what a person wrote, a name or a SMILES, to a structure."""

import re
from contextlib import suppress

from platewise_agent.chemistry.reagents import Reagent, find_reagent, means_nothing, nearest_reagent

_BEYOND_A_WORD = re.compile(r"[()\[\]=#]|c.*\d|^[CNO]{4,}$|^C1.*1")
_FORM = re.compile(
    r"aq|aqueous|solid|s|anh|anhyd|anhydrous|dry|wet|powder(ed)?|milled|ground|granular|slurry"
    r"|soln|solution|[\d.]+ ?(m|n|%|wt ?%)|in \S+|(lot|batch) ?\S+",
    re.I,
)
_AROUND = re.compile(
    rf"(?:(?P<before>(?:(?:{_FORM.pattern})\.? )+))?(?P<name>.+?)"
    rf"(?P<after>(?:[ ,_]+(?:{_FORM.pattern})\.?)+| ?\((?:[ ,]*(?:{_FORM.pattern})\.?)+\))?",
    re.I,
)


def split_form(text: str) -> tuple[str, str]:
    """The substance and the form of `K3PO4 (aq.)` or `solid K3PO4`. The form may be empty."""
    found = _AROUND.fullmatch(text) if len(text) <= 80 else None
    if found is None:
        return text, ""
    form = re.findall(r"[\w%]+", f"{found['before'] or ''} {found['after'] or ''}".casefold())
    return found["name"], " ".join("aq" if word == "aqueous" else word for word in form)


def identity(text: str) -> tuple[str, str] | None:
    """Equal for two names of one built-in reagent in one form, and None for any other text."""
    name, form = (text, "") if find_reagent(text) else split_form(text)
    return (reagent.name, form) if (reagent := find_reagent(name)) else None


def reagent_named(text: str) -> Reagent | None:
    """The built-in reagent that a name stands for, in whatever form."""
    return find_reagent(text) or find_reagent(split_form(text)[0])


def smiles_of(name: str) -> str:
    """The SMILES of a built-in reagent, or none for `None`. A ValueError names the nearest."""
    if means_nothing(name):
        return ""
    if reagent := reagent_named(name):
        return reagent.smiles
    close = nearest_reagent(name)
    guess = f"did you mean {close.name!r}? If not, " if close else ""
    raise ValueError(f"{name!r} is not a built-in reagent; {guess}give its SMILES")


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
