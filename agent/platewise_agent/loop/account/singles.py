"""Single wells that disagree with their estimate, their replicates or every other result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nlargest
from statistics import fmean, median

from platewise_agent.domain.doubts import DoubtKind
from platewise_agent.domain.history import Outcome
from platewise_agent.loop.account.evidence import Assay, Measurement, Suspicion

FAR = 2.0  # times as far from the estimate as the end of its 90% interval: 3.3 deviations
USUAL_SURPRISE = 0.41  # the median for normal errors
WIDE = 3.0  # steps: a smaller shortfall is not worth a well to settle
APART = 2.0  # steps between results that do not confirm each other
LEAD = 1.2  # steps by which an unconfirmed best beats all the others
CLEAR = 0.3  # steps by which a best that is in no doubt beats the others, if it stands alone
IMPOSSIBLE = 1.0  # steps beyond a bound
FEWEST_OTHERS, LEADERS = 7, 2

Groups = Mapping[tuple, Sequence[Measurement]]
"""The sound results of each condition."""


def low_wells(wells: Sequence[Measurement], assay: Assay, groups: Groups) -> Iterator[Suspicion]:
    """Of one plate. Where the model misjudged it all, a well must stand out from its misses."""
    if not any(map(assay.fell_short, wells)):
        return
    surprises = {well: assay.surprise(well) for well in wells if well.estimate}
    bar = FAR * max(1.0, median(map(abs, surprises.values())) / USUAL_SURPRISE)
    steps, text = assay.gauge.steps, assay.gauge.target.text
    for well, surprise in surprises.items():
        assert well.estimate is not None
        if surprise > -bar or steps(well.estimate.predicted) - steps(well.value) < WIDE:
            continue
        # An estimate only echoes an earlier result of the same condition, which may be the odd one.
        if not any(
            other.experiment.well.plate != well.experiment.well.plate
            or steps(other.value) - steps(well.value) < APART
            for other in groups[well.key]
            if other is not well
        ):
            expected = f"{text(well.estimate.low)} to {text(well.estimate.high)} was expected"
            reason = f"it gave {assay.name} {assay.text([well])}, where {expected}"
            yield Suspicion.of(DoubtKind.LOW, well, reason, assay)


def outvoted(groups: Iterable[Sequence[Measurement]], assay: Assay) -> Iterator[Suspicion]:
    """Results that the others of their condition contradict: two that agree, or else one where the
    reading is impossible.
    """
    steps = assay.gauge.steps
    for group in groups:
        if len(group) < 2:
            continue
        ordered = sorted(group, key=lambda well: steps(well.value))
        for kind, odd, rest in (
            (DoubtKind.HIGH, ordered[-1], ordered[-2::-1]),
            (DoubtKind.LOW, ordered[0], ordered[1:]),
        ):
            gap, spread = (abs(steps(w.value) - steps(rest[0].value)) for w in (odd, rest[-1]))
            enough = len(rest) > 1 or (_impossible(odd, assay) and not _impossible(rest[0], assay))
            if enough and gap >= max(APART, 2 * spread):
                reason = f"it gave {assay.name} {assay.text([odd])}, and repeats {assay.text(rest)}"
                found = Suspicion.of(kind, odd, reason, assay)
                found.settled = True
                yield found
                break


def high_wells(wells: Sequence[Measurement], assay: Assay, groups: Groups) -> Iterator[Suspicion]:
    """Impossible readings, and the best if far above the rest, their estimate or their repeat."""
    steps, text = assay.gauge.steps, assay.gauge.target.text

    def confirmed(well: Measurement) -> bool:
        twins = (other for other in groups[well.key] if other is not well)
        return any(steps(well.value) - steps(other.value) < APART for other in twins)

    impossible = [well for well in wells if _impossible(well, assay)]
    # Where many read too high the calibration is off, and a repeat would read as high.
    if len(impossible) <= max(2, len(wells) // 50):
        for well in impossible:
            if not confirmed(well):
                reason = f"it gave {assay.name} {assay.text([well])}, which is not possible"
                yield Suspicion.of(DoubtKind.HIGH, well, reason, assay)
        wells = [well for well in wells if well not in impossible or confirmed(well)]
    if len(wells) <= FEWEST_OTHERS:
        return
    leaders = nlargest(LEADERS, wells, key=lambda well: steps(well.value))
    for well in leaders:
        if confirmed(well) or well.experiment.values[assay.name].outcome is not Outcome.MEASURED:
            continue
        twins, estimate = [other for other in groups[well.key] if other is not well], well.estimate
        if twins and steps(well.value) - max(steps(other.value) for other in twins) >= WIDE:
            why = f"and a repeat {assay.text(twins)}"
        elif steps(well.value) - steps(leaders[1].value) >= LEAD:
            why = f"and the next best {assay.text(leaders[1:2])}"
        elif (
            estimate
            and assay.surprise(well) > FAR
            and steps(well.value) - steps(estimate.predicted) >= WIDE
        ):
            why = f"where {text(estimate.low)} to {text(estimate.high)} was expected"
        else:
            continue
        reason = f"it gave {assay.name} {assay.text([well])}, {why}"
        yield Suspicion.of(DoubtKind.HIGH, well, reason, assay)


def lone_best(groups: Groups, assay: Assay) -> tuple[Measurement, str] | None:
    """The best condition's only well, if it is clear of the rest or of its interval, and which.

    `groups` are the conditions that meet the thresholds, if any does.
    """
    steps, text = assay.gauge.steps, assay.gauge.target.text
    means = [(fmean(well.value for well in group), group) for group in groups.values() if group]
    if not means:
        return None
    (_, (well, *twins)), *rest = nlargest(2, means, key=lambda mean: steps(mean[0]))
    if twins:
        return None
    if not rest:
        return well, "no other well meets the thresholds"
    if well.experiment.values[assay.name].outcome is not Outcome.MEASURED:
        return None
    if steps(well.value) - steps(second := rest[0][0]) >= CLEAR:
        return well, f"the next best is {text(second)}"
    if (estimate := well.estimate) and assay.surprise(well) > 1:
        return well, f"{text(estimate.low)} to {text(estimate.high)} was expected"
    return None


def _impossible(well: Measurement, assay: Assay) -> bool:
    gauge = assay.gauge
    return gauge.product and well.value >= gauge.high + IMPOSSIBLE * gauge.span / 10
