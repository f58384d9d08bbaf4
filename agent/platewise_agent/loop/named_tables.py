"""The tables that a campaign file names and whose cells are levels: products and kits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from platewise_agent.core.conditions import Condition
from platewise_agent.intake.columns import factor_columns
from platewise_agent.intake.levels import conditions_in
from platewise_agent.spec import Spec
from platewise_agent.spec.reaction import PRODUCT_HEADINGS
from platewise_agent.tables import Table, read_table


def stated_levels(table: Table, spec: Spec, rows: Sequence[int]) -> list[Condition]:
    """For each row, the levels of those factors that have a column."""
    if not (columns := factor_columns(table, spec, spec.results)):
        raise table.error(f"has no column for a factor; head one {next(iter(spec.factors))!r}")
    some = spec.model_copy(update={"factors": {name: spec.factors[name] for name in columns}})
    return conditions_in(table, some, columns, rows)


def read_products(path: Path, spec: Spec) -> list[Mapping[str, Any]]:
    """The items of `[reaction] products`, from a table."""
    table = read_table(path, expect=("product", *spec.factors))
    products = table.column(table.require(*PRODUCT_HEADINGS, "smiles"))
    levels = stated_levels(table, spec, range(len(products)))
    return [{"levels": x, "product": smiles} for x, smiles in zip(levels, products, strict=True)]
