"""Signs that an analysis, and not the reaction, made a result what it is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from platewise_agent.domain.peaks import MATERIAL, Kind
from platewise_agent.intake.peaks.assignment import CompoundSearch
from platewise_agent.intake.peaks.compounds import Compound
from platewise_agent.intake.peaks.masses import strongest_ion
from platewise_agent.intake.peaks.workup import WHOLE, Workup
from platewise_agent.spec.peaks import PRODUCT

LOST_STANDARD = 0.2
"""A standard under this share of the file's median shows a missed injection or dose."""

_ODD_STANDARD = 2.0
_LARGE = 0.15  # of an injection's area
_CONSUMED = 0.15  # of the most starting material in any well
_RESOLVED = 0.6
_POOR_BALANCE = 0.6
_WEAK_INJECTION = 0.2
_CARRIED = 0.05  # the most of one injection that is taken to reach the next


def usual_standard(workups: Iterable[Workup], name: str | Kind = Kind.STANDARD) -> float:
    areas = [area for one in workups if one.injection.kind == "sample" and (area := one.area(name))]
    return median(areas) if areas else 0.0


def check(
    workups: Sequence[Workup], searches: Mapping[Compound, CompoundSearch], window: float
) -> None:
    """Add to each workup's `doubts`. Wells are compared with those of the same reaction."""
    wells = [one for one in workups if one.injection.kind == "sample" and one.peaks]
    standard = usual_standard(wells)
    with_standard = sum(bool(one.area(Kind.STANDARD)) for one in wells)
    reactions = defaultdict(list)
    for one in wells:
        reactions[one.compounds].append(one)
        _check_overlap(one, window)
        share = one.area(Kind.STANDARD) / (standard or 1)
        if share and not 1 / _ODD_STANDARD <= share <= _ODD_STANDARD:
            text = f"the standard has {share:.0%} of its usual area"
            one.doubt(one.owners[one.find(Kind.STANDARD)[0]].name, text)
        elif not share and with_standard >= 0.7 * len(wells):
            one.doubt(WHOLE, "the standard was not found, and may be counted as another peak")
    for group in reactions.values():
        _check_missing_product(group, window)
        _check_balance(group, standard)
    for search in searches.values():
        _check_purity(search)
    _check_carry_over(workups)


def _check_overlap(one: Workup, window: float) -> None:
    """The resolution between neighbours, whose widths are about a window unless stated."""
    timed = sorted((peak.time, index) for index, peak in enumerate(one.peaks) if peak.time)
    for (early, first), (late, second) in pairwise(timed):
        width = sum(one.peaks[index].width or window for index in (first, second)) / 2
        if late - early >= _RESOLVED * width:
            continue
        for own, other in ((first, second), (second, first)):
            sizable = one.peaks[other].area >= _LARGE * one.peaks[own].area
            if own in one.owners and sizable and one.share(other) >= MATERIAL:
                name = one.owners[own].name
                one.doubt(name, f"{name}, {one.describe(own)}, overlaps {one.describe(other)}")


def _check_purity(search: CompoundSearch) -> None:
    """A large peak whose spectrum is far less the compound's than usual holds something else."""
    name = search.compound.name
    own = [(one, index) for one in search.workups for index in one.find(name)]
    for one, index in own if len(own) > 3 and search.usual_score else ():
        found, ion = search.matches.get((one, index)), strongest_ion(one.peaks[index])
        score = found.score if found else 0.0
        if score < 0.4 * search.usual_score and ion and one.share(index) >= _LARGE:
            one.doubt(name, f"the spectrum of {one.describe(index)} is only partly that of {name}")


def _amount(one: Workup, area: float) -> float:
    """An area on a scale that wells share: that of the standard, or else of all their peaks."""
    return area / (one.area(Kind.STANDARD) or one.total or 1)


def _check_missing_product(wells: Sequence[Workup], window: float) -> None:
    """A zero is in doubt beside a large unknown that may be the product, or what became of it."""
    made = [one for one in wells if one.area(PRODUCT)]
    beside = [(one, index) for one in made for index in one.find(Kind.UNKNOWN)]
    times = np.array([one.aligned[index] or 0 for one, index in beside])
    amounts = np.array([_amount(one, one.peaks[index].area) for one, index in beside])
    most: dict[str, float] = defaultdict(float)
    for one in wells:
        for index in one.find(Kind.SUBSTRATE):
            name = one.owners[index].name
            most[name] = max(most[name], _amount(one, one.peaks[index].area))
    usual = [time for one in made for i in one.find(PRODUCT) if (time := one.aligned[i])]
    for one in wells:
        if one.area(PRODUCT):
            continue
        gone = [name for name, x in most.items() if _amount(one, one.area(name)) < _CONSUMED * x]
        unknown = (i for i in one.find(Kind.UNKNOWN) if one.share(i) >= MATERIAL)
        for index in sorted(set(unknown) - one.isomers):
            time, peak = one.aligned[index], one.peaks[index]
            same = amounts[np.abs(times - (time or 0)) <= window]
            larger = not len(same) or _amount(one, peak.area) > 2 * np.quantile(same, 0.9)
            background = len(same) > len(made) / 2 and not larger
            alone = sum(abs((x or 0) - (time or 0)) <= window for x in one.aligned) == 1
            other = len(same) >= min(2, max(1, len(made))) and (alone if time else not larger)
            other |= bool(most and made and strongest_ion(peak) and _ionizes(made[0]))
            close = bool(time and usual and abs(time - median(usual)) <= 8 * window)
            other &= not (time and usual and abs(time - median(usual)) <= 1.5 * window)
            large = one.share(index) >= _LARGE
            if large and gone and not background:
                text = f"no product was found, but {gone[0]} is consumed and"
            elif not other and (large or close):
                text = "no product was found, but"
            else:
                continue
            one.doubt(PRODUCT, f"{text} {one.describe(index)} is unknown")


def _ionizes(one: Workup) -> bool:
    """Whether its product has a clear mass, so that a peak of another mass is not product."""
    return any(one.basis[index].startswith(("[", "m/z")) for index in one.find(PRODUCT))


def _check_balance(wells: Sequence[Workup], standard: float) -> None:
    """Everything that the first starting material became should add up alike in every well.

    Its response beside the others' is fitted, robustly. Without a standard, the size of the
    injection counts too, so only a far smaller sum says anything.
    """
    wells = [one for one in wells if one.area(Kind.STANDARD) >= LOST_STANDARD * standard]
    names = (c.name for one in wells[:1] for c in one.compounds if c.kind is Kind.SUBSTRATE)
    first = next((name for name in names if any(one.area(name) for one in wells)), None)
    if len(wells) < 3 or (first is None and (standard or wells[0].injection.targeted)):
        return
    scale = np.array([one.area(Kind.STANDARD) or 1 for one in wells])
    left = np.array([one.area(first) if first else 0 for one in wells])
    formed = np.array([one.total - one.area(Kind.SUBSTRATE) for one in wells])
    responses = np.geomspace(0.1, 10, 41)[:, None]
    sums = (formed + left / responses) / scale
    logs = np.log(np.maximum(sums / np.maximum(np.median(sums, axis=1)[:, None], 1e-300), 1e-3))
    misfit = np.minimum(np.abs(logs), 0.4).sum(axis=1) + 0.2 * np.abs(np.log(responses[:, 0]))
    best = logs[misfit.argmin()]
    scatter = 1.48 * np.median(np.abs(best))
    limit = max(-np.log(_POOR_BALANCE if standard else _WEAK_INJECTION), 3.5 * scatter)
    for one, log in zip(wells, best, strict=True):
        if standard and abs(log) > limit:
            one.doubt(WHOLE, f"the mass balance is {np.exp(log):.0%} of the plate's usual")
        elif log < -limit:
            one.doubt(WHOLE, f"all peaks together have {np.exp(log):.0%} of their usual area")


def _check_carry_over(workups: Sequence[Workup]) -> None:
    """The share of product that reaches the next injection shows in blanks, or in dead wells."""
    steps = [
        (before.area(PRODUCT), after)
        for before, after in pairwise(workups)
        if before.compounds == after.compounds and before.area(PRODUCT)
    ]
    top = max((area for area, _ in steps), default=0)
    strong = [(after.area(PRODUCT) / area, after) for area, after in steps if area >= top / 3]
    blanks = [share for share, after in strong if after.injection.kind == "blank"]
    lowest = sorted(share for share, _ in strong)[:3]
    alike = len(lowest) == 3 and lowest[2] <= min(1.1 * lowest[0], _CARRIED)
    carried = median(blanks) if blanks else lowest[1] if alike else 0.0
    for area, after in steps:
        if 0.01 * top <= after.area(PRODUCT) <= 2 * carried * area:
            seen = "as blanks show" if blanks else "as after other strong wells"
            after.doubt(
                PRODUCT,
                f"the product may be carried over: about {carried:.1%} of the injection before it"
                f" reaches the next, {seen}",
            )
