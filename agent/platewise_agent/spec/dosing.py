"""`[dosing]`: how a condition becomes liquid in a well, and what the robot works with."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from platewise_agent.core.errors import nearest
from platewise_agent.core.paths import path_in
from platewise_agent.spec.section import Count, Name, Number, Section, unquoted

MAX_STEPS = 50
MAX_SLOTS = 100
MAX_DEFINITION_BYTES = 2_000_000

AMOUNTS = {
    "equivalents": "equiv",
    "mol_percent": "mol%",
    "ratio": "per metal",
    "volume": "µL",
    "volume_percent": "vol%",
}
"""The keys that give a step's amount, with their units as a stored `[[changed]]` has them."""

CSV_FIELDS = {
    "transfers": (
        *("plate", "step", "substance", "stock", "form", "source_slot", "source_well"),
        *("slot", "well", "volume", "mass", "liquid_class", "new_tip"),
    ),
    "vials": ("plate", "slot", "well"),
}

Form = Literal["solution", "slurry", "neat", "solid"]
By = Literal["robot", "hand", "pre-dosed"]
Positive = Annotated[Number, Field(ge=1e-6, le=1e9)]
NotNegative = Annotated[Number, Field(ge=0, le=1e9)]
Slot = Annotated[Name, BeforeValidator(lambda slot: str(slot) if type(slot) is int else slot)]
Slots = Annotated[tuple[Slot, ...], Field(max_length=MAX_SLOTS)]


def _quantity(value: Any) -> Any:
    value = unquoted(value)
    number = type(value) in (int, float) and 0 <= value <= 1e9
    if not number and not (isinstance(value, str) and value):
        raise ValueError("should be a number that is not negative, or a factor's name in quotes")
    return value


Quantity = Annotated[float | str, BeforeValidator(_quantity)]
"""A number, or the name of the factor that gives it."""


class Portion(Section):
    """How much of a substance goes in, and as what. A level's own keys replace its step's.

    `ratio` is to the metal atoms of the step named by `to`, and `volume` is in µL. `stock` is in
    mol/L, `purity` in percent by weight, `density` in g/mL and `mw` in g/mol. It goes in
    `after` the step of that name, in place of its own.
    """

    equivalents: Quantity | None = None
    mol_percent: Quantity | None = None
    ratio: Quantity | None = None
    volume: Quantity | None = None
    volume_percent: Quantity | None = None
    form: Form | None = None
    by: By | None = None
    stock: Positive | None = None
    solvent: Name | None = None
    purity: Number | None = None
    density: Annotated[Number, Field(ge=0.3, le=14)] | None = None
    mw: Annotated[Number, Field(ge=1, le=1e7)] | None = None
    after: Name | None = None

    @field_validator("purity")
    @classmethod
    def _in_percent(cls, purity: float | None) -> float | None:
        if purity is not None and not 1 < purity <= 100:
            raise ValueError("should be in percent, such as 97, and at most 100")
        return purity

    @property
    def amounts(self) -> list[tuple[str, float | str]]:
        return [(key, value) for key in AMOUNTS if (value := getattr(self, key)) is not None]

    @model_validator(mode="after")
    def _one_amount(self) -> Self:
        if len(self.amounts) > 1:
            raise ValueError(f"gives {' and '.join(key for key, _ in self.amounts)}; keep one")
        return self


class StepSpec(Portion):
    """`[[dosing.steps]]`: `add` a factor or a substance, or `do` something to the plate.

    With `as_metal` the amount counts metal atoms, so a dimer is dosed at half of it. Steps with the
    same `premix` are made up as one stock.
    """

    add: Name | None = None
    do: Literal["top up", "evaporate", "seal", "wait"] | None = None
    smiles: str | None = None
    to: Name | None = None
    as_metal: bool = False
    levels: dict[Name, Portion] = {}
    premix: Name | None = None
    liquid_class: str = ""
    note: str = Field(default="", max_length=2000)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.add is None) == (self.do is None):
            raise ValueError("give exactly one of add and do")
        liquid = ("by", "solvent", "premix", "liquid_class")
        fitting = {"do", "note", *(liquid * (self.do == "top up"))}
        if self.do and (extra := sorted(self.model_dump(exclude_defaults=True).keys() - fitting)):
            raise ValueError(f"{extra[0]} does not go with do = {self.do!r}; remove it")
        return self


class LabwareSpec(Section):
    """Plates or racks of one kind. Volumes are in µL, and `dead` is what a tip cannot reach.

    `definition` is an Opentrons labware file, read in. `virtual_rows` is for an EVO's troughs.
    """

    labware: Name | None = None
    definition: dict[str, Any] | None = None
    rows: Count | None = Field(default=None, ge=1, le=32)
    columns: Count | None = Field(default=None, ge=1, le=48)
    capacity: Positive | None = None
    dead: NotNegative | None = None
    slots: Slots | None = None
    virtual_rows: Count | None = Field(default=None, ge=1, le=32)


class PipetteSpec(Section):
    """One stroke moves `least` to `most` µL, in multiples of `step`. `slots` hold tip racks."""

    name: Name
    mount: Literal["left", "right"] | None = None
    least: Positive | None = None
    most: Positive | None = None
    step: Positive | None = None
    tips: Name | None = None
    slots: Slots | None = None


class CsvSpec(Section):
    """`[dosing.csv]`. `columns` maps each heading to a field, or to `{ text = "..." }`."""

    rows: Literal["transfers", "vials"] = "transfers"
    columns: dict[Name, str | dict[Literal["text"], str]] | None = None
    delimiter: Literal[",", ";", "\t", "|"] = ","
    decimal: Literal[".", ","] = "."
    header: bool = True
    volume_unit: Literal["µL", "uL", "nL", "mL"] = "µL"
    mass_unit: Literal["mg", "g"] = "mg"
    wells: Literal["A1", "A01", "by column", "by row"] = "A1"
    encoding: Literal["utf-8", "utf-8-sig", "cp1252"] = "utf-8"

    @model_validator(mode="after")
    def _check(self) -> Self:
        known = CSV_FIELDS[self.rows]
        for heading, source in (self.columns or {}).items():
            if isinstance(source, str) and source not in known:
                raise ValueError(f"{heading}: {source!r} is no field; {nearest(source, known)}")
        return self


class DosingSpec(Section):
    """`scale` is µmol of the limiting reagent in a well, `volume` µL and `concentration` mol/L.

    `excess` is the percent of each stock to allow on top of what is drawn. `trash` is a Flex's
    waste chute or the slot of its bin, and the `occupied` slots hold modules. `channels` are those
    of the pipette that is used by hand, and `max_actions` limits a plate's work by hand.
    `liquid_classes` are by solvent, and those in `free_dispense` are known to dispense from above.
    """

    robot: Literal["none", "flex", "ot-2", "tecan", "echo", "hamilton", "other"] = "none"
    scale: Quantity
    volume: Quantity | None = None
    concentration: Quantity | None = None
    solvent: Name | None = None
    excess: Number = Field(default=10, ge=0, le=100)
    least_mass: NotNegative = 1
    least_by_hand: NotNegative = 1
    channels: Literal[1, 8, 12] | None = None
    max_actions: Count | None = Field(default=None, ge=1, le=1_000_000)
    trough_dead: NotNegative = 500
    new_tip: Literal["well", "stock"] = "well"
    steps: tuple[StepSpec, ...] = Field(min_length=1, max_length=MAX_STEPS)
    plate: LabwareSpec | None = None
    stocks: LabwareSpec | None = None
    solvents: LabwareSpec | None = None
    pipettes: tuple[PipetteSpec, ...] | None = Field(default=None, min_length=1, max_length=8)
    trash: Literal["chute", "A1", "B1", "C1", "D1", "A3", "B3", "C3", "D3"] | None = None
    occupied: Slots = ()
    liquid_classes: dict[Name, Name] = {}
    free_dispense: tuple[Name, ...] = ()
    csv: CsvSpec = Field(default_factory=CsvSpec)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.volume is not None and self.concentration is not None:
            raise ValueError("gives volume and concentration; keep one")
        return self


def with_definitions(raw: Mapping[str, Any], folder: Path, faults: list[str]) -> Mapping[str, Any]:
    """The tables of a campaign file, with the labware files that `[dosing]` names read in."""
    if not isinstance(raw.get("dosing"), dict):
        return raw
    dosing = dict(raw["dosing"])
    for key in ("plate", "stocks", "solvents"):
        if isinstance(table := dosing.get(key), dict) and isinstance(table.get("definition"), str):
            path, definition = path_in(folder, table["definition"]), None
            try:
                if path.stat().st_size > MAX_DEFINITION_BYTES:
                    raise ValueError("it is larger than 2 MB")
                definition = json.loads(path.read_bytes())
            except (OSError, ValueError, RecursionError) as error:
                remedy = "name a JSON file from Opentrons' Labware Creator"
                faults.append(f"dosing.{key}.definition: cannot read {path} ({error}); {remedy}")
            dosing[key] = {**table, "definition": definition}
    return {**raw, "dosing": dosing}
