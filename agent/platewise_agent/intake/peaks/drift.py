"""Retention time alignment: the drift along a run, from the peaks that injections share."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from platewise_agent.intake.peaks.compounds import names_something
from platewise_agent.intake.peaks.masses import strongest_ion
from platewise_agent.intake.peaks.workup import Workup
from platewise_agent.tables.injections import Peak

_PEAKS_USED = 8
_LANDMARKS = 60
_SCATTERS = 5.5  # deviations in a window
_FARTHEST = 8  # windows by which an injection may differ from the one before


class Drift(NamedTuple):
    """`window` is how many minutes one compound's aligned times may differ by.

    `earliest` and `latest` are the run's extreme shifts, of a peak at the `middle` time.
    """

    window: float
    middle: float = 1.0
    earliest: float = 0.0
    latest: float = 0.0


class _Fit(NamedTuple):
    quality: float
    shifts: list[float]


def align(workups: Sequence[Workup], window: float | None) -> Drift:
    """Set `aligned` to the times of the run's median injection.

    Unless it is given, the window is wider for longer methods, and for times that scatter.
    """
    times = [peak.time for one in workups for peak in one.peaks if peak.time]
    if not times:
        return Drift(window or 1.0)
    middle = median(times)
    drift = _align(workups, window or max(0.025, 0.015 * middle), middle)
    needed = min(_SCATTERS * _scatter(workups, 4 * drift.window), 3 * drift.window)
    return drift if window or needed < 1.1 * drift.window else _align(workups, needed, middle)


def _scatter(workups: Sequence[Workup], reach: float) -> float:
    """The deviation of aligned times, from each peak's nearest in the injection before."""
    gaps = [
        gap
        for before, after in pairwise(workups)
        if before.compounds == after.compounds
        for time in filter(None, after.aligned[:_LANDMARKS])
        if (gap := min((abs(time - x) for x in before.aligned if x), default=reach)) < reach
    ]
    # The lower quartile, since many a nearest peak is another compound.
    return float(np.quantile(gaps, 0.25)) / 0.45 if len(gaps) >= 20 else 0.0


def _align(workups: Sequence[Workup], window: float, middle: float) -> Drift:
    """All peaks may move alike, or in proportion to their times. The better fit is taken."""
    largest = [
        sorted((p for p in one.peaks if p.time), key=lambda p: -p.area)[:_PEAKS_USED]
        for one in workups
    ]
    identities: dict[object, int] = {None: 0}
    marks = [
        np.array([identities.setdefault(_identity(p), len(identities)) for p in peaks])
        for peaks in largest
    ]
    observed = [np.array([p.time for p in peaks], dtype=float) for peaks in largest]
    fits = {power: _follow(observed, marks, window, middle, power) for power in (0, 1)}
    power = max(fits, key=lambda power: fits[power].quality)
    usual = median(fits[power].shifts)
    shifts = [shift - usual for shift in fits[power].shifts]
    for one, shift in zip(workups, shifts, strict=True):
        one.aligned = [p.time and p.time - shift * (p.time / middle) ** power for p in one.peaks]
    return Drift(window, middle, *np.quantile(shifts, [0.02, 0.98]).tolist())


def _identity(peak: Peak) -> object:
    """Equal for two peaks of one compound, or None if nothing but its time is known."""
    if names_something(peak.label):
        return peak.label
    return round(ion) if (ion := strongest_ion(peak)) else None


def _follow(
    observed: list[np.ndarray], marks: list[np.ndarray], window: float, middle: float, power: int
) -> _Fit:
    """Shift each injection onto the landmarks of those before it, and add its peaks to them.

    One peak alone can only nudge the shift, as it may be another compound. A jump needs two.
    """
    times, counts, known = np.empty(0), np.empty(0), np.empty(0, dtype=int)
    shifts, quality, level, jumped = [], 0.0, 0.0, np.inf
    for seen, mark in zip(observed, marks, strict=True):
        lever = (seen / middle) ** power
        shift, nearest, matched = level, np.zeros(len(seen), int), np.zeros(len(seen), bool)
        if len(seen) and len(times):
            needed = (seen[:, None] - times) / lever[:, None]  # peaks × landmarks
            alike = (mark[:, None] == known) | (mark[:, None] == 0) | (known == 0)
            weights = (0.3 + counts / counts.max()) * np.where(alike, 1, 0.2)
            near = needed[alike & (np.abs(needed - level) <= _FARTHEST * window)]
            tried = np.append(level, np.unique(np.round(near / window * 8)) * window / 8)
            gaps = (needed - tried[:, None, None]) * lever[:, None] / window
            fit = weights * np.exp(-4 * gaps**2)  # shifts × peaks × landmarks
            agreeing = ((np.abs(gaps) < 0.6) & alike).any(axis=2).sum(axis=1)
            distance = np.abs(tried - level) / window
            allowed = np.where(distance <= 1, 1 - 0.2 * distance, 0.7 * (agreeing >= 2))
            best = np.argmax(fit.max(axis=2).sum(axis=1) * allowed)
            rows, nearest = np.arange(len(seen)), fit[best].argmax(axis=1)
            matched = np.abs(gaps[best, rows, nearest]) < 1.2
            if matched.any():
                trust = weights[rows, nearest][matched] * lever[matched] ** 2
                shift = float(np.average(needed[rows, nearest][matched], weights=trust))
            shift = (shift + level) / 2 if matched.sum() == 1 else shift
            quality += fit[best].max(axis=1).sum()
            if abs(shift - level) <= window:
                level, jumped = (level + shift) / 2, np.inf
            elif abs(shift - jumped) <= window:  # the second alike, so the whole run has moved
                level = shift
            else:
                jumped = shift
        aligned = seen - shift * lever
        for index, time, identity in zip(
            nearest[matched], aligned[matched], mark[matched], strict=True
        ):
            counts[index] += 1
            times[index] += (time - times[index]) / counts[index]
            known[index] = known[index] or identity
        kept = np.argsort(-counts, kind="stable")[:_LANDMARKS]
        times = np.append(times[kept], aligned[~matched])
        counts = np.append(counts[kept], np.ones((~matched).sum()))
        known = np.append(known[kept], mark[~matched]).astype(int)
        shifts.append(shift)
    return _Fit(quality, shifts)
