"""The numbers that a chemist's own table gives its experiments."""

import re

from platewise_agent.tables import Table

_THING = r"(exp(eriment|t)?|entry|run|rxn|reaction|eln|notebook|sample)"
_NUMBER = r"(no|nr|number|id|ref(erence)?|page|code|#)"
_HEADING = re.compile(rf"{_THING}[\s_.-]*{_NUMBER}?\.?|{_NUMBER}\.?", re.I)
MAX_LENGTH = 60


def numbering_column(table: Table) -> int | None:
    """The first column that is headed so, and in which most rows have a short text of their own."""
    for column, heading in enumerate(table.header):
        if _HEADING.fullmatch(heading):
            cells = {cell for cell in table.column(column) if 0 < len(cell) <= MAX_LENGTH}
            if 2 * len(cells) > len(table.rows):
                return column
    return None
