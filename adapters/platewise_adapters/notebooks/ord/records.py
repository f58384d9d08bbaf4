"""What a reaction record says, in plain values."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from platewise_adapters.notebooks.ord import terms
from platewise_adapters.notebooks.ord.files import load
from platewise_agent.core.conditions import snap
from platewise_agent.core.units import converted

Setting = tuple[float | str, str]
"""A number and its unit, or a text and no unit."""

# Each of the schema's units, as so many of the one that is shown.
_UNITS = {
    **{"KILOGRAM": (1e6, "mg"), "GRAM": (1e3, "mg")},
    **{"MILLIGRAM": (1, "mg"), "MICROGRAM": (1e-3, "mg")},
    **{"MOLE": (1e6, "µmol"), "MILLIMOLE": (1e3, "µmol")},
    **{"MICROMOLE": (1, "µmol"), "NANOMOLE": (1e-3, "µmol")},
    **{"LITER": (1e6, "µL"), "MILLILITER": (1e3, "µL")},
    **{"MICROLITER": (1, "µL"), "NANOLITER": (1e-3, "µL")},
}
# What is read elsewhere, is logged during a reaction, or only says where it stood.
_NO_SETTINGS = {
    *("components", "crude_components", "measurements", "automation_code"),
    *("vessel_id", "position", "row", "col", "precision"),
}


class Ingredient(NamedTuple):
    """`input` is the key of the addition that it is part of."""

    input: str
    name: str
    smiles: str
    solvent: bool


@dataclass(frozen=True)
class Record:
    """One outcome of one reaction. `levels` are there only if platewise wrote the record.

    `results` are the desired product's, by heading, as cells such as `72.5%` or `<5`.
    `amounts` has a number and its unit for each compound that was measured out. `conditions` are
    the others, such as a pressure, and `handling` is about the vessel and the additions.
    """

    id: str
    compounds: tuple[Ingredient, ...]
    celsius: float | None
    hours: float | None
    levels: dict[str, str]
    results: dict[str, str]
    simulated: bool
    amounts: dict[Ingredient, tuple[float, str]]
    conditions: dict[str, Setting]
    handling: dict[str, Setting]


class _Measured(NamedTuple):
    name: str
    analysis: str
    cell: str


def read_records(path: Path) -> list[Record]:
    """A result is headed with its analysis in all records, if any record has two of its kind."""
    found = [pair for reaction in load(path) for pair in _records(reaction)]
    told_apart = set()
    for _, results in found:
        count = Counter(one.name for one in results)
        told_apart |= {(one.name, one.analysis) for one in results if count[one.name] > 1}
    records = []
    for record, results in found:
        cells, seen = {}, Counter[str]()
        for name, analysis, cell in results:
            heading = (
                f"{name} by {analysis}" if analysis and (name, analysis) in told_apart else name
            )
            seen[heading] += 1
            cells[heading + f" {seen[heading]}" * (seen[heading] > 1)] = cell
        records.append(replace(record, results=cells))
    return records


def _records(reaction: Any) -> Iterator[tuple[Record, list[_Measured]]]:
    compounds, amounts = [], dict[Ingredient, tuple[float, str]]()
    handling = dict(_settings(reaction.setup, ""))
    for key in sorted(reaction.inputs):
        handling |= _settings(reaction.inputs[key], key)
        for component in reaction.inputs[key].components:
            compounds.append(compound := _compound(key, component))
            if (kind := component.amount.WhichOneof("kind")) in ("mass", "moles", "volume"):
                amount, unit = _quantity(getattr(component.amount, kind))
                earlier, same = amounts.get(compound, (0.0, unit))
                amounts[compound] = snap(amount + earlier * (same == unit)), unit
    conditions = dict(_settings(reaction.conditions, ""))
    conditions.pop("temperature setpoint", None)
    metadata = reaction.provenance.reaction_metadata
    levels = {
        key.removeprefix(terms.FACTOR): metadata[key].string_value.strip()
        for key in sorted(metadata)
        if key.startswith(terms.FACTOR)
    }
    celsius = _in_unit(reaction.conditions.temperature.setpoint, terms.TEMPERATURES, "°C")
    for outcome in reaction.outcomes:
        hours = _in_unit(outcome.reaction_time, terms.TIMES, "h")
        simulated = terms.SIMULATED in metadata
        record = Record(
            reaction.reaction_id,
            tuple(compounds),
            celsius,
            hours,
            levels,
            {},
            simulated,
            amounts,
            conditions,
            handling,
        )
        yield record, _results(outcome, ours=bool(levels))


def _settings(message: Any, lead: str) -> Iterator[tuple[str, Setting]]:
    """Every field that is set, under the words of its path."""
    fields = message.DESCRIPTOR.fields_by_name
    if "value" in fields and "units" in fields:
        yield from [(lead, _quantity(message))] * message.HasField("value")
        return
    for field, found in message.ListFields():
        if field.name in _NO_SETTINGS:
            continue
        name = lead if field.name == "type" else f"{lead} {field.name.replace('_', ' ')}".strip()
        if field.message_type is None:
            value = _word(message, field.name).lower() if field.enum_type else found
            yield name, (_number(value) if isinstance(value, float) else str(value), "")
        elif field.label == field.LABEL_REPEATED:
            for number, one in enumerate(found, start=1):
                yield from _settings(one, f"{name} {number}")
        else:
            yield from _settings(found, name)


def _quantity(message: Any) -> tuple[float, str]:
    if (hours := _in_unit(message, terms.TIMES, "h")) is not None:
        return hours, "h"
    word = _word(message, "units")
    scale, unit = _UNITS.get(word, (1, word.lower().replace("_", " ")))
    return snap(_number(message.value) * scale), unit


def _in_unit(message: Any, units: dict[str, str], to: str) -> float | None:
    """None unless the quantity is in one of these `units` of the schema."""
    unit = units.get(_word(message, "units"))
    return None if unit is None else converted(_number(message.value), unit, to)


def _compound(key: str, component: Any) -> Ingredient:
    known = {_word(one, "type"): one.value.strip() for one in reversed(component.identifiers)}
    smiles = known.get("SMILES") or known.get("CXSMILES", "").partition(" ")[0]
    name = known.get("NAME") or smiles or next(iter(known.values()), "")
    return Ingredient(key, name, smiles, _word(component, "reaction_role") == "SOLVENT")


def _results(outcome: Any, ours: bool) -> list[_Measured]:
    products = [one for one in outcome.products if one.is_desired_product] or outcome.products
    found = [
        _Measured(heading, measurement.analysis_key, cell)
        for measurement in (products[0].measurements if len(products) == 1 else ())
        if (cell := _cell(measurement))
        and (heading := measurement.details if ours else _heading(outcome, measurement))
    ]
    if outcome.conversion.HasField("value"):
        found.append(_Measured("conversion", "", f"{_number(outcome.conversion.value):.10g}%"))
    return found


def _heading(outcome: Any, measurement: Any) -> str:
    kind, key = _word(measurement, "type"), measurement.analysis_key
    if kind == "YIELD":
        isolated = key in outcome.analyses and outcome.analyses[key].is_of_isolated_species
        return "yield (isolated)" if isolated else "yield"
    if kind == "SELECTIVITY":
        return measurement.selectivity.details or _word(measurement.selectivity, "type").lower()
    if kind == "AREA":
        return "area %" if measurement.HasField("percentage") else "area"
    return {"PURITY": "purity", "CUSTOM": measurement.details}.get(kind, "")


def _cell(measurement: Any) -> str:
    for field, unit in (("percentage", "%"), ("float_value", "")):
        if (number := getattr(measurement, field)).HasField("value"):
            return f"{_number(number.value):.10g}{unit}"
    return measurement.string_value


def _number(value: float) -> float:
    """The schema keeps single precision, in which 72.3 is 72.30000305."""
    return float(str(np.float32(value)))


def _word(message: Any, field: str) -> str:
    """The name of an enumerated value. A newer schema may have some that this one lacks."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return getattr(values.get(getattr(message, field)), "name", "")
