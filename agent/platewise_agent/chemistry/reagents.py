"""Common reagents by name, so that a campaign file need not spell out their structures."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.resources import files

_PUNCTUATION = re.compile(r"[\s\-‐‑–_.·•*'’′]+")
_NOTHING = re.compile(
    r"(none|nothing|blank|neat)(\W.*)?|(no|without)([ _-].*)?|n/?a|nil|[-–—]*", re.I
)


@dataclass(frozen=True)
class Reagent:
    """A row of the built-in table. `boiling_point` is in °C, at one atmosphere."""

    name: str
    role: str
    aliases: tuple[str, ...]
    formula: str
    boiling_point: int | None
    smiles: str


@cache
def reagents() -> tuple[Reagent, ...]:
    """The whole table, by role."""
    lines = files(__package__).joinpath("reagents.csv").read_text("utf-8").splitlines()
    return tuple(
        Reagent(
            name=row["name"],
            role=row["role"],
            aliases=tuple(filter(None, row["aliases"].split("|"))),
            formula=row["formula"],
            boiling_point=int(row["boiling_point"]) if row["boiling_point"] else None,
            smiles=row["smiles"],
        )
        for row in csv.DictReader(lines)
    )


def find_reagent(name: str) -> Reagent | None:
    """The reagent with this name or alias: `t-Bu XPhos` and `K₃PO₄` are found."""
    return _by_key().get(_key(name))


def means_nothing(name: str) -> bool:
    """Whether a level such as `None` or `no ligand` says that nothing is added."""
    return _NOTHING.fullmatch(name) is not None and name not in ("NO", "Na")


def smiles_of(name: str) -> str:
    """The SMILES that a name stands for. A ValueError names the nearest reagent."""
    if means_nothing(name):
        return ""
    if reagent := find_reagent(name):
        return reagent.smiles
    close = get_close_matches(_key(name)[:100], _by_key(), n=1, cutoff=0.7)
    guess = f"did you mean {_by_key()[close[0]].name!r}? If not, " if close else ""
    raise ValueError(f"{name!r} is not a built-in reagent; {guess}give its SMILES")


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name).casefold())


@cache
def _by_key() -> dict[str, Reagent]:
    return {_key(name): row for row in reagents() for name in (row.name, *row.aliases)}
