"""What a column's heading says about it."""

import re

from platewise_agent.tables import split_unit

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z]{2})(?=\d)")
_NAMING = {"name", "names", "label", "short", "hand", "shorthand", "abbreviation", "abbr"}
_CODING = {"id", "cas", "no", "nr", "num", "number", "code", "index", "idx", "inchi", "inchikey"}
_STRUCTURE = {"smiles", "smi", "structure", "canonical", "canon"}

_BOOKKEEPING = re.compile(
    r"(unnamed.*|(new |row |exp |experiment )?(index|idx)|entry|plate|well|row|col|column|position"
    r"|vial|barcode|sample|experiment|expt?|run|trial|test|rxn|reaction|screen|notebook|eln|page"
    r"|batch|lot|round|iteration|replicate|rep|repeat|fold|split|role|status|state|source|file"
    r"|doi|reference|ref|project|campaign|simulated|priority|)"
    r"|.*\b(date|timestamp|operator|chemist|analyst|user|author|initials|notes?|comments?"
    r"|remarks?|observations?|reason)\b.*"
)
_OUTCOME = re.compile(
    r"\b(yields?|conversion|conv|selectivity|purity|ee|er|de|dr|area|lcap|ton|tof|cost|price"
    r"|products?|prod|byproducts?|impurity|impurities|remaining|recovered|recovery|output|outcome"
    r"|result|response|score|rank|success|hit|predicted|peak|retention|intensity|absorbance"
    r"|signal|assay|isolated|mass balance|ion count|ausbeute|umsatz|rendement)\b"
)
_SETTING = re.compile(
    r"\b(temp|temperature|t|time|duration|hours?|conc|concentration|molarity|eq|equiv|equivs"
    r"|equivalents?|loading|mol|pressure|ph|flow|volume|vol|amount|stoichiometry|rpm|stirring"
    r"|wavelength|power|current|voltage|residence)\b"
)
_REAGENT = re.compile(
    r"\b(ligand|base|solvent|catalyst|precatalyst|additive|reagent|substrate|reactant|amine|acid"
    r"|halide|nucleophile|electrophile|activator|oxidant|reductant)s?\b"
)
_SUBSTRATE = re.compile(
    r"\b(substrate|reactant|react|halide|aryl|amine|aniline|alcohol|nucleophile|nuc|electrophile"
    r"|partner|boronic|boronate|starting|sm)s?\b"
)


def words(heading: str) -> list[str]:
    """`Reactant1_SMILES` is reactant, 1, smiles. The unit is left out."""
    return [word.casefold() for word in _WORD_BREAK.split(split_unit(heading)[0]) if word]


def stem(heading: str) -> str:
    """What the column is about: `ligand` for `Ligand name`, `ligand_id` and `ligand_SMILES`."""
    return " ".join(word for word in words(heading) if word not in _NAMING | _CODING | _STRUCTURE)


def is_code(heading: str) -> bool:
    """Whether it holds identifiers, which are no quantities even if they are numbers."""
    coding = _CODING.intersection(words(heading))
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
    return _SETTING.search(" ".join(words(heading))) is not None


def is_substrate(heading: str) -> bool:
    return _SUBSTRATE.search(stem(heading)) is not None


def is_reagent(heading: str) -> bool:
    return _REAGENT.search(stem(heading)) is not None
