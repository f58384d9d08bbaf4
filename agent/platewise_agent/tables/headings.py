"""Column headings, compared as people mean them. Every reader matches them through `Match`."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache

_UNIT = re.compile(
    r"(?P<name>.+?)\s*(?:[(\[（](?P<a>[^()\[\]（）]*)[)\]）]|(?:[/,]|\bin\s)\s*(?P<b>%|°\s?C|pp[mb])"
    r"|(?P<c>%|°\s?C)|[\s_](?P<d>pct|percent|pp[mb]|deg_?c|celsius|mol_l))",
    re.I | re.S,
)
# A letter after an underscore is a unit only behind a name that calls for it.
_SUFFIXED = re.compile(
    r"(?P<a>.*temp(?:erature)?)_(?P<b>[ckf])|(?P<c>.*time)_(?P<d>h|hrs?|hours|min|s|sec|d|days)"
    r"|(?P<e>scale)_(?P<f>[mu]?mol)",
    re.I | re.S,
)
_SPELT_OUT = {
    **dict.fromkeys(("pct", "percent"), "%"),
    **dict.fromkeys(("deg_c", "degc", "celsius", "c"), "°C"),
    **{"mol_l": "M", "k": "K", "f": "°F"},
}
_LEADING_PERCENT = re.compile(r"(?:%|percent[\s_])\s*(.+)", re.I | re.S)
_IGNORED = re.compile(r"[\s_\-.:*\u200b\ufeff]+")
_LONGEST = 200

_METHOD = r"(u?[hp]*p?lc|gc|sfc)([-/]?(ms|uv|fid|cad))?|q?(1h|19f|31p)? ?nmr|uv"
_QUALIFIER = re.compile(
    rf"\b({_METHOD}|measured|observed|actual|final|product( 1)?|reaction|assay|isolated|by|in"
    r"|percent|pct|fraction|lcap|area|0 ?(-|to) ?1(00)?)\b|%|[^\w]",
    re.I,
)
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z]{2})(?=\d)")
_NAMING = {"name", "names", "label", "short", "hand", "shorthand", "abbreviation", "abbr"}
_STRUCTURE = {"smiles", "smi", "structure", "canonical", "canon"}
CODING = {"id", "cas", "no", "nr", "num", "number", "code", "index", "idx", "inchi", "inchikey"}
REAGENT = re.compile(
    r"\b(ligand|base|solvent|catalyst|precatalyst|additive|reagent|substrate|reactant|amine|acid"
    r"|halide|nucleophile|electrophile|activator|oxidant|reductant|startingmat)s?\b"
)


class Match(IntEnum):
    """How well a heading fits a name. The examples are for the name `reaction time`."""

    NONE = 0
    WORD = 1
    """They have a word in common: `time of day`."""
    SHORTENED = 2
    """One is a single word, which starts a word of the other: `time`."""
    SUBJECT = 3
    """They differ in how the thing is identified, as `ligand_id` and `ligand SMILES` do."""
    BUT_UNIT = 4
    """`Reaction time (h)`."""
    SPELLING = 5
    """`Reaction_Time`."""
    EXACT = 6


@lru_cache(maxsize=20_000)
def heading_key(heading: str) -> str:
    """Equal for `Aryl Halide`, `aryl_halide` and `aryl-halide`."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", heading).casefold())


@lru_cache(maxsize=20_000)
def split_unit(heading: str) -> tuple[str, str]:
    """The name and the unit of `Yield (%)`, `% yield`, `T / °C` or `time_h`. It may be empty."""
    if len(heading) <= _LONGEST:
        if found := _UNIT.fullmatch(heading):
            spelt = found["d"] and _SPELT_OUT.get(found["d"].casefold(), found["d"])
            unit = (found["a"] or found["b"] or found["c"] or spelt or "").strip()
            return found["name"], "%" if unit.casefold() in ("pct", "percent") else unit
        if found := _SUFFIXED.fullmatch(heading):
            name, unit = filter(None, found.groups())
            return name, _SPELT_OUT.get(unit.casefold(), unit)
        if found := _LEADING_PERCENT.fullmatch(heading):
            return found[1], "%"
    return heading, ""


def bare_key(heading: str) -> str:
    """`heading_key` without the unit."""
    return heading_key(split_unit(heading)[0])


@lru_cache(maxsize=20_000)
def words(heading: str) -> tuple[str, ...]:
    """`Reactant1_SMILES` is reactant, 1, smiles. The unit is left out."""
    return tuple(word.casefold() for word in _WORD_BREAK.split(split_unit(heading)[0]) if word)


def stem(heading: str) -> str:
    """What the column is about: `ligand` for `Ligand name`, `ligand_id` and `ligand_SMILES`."""
    return " ".join(word for word in words(heading) if word not in _NAMING | CODING | _STRUCTURE)


def unqualified(heading: str) -> str:
    """Without the words for how a result was measured: `yield` for `UPLC assay yield (%)`."""
    return " ".join(_QUALIFIER.sub(" ", heading[:_LONGEST].replace("_", " ")).split())


def same_quantity(name: str, heading: str) -> bool:
    """Whether both are headings of one result, however it was measured and in whatever unit."""
    one, other = (heading_key(unqualified(x)) or heading_key(x) for x in (name, heading))
    return one == other or match(name, heading) >= Match.BUT_UNIT


def match(name: str, heading: str) -> Match:
    return next((grade for grade, fits in _TESTS.items() if fits(name, heading)), Match.NONE)


def closest(name: str, headings: Sequence[str], least: Match = Match.BUT_UNIT) -> list[int]:
    """The indexes of the headings that fit a name best, if they fit at `least` so well."""
    for grade, fits in _TESTS.items():
        if grade < least:
            break
        if found := [i for i, heading in enumerate(headings) if heading and fits(name, heading)]:
            return found
    return []


def _subject(heading: str) -> list[str]:
    return stem(heading).split() or [heading.casefold()]


def _shortened(name: str, heading: str) -> bool:
    short, long = sorted((_subject(name), _subject(heading)), key=len)
    return len(short) == 1 and any(
        min(len(short[0]), len(word)) > 3
        and (word.startswith(short[0]) or short[0].startswith(word))
        for word in long
        if all(rest == word or not REAGENT.search(rest) for rest in long)
    )


_TESTS: dict[Match, Callable[[str, str], bool]] = {
    Match.EXACT: lambda name, heading: name == heading,
    Match.SPELLING: lambda name, heading: heading_key(name) == heading_key(heading),
    Match.BUT_UNIT: lambda name, heading: heading_key(name) == bare_key(heading),
    Match.SUBJECT: lambda name, heading: _subject(name) == _subject(heading),
    Match.SHORTENED: _shortened,
    Match.WORD: lambda name, heading: not set(_subject(name)).isdisjoint(_subject(heading)),
}
