"""What PyParse's `outputTable.csv` writes as a number although nothing was measured."""

import re

from platewise_agent.domain.history import Outcome
from platewise_agent.intake.values import Value
from platewise_agent.tables import Table

SCALED_TO_BEST = re.compile(r"corr(P|SM|STD)(area|/STD|/SM\+P)", re.I)


def without_false_zeros(
    table: Table, column: int, values: list[Value | None]
) -> list[Value | None]:
    """Fail the wells that were never injected, and the ratios to a standard that was not found."""
    if not {"SampleID", "STDarea"} <= set(table.header):
        return values
    sample, standard = table.header.index("SampleID"), table.header.index("STDarea")
    is_ratio = table.header[column] == "P/STD"
    return [
        Value(Outcome.FAILED, None, row[column])
        if row[sample] == "No Data." or (is_ratio and not row[standard].strip("0.,"))
        else value
        for row, value in zip(table.rows, values, strict=True)
    ]
