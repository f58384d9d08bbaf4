"""Repeat injections of one well: averaged, with each kept and any disagreement named."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

from platewise_agent.core.conditions import snap
from platewise_agent.core.wording import listed
from platewise_agent.domain.history import Outcome
from platewise_agent.spec import TargetSpec

if TYPE_CHECKING:
    from platewise_agent.intake.results import Reading

MEAN = "mean of "
"""How the text of an averaged result starts. That of each injection follows."""

_LEFT_OUT = " (left out)"
_POINTS = 5.0  # of a percentage
_RELATIVE = 0.1


def averaged(
    readings: Sequence[Reading], targets: Mapping[str, TargetSpec], told: bool
) -> list[Reading]:
    """One reading for each well whose injections the file numbers, or for any if `told`."""
    groups: dict[object, list[Reading]] = {}
    for index, one in enumerate(readings):
        key = index if one.well is None else (one.plate, one.well, one.target)
        groups.setdefault(key, []).append(one)
    largest = dict.fromkeys(targets, 0.0)
    for one in readings:
        largest[one.target] = max(largest[one.target], abs(one.value or 0))
    found = []
    for group in groups.values():
        numbers = {one.injection for one in group} - {""}
        if len(group) > 1 and (told or len(numbers) == len(group)):
            name = group[0].target
            found.append(mean_of(group, targets[name], largest[name]))
        else:
            found += group
    return found


def mean_of(group: Sequence[Reading], target: TargetSpec, largest: float) -> Reading:
    """An injection that failed is left out, and so is a doubted one beside one that is not.

    A value that is no percentage may differ by a twentieth of the file's `largest`.
    """
    peaks = tuple(found for one in group for found in one.chromatograms)
    read = [one for one in group if one.value is not None]
    if not read:
        return replace(max(group, key=lambda one: bool(one.raw)), chromatograms=peaks)
    used = [one for one in read if not one.doubt] or read
    values = [one.value or 0.0 for one in read]
    mean = snap(fmean([one.value or 0.0 for one in used], [_count(one) for one in used]))
    doubts = [one.doubt for one in used]
    least = _POINTS if target.percent else largest * _POINTS / 100
    if max(values) - min(values) > max(least, _RELATIVE * abs(mean)):
        doubts = [f"Its injections disagree: {listed([target.text(x) for x in values])}."]
        doubts += [one.doubt for one in read]
    outcomes = {one.outcome for one in used}
    return replace(
        used[0],
        outcome=outcomes.pop() if len(outcomes) == 1 else Outcome.MEASURED,
        value=mean,
        raw=MEAN
        + "; ".join(
            (one.raw.removeprefix(MEAN) or "nothing") + _LEFT_OUT * (one not in used)
            for one in group
        ),
        doubt=" ".join(dict.fromkeys(filter(None, doubts))),
        chromatograms=peaks,
    )


def _count(reading: Reading) -> int:
    """The number of injections behind a value, which may be a mean itself."""
    if not reading.raw.startswith(MEAN):
        return 1
    return max(1, reading.raw.count("; ") + 1 - reading.raw.count(_LEFT_OUT))
