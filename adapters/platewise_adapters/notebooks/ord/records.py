"""What a reaction record says, in plain values, and a dataset as a flat table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from platewise_adapters.notebooks.ord import terms
from platewise_adapters.notebooks.ord.files import load
from platewise_agent.core.conditions import SET_JOINER, snap

if TYPE_CHECKING:
    import pandas as pd


class Compound(NamedTuple):
    """`input` is the key of the addition that it is part of."""

    input: str
    name: str
    smiles: str
    solvent: bool


@dataclass(frozen=True)
class Record:
    """One outcome of one reaction. `levels` are there only if platewise wrote the record.

    `results` are the desired product's, by heading, as cells such as `72.5%` or `<5`.
    `amounts` has a number and its unit for each compound that was measured out.
    """

    id: str
    compounds: tuple[Compound, ...]
    celsius: float | None
    hours: float | None
    levels: dict[str, str]
    results: dict[str, str]
    simulated: bool
    amounts: dict[Compound, tuple[float, str]]


def read_records(path: Path) -> list[Record]:
    return [record for reaction in load(path) for record in _records(reaction)]


def ord_table(path: Path | str) -> pd.DataFrame:
    """A row for each outcome, with a column for each input: its SMILES, or else its name."""
    import pandas as pd

    rows = []
    for record in read_records(Path(path)):
        cells: dict[str, list[str]] = {}
        solutions = {one.input for one in record.compounds if not one.solvent}
        for one in record.compounds:
            heading = (
                f"{one.input} solvent" if one.solvent and one.input in solutions else one.input
            )
            cells.setdefault(heading, []).append(one.smiles or one.name)
        inputs = {name: SET_JOINER.join(sorted(set(found))) for name, found in cells.items()}
        settings = {"temperature (°C)": record.celsius, "time (h)": record.hours}
        given = {name: x for name, x in settings.items() if x is not None}
        origin = {"origin": "simulated"} if record.simulated else {}
        rows.append((record.levels or inputs | given, record.results | origin, record.id))
    conditions, results, ids = map(list, zip(*rows, strict=True)) if rows else ([], [], [])
    parts = (pd.DataFrame({"reaction_id": ids}), pd.DataFrame(conditions), pd.DataFrame(results))
    return pd.concat(parts, axis=1)


def _records(reaction: Any) -> Iterator[Record]:
    added = [
        (_compound(key, component), component.amount)
        for key in sorted(reaction.inputs)
        for component in reaction.inputs[key].components
    ]
    compounds = tuple(compound for compound, _ in added)
    amounts = {
        compound: (getattr(amount, kind).value, _word(getattr(amount, kind), "units"))
        for compound, amount in added
        if (kind := amount.WhichOneof("kind")) in ("mass", "moles", "volume")
    }
    metadata = reaction.provenance.reaction_metadata
    levels = {
        key.removeprefix(terms.FACTOR): metadata[key].string_value.strip()
        for key in sorted(metadata)
        if key.startswith(terms.FACTOR)
    }
    setpoint = reaction.conditions.temperature.setpoint
    degrees = _number(setpoint.value)
    celsius = {
        "CELSIUS": degrees,
        "KELVIN": snap(degrees - 273.15),
        "FAHRENHEIT": snap((degrees - 32) / 1.8),
    }.get(_word(setpoint, "units"))
    for outcome in reaction.outcomes:
        per_unit = terms.HOURS.get(_word(outcome.reaction_time, "units"))
        hours = per_unit and snap(_number(outcome.reaction_time.value) * per_unit)
        results = _results(outcome, ours=bool(levels))
        simulated = terms.SIMULATED in metadata
        yield Record(
            reaction.reaction_id, compounds, celsius, hours, levels, results, simulated, amounts
        )


def _compound(key: str, component: Any) -> Compound:
    known = {_word(one, "type"): one.value.strip() for one in reversed(component.identifiers)}
    smiles = known.get("SMILES") or known.get("CXSMILES", "").partition(" ")[0]
    name = known.get("NAME") or smiles or next(iter(known.values()), "")
    return Compound(key, name, smiles, _word(component, "reaction_role") == "SOLVENT")


def _results(outcome: Any, ours: bool) -> dict[str, str]:
    products = [one for one in outcome.products if one.is_desired_product] or outcome.products
    found = [
        (heading, measurement.analysis_key, cell)
        for measurement in (products[0].measurements if len(products) == 1 else ())
        if (cell := _cell(measurement))
        and (heading := measurement.details if ours else _heading(outcome, measurement))
    ]
    if outcome.conversion.HasField("value"):
        found.append(("conversion", "", f"{_number(outcome.conversion.value):.10g}%"))
    count = Counter(heading for heading, _, _ in found)
    return {f"{name} by {key}" if count[name] > 1 else name: cell for name, key, cell in found}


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
