"""The fields of the form. No other key of the campaign file can be set from a browser."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from platewise.web.dashboard.setup import notation as n
from platewise_agent.core.formats import FORMATS
from platewise_agent.spec.dosing import By, Form
from platewise_agent.spec.measures import Measure

WHOLE = "*"
"""The key of a field that stands for its whole table."""


@dataclass(frozen=True)
class Field:
    """It sets one of its `keys`, each with a label and a notation. With several, the user picks.

    One that is `rare` is folded away. One about the `past` is only for a campaign that has wells.
    """

    name: str
    label: str
    keys: Mapping[str, tuple[str, n.Notation]]
    hint: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    rare: bool = False
    past: bool = False

    @property
    def lines(self) -> bool:
        return any(notation.lines for _, notation in self.keys.values())


@dataclass(frozen=True)
class Group:
    """A table of the file, or `rows` of tables by name or in a list, each called a `row`."""

    path: str
    title: str
    fields: tuple[Field, ...]
    about: str = ""
    rows: Literal["", "named", "listed"] = ""
    row: str = ""


def _one(key: str, label: str, notation: n.Notation = n.TEXT, hint: str = "", **more) -> Field:  # type: ignore[no-untyped-def]
    return Field(key, label, {key: (label, notation)}, hint, **more)


def _pick(key: str, label: str, options: Mapping, usual: str, rare: bool = False) -> Field:
    texts = {"": usual} | {str(value): text for value, text in options.items()}
    return _one(key, label, n.LEVEL, options=texts, rare=rare)


def _plain(*values: object) -> dict[object, str]:
    return {value: str(value) for value in values}


_LEVELS = {
    "substances": ("reagents", n.REAGENTS),
    "labels": ("labels", n.LINES),
    "values": ("numbers", n.NUMBERS),
    "range": ("a range", n.RANGE),
}
_AMOUNTS = {
    "equivalents": "equiv",
    "mol_percent": "mol%",
    "ratio": "per metal atom",
    "volume": "µL",
    "volume_percent": "vol%",
}
_COMPOUNDS = ("product", "starting material", "impurity", "standard", "ignored")
_PER = {"plate": "plate", "row": "row", "column": "column", "well": "well"}

GROUPS = (
    Group(
        "reaction",
        "The reaction",
        (
            _one("substrates", "Substrates, a line each", n.PAIRS, "halide = Brc1cccnc1"),
            _one("product", "Product", hint="SMILES"),
            _one("kind", "Kind", hint="recognised from the structures"),
        ),
        "Optional. With it, the first plate can draw on published screens.",
    ),
    Group(
        "factors",
        "What is varied",
        (
            Field("levels", "Levels", _LEVELS, "XPhos\nmy ligand = CP(C)C"),
            _one("unit", "Unit", hint="°C, mol%, equiv"),
            _one("earlier", "In the wells so far", n.LEVEL, "if this factor is new", past=True),
            _one("prefer", "I expect most of", n.CLAUSE, "XPhos, SPhos", rare=True),
            _one("avoid", "I expect little of", n.CLAUSE, "above 100", rare=True),
            _pick("strength", "That opinion is", _plain("weak", "strong"), "moderate", rare=True),
            _one("step", "Step of a range", n.NUMBER, rare=True),
            _pick("scale", "Scale of a range", _plain("log"), "linear", rare=True),
            _pick("per", "One level for each", _PER, "as usual", rare=True),
            _one("renamed", "Renamed levels", n.PAIRS, "old = new", rare=True, past=True),
        ),
        "A reagent on each line: a built-in name, or name = SMILES. Columns pasted from Excel"
        " work too. Write numbers as 60, 80, 100, and a range as 1 to 3.",
        "named",
        "factor",
    ),
    Group(
        "forbid",
        "What is never run",
        (_one(WHOLE, "Never all of", n.RULE, "solvent: THF, DCM; temperature: above 66"),),
        rows="listed",
        row="rule",
    ),
    Group(
        "require",
        "",
        (_one("rule", "Always", hint="base_eq >= acid_eq + 0.5"),),
        rows="listed",
        row="relation between numbers",
    ),
    Group(
        "targets",
        "Goals",
        (
            _pick("goal", "Aim", {"max": "high", "min": "low", "none": "only record"}, "as usual"),
            _pick("measure", "Measured as", _plain(*get_args(Measure)), "not stated"),
            _one("unit", "Unit", hint="% for a yield"),
            _one("at_least", "At least", n.NUMBER),
            _one("at_most", "At most", n.NUMBER),
        ),
        rows="named",
        row="measurement",
    ),
    Group(
        "dosing",
        "The recipe",
        (
            _one("scale", "Scale, µmol a well", n.LEVEL),
            Field(
                "dilution",
                "Dilution",
                {"concentration": ("mol/L", n.LEVEL), "volume": ("µL a well", n.LEVEL)},
            ),
            _one("solvent", "Solvent", hint="a factor, or a solvent"),
            _pick("channels", "Pipette", {8: "8 channels", 12: "12 channels"}, "single"),
            _one("max_actions", "Most actions by hand", n.NUMBER),
        ),
        "It gives the bench sheet. An amount is a number, or the name of a factor.",
    ),
    Group("dosing.plate", "", (_one("capacity", "A well holds, µL", n.NUMBER, "as usual"),)),
    Group(
        "dosing.steps",
        "",
        (
            Field(
                "what",
                "Step",
                {"add": ("add", n.TEXT), "do": ("do", n.TEXT)},
                "a factor or a substance; or top up, seal",
            ),
            Field("amount", "Amount", {key: (unit, n.LEVEL) for key, unit in _AMOUNTS.items()}),
            _one("stock", "Stock, mol/L", n.NUMBER),
            _one("solvent", "Stock’s solvent", rare=True),
            _pick("form", "Added as", _plain(*get_args(Form)), "as usual", rare=True),
            _pick("by", "Added by", _plain(*get_args(By)), "as usual", rare=True),
            _one("smiles", "SMILES of a new substance", rare=True),
            _one("to", "The metal’s step", rare=True),
            _one("premix", "Premixed as", hint="a name for the stock", rare=True),
            _one("note", "Note for the bench", rare=True),
        ),
        rows="listed",
        row="step",
    ),
    Group(
        "plate",
        "The plate",
        (
            _one("size", "Wells to fill", n.NUMBER),
            _pick("format", "Format", _plain(*FORMATS), "the smallest that fits"),
            _one("reference", "Wells that repeat the best", n.NUMBER),
            _one("replicates", "Wells for each condition", n.NUMBER),
            _one("empty", "Leave empty", n.NAMES, "A1, H1:H12"),
            _one(
                "kit", "Pre-dosed kit, pasted from Excel", n.KIT, "well\tcatalyst\nA1\tXPhos Pd G3"
            ),
        ),
    ),
    Group(
        "results",
        "The analysis",
        (
            _pick("quadrant", "Stamped with A1 at", _plain("A1", "A2", "B1", "B2"), "not stamped"),
            _one("map", "Or a map, pasted from Excel", n.MAP, "vial\twell\n1\tA1"),
        ),
        "Optional: where the wells went, if they are analysed in other places.",
    ),
    Group(
        "results.compounds",
        "",
        (
            _pick("kind", "It is", _plain(*_COMPOUNDS), "as its name says"),
            _one("time", "Retention time, min", n.NUMBER),
            _one("label", "Called in reports"),
            _one("structure", "SMILES", rare=True),
            _one("mz", "m/z", n.NUMBER, rare=True),
        ),
        "In an instrument’s report, the product and the substrates are found by mass.",
        "named",
        "compound",
    ),
    Group(
        "results.peaks",
        "",
        (
            _one("product", "Of the compound", n.LEVEL, "product"),
            _one("standard", "Internal standard", n.LEVEL),
            _one("response_factor", "Response factor", n.LEVEL),
            _one("standard_equivalents", "Standard, equiv", n.NUMBER),
            _one("against", "For ee or a ratio, against", n.LEVEL, rare=True),
        ),
        "A calibration bears the name of the measurement that it gives, such as yield.",
        "named",
        "calibration",
    ),
    Group("", "Budget", (_one("plates", "Plates in all", n.NUMBER, "no limit"),)),
)
