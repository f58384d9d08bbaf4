"""Unknown peaks that recur across wells, and the conditions that favour them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np

from platewise_agent.domain.peaks import AssignedPeak, Kind
from platewise_agent.loop.experiments import Experiment
from platewise_agent.loop.peaks import analysis_of
from platewise_agent.loop.state import Snapshot
from platewise_agent.spec import Spec

MOST_LISTED = 8
MOST_WELLS = 5_000

_RECURS = 3  # wells
_LEAST_SHARE = 1.0  # area %
_FALSE_ALARMS = 0.01  # the chance that an unknown which nothing favours is said to be favoured
_MOST_CAUSES = 3


@dataclass(frozen=True)
class Cause:
    """The unknown's mean area % in the wells that have the `condition`, and in the others."""

    condition: str
    among: float
    elsewhere: float


@dataclass(frozen=True)
class Unknown:
    """It is in `wells` of those analysed, with at `most` so much area %, in the well at `place`.

    `mz` is its strongest ion, negative for an anion. `remark` says whose mass it has, if any's.
    """

    time: float
    mz: float | None
    remark: str
    wells: int
    most: float
    place: str
    causes: tuple[Cause, ...]

    @property
    def text(self) -> str:
        about = ", ".join(filter(None, (f"m/z {self.mz:.1f}" if self.mz else "", self.remark)))
        causes = "; ".join(
            f"{one.condition} ({one.among:.1f} against {one.elsewhere:.1f})" for one in self.causes
        )
        return (
            f"The peak at {self.time:.2f} min{about and f' ({about})'} is in {self.wells} wells, "
            f"with up to {self.most:.0f} area % in {self.place}."
        ) + (causes and f" It is favoured by {causes}.")


def recurring_unknowns(state: Snapshot) -> list[Unknown]:
    """The largest first, from the latest wells of the plates that are not set aside."""
    analysed = [
        (experiment, result)
        for experiment in state.experiments
        if (result := analysis_of(experiment, state.spec))
        and not (experiment.well.plate and state.set_aside(experiment.well.plate))
    ][-MOST_WELLS:]
    seen = [
        (row, peak, share)
        for row, (_, result) in enumerate(analysed)
        for found in result.chromatograms[:1]
        for peak in found.peaks
        if peak.kind is Kind.UNKNOWN and peak.aligned
        if (share := found.share(peak) or 0) >= _LEAST_SHARE
    ]
    wells, unknowns = [experiment for experiment, _ in analysed], []
    for group in _groups([peak for _, peak, _ in seen], np.array([x for *_, x in seen])):
        shares = np.zeros(len(wells))
        np.add.at(shares, [seen[i][0] for i in group], [seen[i][2] for i in group])
        if np.count_nonzero(shares) >= _RECURS:
            peaks = [seen[i][1] for i in group]
            masses = sorted(peak.mz for peak in peaks if peak.mz)
            unknown = Unknown(
                median(peak.aligned or 0 for peak in peaks),
                masses[len(masses) // 2] if 4 * len(masses) >= len(peaks) else None,
                sorted(peak.basis for peak in peaks)[len(peaks) // 2],
                int(np.count_nonzero(shares)),
                float(shares.max()),
                wells[shares.argmax()].place,
                tuple(_causes(state.spec, wells, shares)),
            )
            unknowns.append((shares.sum(), unknown))
    return [unknown for _, unknown in sorted(unknowns, key=lambda x: -x[0])[:MOST_LISTED]]


def _groups(peaks: Sequence[AssignedPeak], shares: np.ndarray) -> Iterator[np.ndarray]:
    """Around each largest peak that is left. The same mass allows more drift between plates."""
    times = np.array([peak.aligned for peak in peaks])
    masses = np.array([peak.mz or 0.0 for peak in peaks])
    left = np.ones(len(peaks), dtype=bool)
    for _ in range(10 * MOST_LISTED):
        if not left.any():
            return
        first = np.argmax(shares * left)
        weighed = (masses != 0) & (masses[first] != 0)
        same = np.abs(masses - masses[first]) <= 0.5
        reach = max(0.03, 0.02 * times[first]) * np.where(weighed, 3 * same, 1)
        near = left & (np.abs(times - times[first]) < reach)
        left &= ~near
        yield np.flatnonzero(near)


def _causes(spec: Spec, wells: Sequence[Experiment], shares: np.ndarray) -> Iterator[Cause]:
    """Forward selection on ranks, with Bonferroni's bound on each step.

    A level that only keeps company with the real cause is so left out.
    """
    from scipy.stats import rankdata

    splits = {
        text: among
        for text, among in _splits(spec, wells)
        if _RECURS <= among.sum() <= len(wells) - _RECURS
    }
    if not splits:
        return
    bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / len(splits))
    columns = np.column_stack([rankdata(shares), *splits.values()]).astype(float)
    columns -= columns.mean(axis=0)
    for _ in range(_MOST_CAUSES):
        sizes = np.linalg.norm(columns, axis=0)
        scale = sizes[0] * sizes[1:]
        scores = columns[:, 0] @ columns[:, 1:] / np.where(scale > 1e-6, scale, np.inf)
        text, among = list(splits.items())[best := int(scores.argmax())]
        if scores[best] * np.sqrt(len(wells) - 1) < bar:
            return
        if shares[among].mean() > shares[~among].mean():
            yield Cause(text, float(shares[among].mean()), float(shares[~among].mean()))
        unit = columns[:, best + 1] / sizes[best + 1]
        columns -= np.outer(unit, unit @ columns)


def _splits(spec: Spec, wells: Sequence[Experiment]) -> Iterator[tuple[str, np.ndarray]]:
    """Each level against the rest, and each number above or below its quartiles."""
    for name, factor in spec.factors.items():
        levels = [well.nominal[name] for well in wells]
        if not factor.numeric:
            parts = [factor.parts(level) for level in levels]
            for part in dict.fromkeys(part for found in parts for part in found):
                yield f"{name} {part}", np.array([part in found for found in parts])
            continue
        numbers = np.array(levels)
        for cut in np.unique(np.quantile(numbers, [0, 0.25, 0.5, 0.75, 1], method="nearest")):
            amount = f"{name} {factor.text(float(cut))}"
            yield f"{amount} or more", numbers >= cut
            yield f"{amount} or less", numbers <= cut
