"""From the columns of a published table to a screen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from platewise_agent.core.conditions import Level, snap
from platewise_agent.spec import Spec
from platewise_campaigns.datasets.files import fetch

if TYPE_CHECKING:
    import pandas as pd

    from platewise_agent.domain.screen import Screen

Column = tuple[dict[str, Any], list[Level]]
"""A factor's table in the campaign file, and its level in each row."""


def read(name: str) -> pd.DataFrame:
    """A pinned file, or its first sheet, as text. `None` is a level in these tables."""
    import pandas as pd

    reader: Any = pd.read_excel if name.endswith(".xlsx") else pd.read_csv
    return reader(fetch(name), dtype=str, keep_default_na=False)


def substances(smiles: pd.Series, names: pd.Series | None = None) -> Column:
    """Substances, named by their SMILES if the table gives no names."""
    levels = [name.strip() for name in (smiles if names is None else names)]
    structures = ["" if text.casefold() == "none" else text for text in smiles]
    return {"substances": dict(zip(levels, structures, strict=True))}, list(levels)


def labels(names: pd.Series) -> Column:
    levels: list[Level] = [name.strip() for name in names]
    return {"labels": list(dict.fromkeys(levels))}, levels


def numbers(cells: pd.Series, unit: str) -> Column:
    values = [snap(float(cell)) for cell in cells]
    # A table can be looked up in any order, so even its temperatures vary from well to well.
    return {"values": sorted(set(values)), "unit": unit, "per": "well"}, list(values)


def screen(
    name: str,
    factors: Mapping[str, Column],
    yields: pd.Series,
    costs: pd.Series | None = None,
    reaction: Mapping[str, Any] | None = None,
) -> Screen:
    """A row per condition, in the file's order.

    Public knowledge is off, since it was learnt from several of the published tables.
    """
    from platewise_agent.domain.screen import Screen

    targets: dict[str, Any] = {"yield": {"goal": "max"}}
    values = {"yield": yields.to_numpy(dtype=float)}
    if costs is not None:
        targets["cost"], values["cost"] = {"goal": "min"}, costs.to_numpy(dtype=float)
    tables = {factor: table for factor, (table, _) in factors.items()}
    sections = {"reaction": reaction or {}, "method": {"prior": "none"}}
    spec = Spec.model_validate({"name": name, "factors": tables, "targets": targets, **sections})
    rows: Sequence[Any] = list(zip(*(levels for _, levels in factors.values()), strict=True))
    return Screen(spec, [dict(zip(factors, row, strict=True)) for row in rows], values).merged()
