"""A table's rows as conditions and values."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from platewise_agent.domain.screen import Screen
from platewise_agent.intake import Value, read_conditions, read_values
from platewise_agent.spec import Spec
from platewise_agent.tables import read_table


def read_screen(path: Path, spec: Spec) -> Screen:
    """A table with a column for each of the campaign's factors and targets."""
    table = read_table(path, expect=[*spec.factors, *spec.targets])
    values = {}
    for name, target in spec.targets.items():
        column = table.require(spec.results.columns.get(name, name))
        values[name] = as_numbers(read_values(table, column, name, target, spec.results))
    return Screen(spec, read_conditions(table, spec), values)


def as_numbers(values: Sequence[Value | None]) -> np.ndarray:
    """Shape (rows,): NaN where there is no result, and its limit for a bound such as `<5`."""
    return np.array([value and value.value for value in values], dtype=float)
