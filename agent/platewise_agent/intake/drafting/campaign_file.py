"""A campaign as the text of its file, for a chemist to go on editing."""

from collections.abc import Mapping, Sequence
from math import ceil, floor
from typing import Any

import tomlkit

from platewise_agent.core.conditions import snap
from platewise_agent.spec import FactorSpec
from platewise_agent.spec.factors import round_step
from platewise_agent.spec.plate import DEFAULT_SIZE

LISTED_VALUES = 24
"""More different numbers than this are written as a range."""
LOGGED_VALUES = 6
"""And so are more than this, if most have as many digits as an instrument logs."""
_FEWEST_STEPS, _MOST_STEPS = 15, 200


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
    keys: dict[str, Any] = {"unit": factor.unit} if factor.unit else {}
    if factor.per and factor.heats_or_times:
        keys["per"] = factor.per
    if factor.only_with:
        keys["only_with"] = {name: list(x.levels or ()) for name, x in factor.only_with.items()}
    if ranges and (found := _round_range(factor.values)):
        low, high, step = map(_plain, found)
        return {"range": [low, high], "step": step, **keys}
    return {"values": [*map(_plain, factor.values)], **keys}


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number


def _round_range(values: Sequence[float]) -> tuple[float, float, float] | None:
    """Round ends that hold every value, and a round step. None for a list that was chosen as such.

    An amount that was never 0 does not start there: the step is made finer instead.
    """
    least, most = min(values), max(values)
    logged = sum(float(f"{value:.2g}") != value and value % 5 != 0 for value in values)
    if len(values) <= LISTED_VALUES and (len(values) <= LOGGED_VALUES or 2 * logged < len(values)):
        return None
    step = round_step((most - least) / _FEWEST_STEPS)
    if 0 < least < step:
        step = max(round_step(least), round_step((most - least) / _MOST_STEPS))
    low, high = (snap(end(snap(x / step)) * step) for end, x in ((floor, least), (ceil, most)))
    return low, high, step
