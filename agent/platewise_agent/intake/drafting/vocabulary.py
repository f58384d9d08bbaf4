"""What the words of a heading say about its column. The cells are asked first."""

import re

from platewise_agent.core.units import TEMPERATURES, TIMES, known_unit
from platewise_agent.tables.headings import CODING, REAGENT, split_unit, stem, words

_BOOKKEEPING = re.compile(
    r"(unnamed.*|(new |row |exp |experiment )?(index|idx)|entry|plate|well|row|col|column|position"
    r"|vial|barcode|sample|experiment|expt?|run|trial|test|rxn|reaction|screen|notebook|eln|page"
    r"|batch|lot|round|iteration|replicate|rep|repeat|fold|split|role|status|state|source|file"
    r"|scheme|table|figure|scheme table|doi|reference|ref|project|campaign|simulated|priority|)"
    r"|.*\b(date|timestamp|operator|chemist|analyst|user|author|initials|notes?|comments?"
    r"|remarks?|observations?|reason|procedure|provenance)\b.*"
    r"|(source|rxn) (type|tech)|plate (position|well|row|column)|(reaction|rxn) well"
)
_OUTCOME = re.compile(
    r"\b(yields?|yld|yieldtype|conversion|conv|selectivity|purity|ee|er|de|dr|area|lcap"
    r"|ton|tof|cost|price"
    r"|products?|prod|byproducts?|impurity|impurities|remaining|recovered|recovery|output|outcome"
    r"|result|response|score|rank|success|hit|predicted|peak|retention|intensity|absorbance|sty"
    r"|signal|assay|isolated|mass balance|ion count|ausbeute|umsatz|rendement)\b"
)
_SETTING = re.compile(
    r"\b(temp|temperature|t|time|duration|hours?|conc|concentration|molarity|eq|equiv|equivs"
    r"|equivalents?|loading|mol|pressure|ph|flow|(?<!molecular )volume|vol|amount"
    r"|stoichiometry|rpm|stirring|wavelength|power|current|voltage|residence|scale|fraction"
    r"|atmosphere)\b"
)
_SET_UNITS = {
    *("°C", "K", "°F", "h", "min", "s", "d", "M", "mM", "equiv", "mol%", "vol%", "mL", "µL"),
    *("bar", "mbar", "psi", "atm", "kPa", "MPa", "V", "mV", "mA", "W", "rpm", "nm"),
}
_SUBSTRATE = re.compile(
    r"\b(substrate|reactant|react|halide|aryl|amine|aniline|alcohol|nucleophile|nuc|electrophile"
    r"|partner|boronic|boronate|starting|startingmat|sm)s?\b"
)


def is_code(heading: str) -> bool:
    """Whether it holds identifiers, which are no quantities even if they are numbers."""
    coding = CODING.intersection(words(heading))
    # EDBO writes `temperature_index` over the temperatures themselves.
    return bool(coding) and not (coding == {"index"} and is_setting(heading))


def is_structure(heading: str) -> bool:
    return bool({"smiles", "smi"}.intersection(words(heading)))


def is_bookkeeping(heading: str) -> bool:
    """Where, when or by whom a row was run. A bare `name` or `SMILES` may be a reagent's."""
    about = stem(heading)
    if not about and not is_code(heading) and words(heading):
        return False
    return _BOOKKEEPING.fullmatch(about) is not None


def is_outcome(heading: str) -> bool:
    return _OUTCOME.search(" ".join(words(heading))) is not None


def is_setting(heading: str) -> bool:
    unit = known_unit(split_unit(heading)[1])
    return unit in _SET_UNITS or _SETTING.search(" ".join(words(heading))) is not None


def is_substrate(heading: str) -> bool:
    return _SUBSTRATE.search(stem(heading)) is not None


def is_reagent(heading: str) -> bool:
    return REAGENT.search(stem(heading)) is not None


def names_compounds(heading: str) -> bool:
    """Whether whole numbers under it are compound numbers: `Ligand`, and not `ligand loading`."""
    last = next((word for word in reversed(stem(heading).split()) if not word.isdigit()), "")
    compound = last in ("compound", "cmpd", "cpd") or REAGENT.fullmatch(last) is not None
    return compound and not split_unit(heading)[1] and not is_setting(heading)


def is_relative(heading: str) -> bool:
    """Whether it is an amount as chemists quote it, whatever the scale."""
    relative = {"eq", "equiv", "equivs", "equivalents", "loading", "conc", "concentration"}
    unit = known_unit(split_unit(heading)[1])
    return unit in ("mol%", "equiv", "M") or not relative.isdisjoint(words(heading))


def dimension(heading: str) -> str:
    """`temperature`, `time` or `other`. A column restates only one of its own kind."""
    unit, text = known_unit(split_unit(heading)[1]), " ".join(words(heading))
    if unit in TEMPERATURES or re.search(r"\btemp", text):
        return "temperature"
    timed = unit in TIMES or re.search(r"\b(time|duration|res\w*|flow)\b", text)
    return "time" if timed else "other"
