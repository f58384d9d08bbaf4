"""SURF, the Simple User-Friendly Reaction Format of Nippa et al., by its headings.

A row is a reaction. Each component has the columns `<role>_<n>_name`, `_smiles`, `_cas` and `_eq`.
"""

import re
from contextlib import suppress

from platewise_agent.intake.remarks import with_bounds
from platewise_agent.tables import Table, parse_number

_RESULTS = ("product_1_yield", "product_1_area%")
_STARTING = re.compile(r"(startingmat_\d+)_(smiles|name|cas)")
_OF_A_RESULT = re.compile(r".+_\d+_(yield|area%)")


def _headings(table: Table) -> list[str]:
    return ["_".join(heading.casefold().split()) for heading in table.header]


def results_column(table: Table) -> int | None:
    """The main product's yield, or else its area. None unless the table is in SURF."""
    headings = _headings(table)
    if "rxn_id" not in headings and not any(map(_STARTING.fullmatch, headings)):
        return None
    columns = [headings.index(name) for name in _RESULTS if name in headings]
    return next((column for column in columns if any(with_bounds(table, column))), None)


def in_fractions(table: Table, column: int) -> bool:
    """Whether a column of results is in fractions, as the format's own tables and tools have it.

    The main product decides for all: a by-product may well stay under 1%.
    """
    if not _OF_A_RESULT.fullmatch(_headings(table)[column]):
        return False
    if (main := results_column(table)) is None:
        return False
    numbers = []
    for text in set(table.column(main)):
        with suppress(ValueError):
            numbers.append(100.0 if "%" in text else parse_number(text, table.column_mark(main)))
    return bool(numbers) and max(numbers) <= 1.25


def reaction_of(table: Table) -> dict[str, object]:
    """`[reaction]`, with the starting materials and the product that all rows share."""
    from platewise_agent.chemistry.structures import canonical

    shared = {}
    for column, heading in enumerate(_headings(table)):
        if len(cells := set(table.column(column))) == 1 and (text := min(cells)):
            with suppress(ValueError):
                shared[heading] = canonical(text) if heading.endswith("_smiles") else text
    substrates = {
        found[1]: smiles
        for heading, smiles in shared.items()
        if (found := _STARTING.fullmatch(heading)) and found[2] == "smiles"
    }
    keys = {"kind": shared.get("rxn_name"), "substrates": substrates}
    keys["product"] = shared.get("product_1_smiles")
    return {key: value for key, value in keys.items() if value}
