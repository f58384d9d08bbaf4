"""A campaign as the text of its file, for a chemist to go on editing."""

from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit

from platewise_agent.spec import FactorSpec
from platewise_agent.spec.plate import DEFAULT_SIZE

LISTED_VALUES = 24
"""More different numbers than this are written as a range."""


def campaign_text(
    remarks: Sequence[str],
    factors: Mapping[str, FactorSpec],
    tables: Mapping[str, Any],
    ranges: bool = True,
) -> str:
    """TOML that starts with `remarks` as comments, and ends with the other `tables`."""
    document = tomlkit.document()
    for remark in remarks:
        document.add(tomlkit.comment(" ".join(filter(str.isprintable, remark.split()))))
    document["plate"] = {"size": DEFAULT_SIZE}
    document["factors"] = {name: _factor(factor, ranges) for name, factor in factors.items()}
    document.update(tables)
    return tomlkit.dumps(document)


def _factor(factor: FactorSpec, ranges: bool) -> dict[str, Any]:
    if factor.substances is not None:
        return {"substances": {name: level.smiles for name, level in factor.substances.items()}}
    if factor.values is None:
        labels = tomlkit.item(list(factor.levels))
        return {"labels": labels.multiline(len(labels.as_string()) > 90)}
    values = [int(value) if value.is_integer() else value for value in factor.values]
    unit = {"unit": factor.unit} if factor.unit else {}
    if factor.per and factor.heats_or_times:
        unit["per"] = factor.per
    if ranges and len(values) > LISTED_VALUES:
        return {"range": [min(values), max(values)], **unit}
    return {"values": values, **unit}
