"""From tables to results: which plate, which well, and what each cell says."""

from platewise_agent.intake.levels import LevelReader, read_conditions
from platewise_agent.intake.options import read_map
from platewise_agent.intake.results import Reading, read_results
from platewise_agent.intake.samples import sample_list, sample_name
from platewise_agent.intake.values import Value, read_values
from platewise_agent.intake.wells import parse_well

__all__ = [
    "LevelReader",
    "Reading",
    "Value",
    "parse_well",
    "read_conditions",
    "read_map",
    "read_results",
    "read_values",
    "sample_list",
    "sample_name",
]
