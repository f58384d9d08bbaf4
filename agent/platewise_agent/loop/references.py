"""Telling from its reference wells that a whole plate went wrong, as after an air leak."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from statistics import fmean

from platewise_agent.core.conditions import condition_key
from platewise_agent.domain.plates import Role
from platewise_agent.loop.experiments import Experiment
from platewise_agent.spec import Spec, TargetSpec
from platewise_agent.store import Verdict

SHARE_LOST = 0.5
"""A reference fails if it loses more than this share of its earlier lead over a dead well."""

POINTS_LOST = 10
"""A percentage must also fall by more than this, which an assay's noise does not."""


def failed_references(
    spec: Spec,
    imported: Sequence[Experiment],
    plates: Mapping[int, Sequence[Experiment]],
    verdicts: Mapping[int, Verdict | None],
) -> dict[int, str]:
    """The plates without a verdict whose reference failed on the first target, with the evidence.

    A reference is compared only with trusted, earlier results of the very same condition, so a
    plate at another temperature is never blamed. One good duplicate clears the plate.
    """
    if not any(e.well.role is Role.REFERENCE for wells in plates.values() for e in wells):
        return {}
    name, target = next(iter(spec.steering.items()))
    earlier: dict[tuple, list[float]] = defaultdict(list)

    def remember(experiments: Sequence[Experiment]) -> None:
        for experiment in experiments:
            if (value := experiment.number(name)) is not None:
                earlier[condition_key(experiment.nominal)].append(value)

    remember(imported)
    held = {}
    for number, wells in plates.items():
        if verdicts[number] is None and (why := _evidence(name, target, wells, earlier)):
            held[number] = why
        elif verdicts[number] is not Verdict.REJECTED:
            remember(wells)
    return held


def unjudged_plates(
    spec: Spec, trusted: Sequence[Experiment], undecided: Iterable[int]
) -> Iterator[tuple[int, str]]:
    """The plates on which every well is dead, and whose reference is new to their settings.

    The settings may be to blame as much as a leak, so such a plate is not held.
    """
    if not any(experiment.well.role is Role.REFERENCE for experiment in trusted):
        return
    name, target = next(iter(spec.steering.items()))
    per_well = [factor for factor in spec.factors if spec.scope(factor) != "plate"]
    earlier: dict[tuple, list[float]] = defaultdict(list)
    undecided = set(undecided)

    def reagents(experiment: Experiment) -> tuple:
        return tuple(experiment.condition[factor] for factor in per_well)

    for number, wells in groupby(trusted, key=lambda experiment: experiment.well.plate):
        found = [(e, value) for e in wells if (value := e.number(name)) is not None]
        reference = next((e for e, _ in found if e.well.role is Role.REFERENCE), None)
        if number in undecided and reference and (before := earlier.get(reagents(reference))):
            expected = target.sign * max(target.sign * value for value in before)
            if all(_collapsed(target, value, expected, earlier) for _, value in found):
                where, then = reference.well.name, target.text(expected)
                yield number, f"its reference ({where}) gave {then} at other plate-wide settings"
        for experiment, value in found:
            earlier[reagents(experiment)].append(value)


def _evidence(
    name: str, target: TargetSpec, wells: Sequence[Experiment], earlier: Mapping[tuple, list[float]]
) -> str:
    if not any(experiment.values for experiment in wells):
        return ""
    references: dict[tuple, list[Experiment]] = defaultdict(list)
    for experiment in wells:
        if experiment.well.role is Role.REFERENCE:
            references[condition_key(experiment.nominal)].append(experiment)
    for key, group in references.items():
        values = [value for e in group if (value := e.number(name)) is not None]
        if key not in earlier or not (values or all(e.failed for e in group)):
            continue
        expected = fmean(earlier[key])
        if all(_collapsed(target, value, expected, earlier) for value in values):
            found = " and ".join(f"{value:g}" for value in values) or "no result"
            where = ", ".join(experiment.well.name for experiment in group)
            return f"its reference ({where}) gave {found}, against {name} {expected:.3g} before"
    return ""


def _collapsed(
    target: TargetSpec, value: float, expected: float, earlier: Mapping[tuple, list[float]]
) -> bool:
    loss = target.sign * (expected - value)
    if target.goal == "max" and expected > 0:
        lead = expected
    else:  # zero is not the dead end of this scale, so the worst result so far stands in
        worst = min(target.sign * x for values in earlier.values() for x in values)
        lead = target.sign * expected - worst
    return lead > 0 and loss > max(SHARE_LOST * lead, POINTS_LOST if target.percent else 0)
