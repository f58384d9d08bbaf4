"""Where each compound elutes on this plate, by the vote of all its wells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np

from platewise_agent.domain.peaks import MATERIAL
from platewise_agent.intake.peaks.drift import Drift
from platewise_agent.intake.peaks.workup import Workup

MAX_TRACKS = 40

_RIVAL = 0.6  # of the chosen track's area or wells, at which nothing says which is the compound
_RIVAL_IN_FEW = 0.25
_FEW = 4


class Sighting(NamedTuple):
    """A peak that may be a compound. `score` is 1 for a name, and else as a `MassMatch`'s."""

    workup: Workup
    peak: int
    time: float
    score: float


@dataclass(frozen=True, eq=False)
class Track:
    """The peaks at one aligned time, across injections."""

    time: float
    sightings: Sequence[Sighting]
    support: float
    area: float

    @classmethod
    def of(cls, sightings: Sequence[Sighting]) -> "Track":
        areas = [one.workup.peaks[one.peak].area for one in sightings]
        totals = [one.workup.gross for one in sightings]
        shares = np.divide(areas, totals)
        support = np.sqrt(shares * [one.score for one in sightings]).sum()
        return cls(median(one.time for one in sightings), sightings, support, shares.sum())

    @cached_property
    def peaks(self) -> set[tuple[Workup, int]]:
        return {(one.workup, one.peak) for one in self.sightings}

    @cached_property
    def _workups(self) -> set[Workup]:
        return {one.workup for one in self.sightings}

    @cached_property
    def wells(self) -> int:
        """The number of injections that have more than a trace of it."""
        return len({x.workup for x in self.sightings if x.workup.share(x.peak) >= MATERIAL})

    def rivals(self, best: "Track") -> bool:
        """Whether it is about as large or as common: a product may be the lesser of two isomers."""
        least = _RIVAL if len(best.sightings) >= _FEW else _RIVAL_IN_FEW
        return self.area >= least * best.area or self.wells >= max(_RIVAL * best.wells, 3)

    def beside(self, other: "Track") -> int:
        """The number of injections that have both, and so show them to be two compounds."""
        return len(self._workups & other._workups)


class Consensus(NamedTuple):
    """A compound's `time`, how far its peaks stray from that, and the `track` that is there.

    The `others` are its other tracks. One of them is a `rival` if it could as well be the compound.
    """

    time: float
    window: float
    track: Track | None
    others: Sequence[Track]
    rival: Track | None = None


def tracks(sightings: Sequence[Sighting], window: float) -> list[Track]:
    """Cluster by time, the densest first. Each peak then goes to the nearest centre."""
    times = np.array([one.time for one in sightings])
    left = np.sort(times)
    centres: list[float] = []
    while len(left) and len(centres) < MAX_TRACKS:
        starts, ends = (np.searchsorted(left, left + side * window / 2) for side in (-1, 1))
        densest = np.argmax(ends - starts)
        centres.append(np.median(left[starts[densest] : max(ends[densest], densest + 1)]))
        left = left[np.abs(left - centres[-1]) > window]
    if not centres:
        return []
    gaps = np.abs(times[:, None] - np.array(centres))
    groups: dict[int, list[Sighting]] = {}
    for one, nearest, gap in zip(sightings, gaps.argmin(axis=1), gaps.min(axis=1), strict=True):
        if gap <= window:
            groups.setdefault(nearest, []).append(one)
    return sorted(map(Track.of, groups.values()), key=lambda track: -track.support)


def shifted(expected: Sequence[tuple[float, Sequence[Track]]], drift: Drift) -> list[list[float]]:
    """Each expected time as it is on this plate, where all have moved alike or in proportion.

    The shift that puts most compounds on one of their tracks comes first. A second follows if it
    fits nearly as well.
    """
    window, stated = drift.window, np.array([time for time, _ in expected])
    reach = 6 * window + drift.latest - drift.earliest
    tried = np.tile(np.linspace(-reach, reach, 201), 2)
    levers = np.repeat([np.ones_like(stated), stated / drift.middle], len(tried) // 2, axis=0)
    times = stated + tried[:, None] * levers  # shifts × compounds
    fits = np.zeros_like(times)
    for column, (_, found) in enumerate(expected):
        for track in found:
            fit = np.exp(-(((times[:, column] - track.time) / window) ** 2))
            weight = 0.6 + 0.4 * track.support / found[0].support
            fits[:, column] = np.maximum(fits[:, column], weight * fit)
    # An expected time may be that of any injection of the run.
    excess = np.maximum(0, np.maximum(-drift.latest - tried, tried + drift.earliest)) / window
    possible = (excess <= 1) | ((fits > 0.4).sum(axis=1) >= 2)
    scores = fits.sum(axis=1) ** 2 * possible / (1 + (excess / 2) ** 2)
    if scores.max() < 0.1:
        return [[time] for time in stated.tolist()]
    best = times[scores.argmax()]
    others = scores * (np.abs(times - best) > window).any(axis=1)
    second = [times[others.argmax()]] if others.max() > 0.75 * scores.max() else []
    return np.transpose([best, *second]).tolist()


def agree(
    found: Sequence[Track], expected: Sequence[float], insist: bool, window: float
) -> Consensus | None:
    """The track at the first `expected` time, or else, unless that is insisted on, the best."""
    at = [min(found, key=lambda track: abs(track.time - time), default=None) for time in expected]
    near = [
        t if t and abs(t.time - x) <= window else None for t, x in zip(at, expected, strict=True)
    ]
    if near and near[0]:
        chosen, rival = near[0], near[-1] if near[-1] is not near[0] else None
    elif expected and insist:
        return Consensus(expected[0], window, None, found)
    elif found:
        chosen = found[0]
        rival = next((track for track in found[1:] if track.rivals(chosen)), None)
    else:
        return None
    spread = 1.48 * median(abs(one.time - chosen.time) for one in chosen.sightings)
    others = [track for track in found if track is not chosen]
    return Consensus(chosen.time, min(2 * window, max(window, 5 * spread)), chosen, others, rival)
