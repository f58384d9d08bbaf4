"""The one reader and writer of tables: results, reagent lists, training data and exports."""

from platewise_agent.tables.headings import heading_key, split_unit
from platewise_agent.tables.numbers import parse_number
from platewise_agent.tables.outputs import check_output, write_atomically, write_output
from platewise_agent.tables.read import SUFFIXES, TableSource, read_bytes, read_table
from platewise_agent.tables.table import Table
from platewise_agent.tables.write import FORMATS, table_bytes, write_table

__all__ = [
    "FORMATS",
    "SUFFIXES",
    "Table",
    "TableSource",
    "check_output",
    "heading_key",
    "parse_number",
    "read_bytes",
    "read_table",
    "split_unit",
    "table_bytes",
    "write_atomically",
    "write_output",
    "write_table",
]
