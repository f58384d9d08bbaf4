"""Common reagents by name, so that a campaign file need not spell out their structures."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.resources import files

_PUNCTUATION = re.compile(r"[\s\-‐‑–_.·•*'’′]+")
_PRECATALYST = re.compile(r"pdg\d$")
_NOTHING = re.compile(
    r"(none|nothing|blank|neat)(\W.*)?|(no|without)([ _-].*)?|n/?a|nil|[-–—]*", re.I
)


@dataclass(frozen=True)
class Reagent:
    """A row of the built-in table. `boiling_point` is in °C, at one atmosphere.

    `other_form` names the reagent of another molar mass that is sold under the same name.
    """

    name: str
    role: str
    aliases: tuple[str, ...]
    formula: str
    boiling_point: int | None
    smiles: str
    other_form: str = ""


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
            other_form=row["other_form"] or "",
        )
        for row in csv.DictReader(lines)
    )


def find_reagent(name: str) -> Reagent | None:
    """The reagent with this name or alias: `t-Bu XPhos` and `K₃PO₄` are found."""
    return _by_key().get(_key(name))


def means_nothing(name: str) -> bool:
    """Whether a level such as `None` or `no ligand` says that nothing is added."""
    return _NOTHING.fullmatch(name) is not None and name not in ("NO", "Na")


def nearest_reagent(name: str) -> Reagent | None:
    """The reagent that a name may be a misspelling of. Another ligand's precatalyst is none."""
    close = get_close_matches(_key(name)[:100], _by_key(), n=1, cutoff=0.7)
    if close and (kind := _PRECATALYST.search(_key(name))) and close[0].endswith(kind[0]):
        ours, theirs = (key.removesuffix(kind[0]) for key in (_key(name), close[0]))
        close = close if ours not in _by_key() and sorted(ours) == sorted(theirs) else []
    return _by_key()[close[0]] if close else None


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name).casefold())


@cache
def _by_key() -> dict[str, Reagent]:
    return {_key(name): row for row in reagents() for name in (row.name, *row.aliases)}
