"""Telling from its reference wells that a whole plate went wrong, as after an air leak."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from platewise_agent.core.conditions import condition_key
from platewise_agent.domain.plates import Role
from platewise_agent.loop.account.evidence import Measurement
from platewise_agent.loop.experiments import Experiment, numbers
from platewise_agent.spec import TargetSpec

SHARE_LOST = 0.5
"""A reference fails if it loses more than this share of its earlier lead over a dead well."""

POINTS_LOST = 10
"""A percentage must also fall by more than this, which an assay's noise does not."""


def failed_reference(
    name: str,
    target: TargetSpec,
    wells: Sequence[Experiment],
    earlier: Mapping[tuple, Sequence[Measurement]],
) -> str:
    """The evidence that a plate's reference failed, if there is any.

    A reference is compared only with sound, `earlier` results of the very same condition, so a
    plate at another temperature is never blamed. One good duplicate clears the plate.
    """
    if not any(experiment.values for experiment in wells):
        return ""
    references: dict[tuple, list[Experiment]] = defaultdict(list)
    for experiment in wells:
        if experiment.well.role is Role.REFERENCE:
            references[condition_key(experiment.nominal)].append(experiment)
    for key, group in references.items():
        values = numbers(group, name)
        if not earlier.get(key) or not (values or all(e.failed for e in group)):
            continue
        expected = fmean(well.value for well in earlier[key])
        if all(_collapsed(target, value, expected, earlier) for value in values):
            found = " and ".join(f"{value:g}" for value in values) or "no result"
            where = ", ".join(experiment.well.name for experiment in group)
            return f"its reference ({where}) gave {found}, against {name} {expected:.3g} before"
    return ""


def _collapsed(
    target: TargetSpec,
    value: float,
    expected: float,
    earlier: Mapping[tuple, Sequence[Measurement]],
) -> bool:
    loss = target.sign * (expected - value)
    if target.goal == "max" and expected > 0:
        lead = expected
    else:  # zero is not the dead end of this scale, so the worst result so far stands in
        worst = min(target.sign * well.value for wells in earlier.values() for well in wells)
        lead = target.sign * expected - worst
    return lead > 0 and loss > max(SHARE_LOST * lead, POINTS_LOST if target.percent else 0)
