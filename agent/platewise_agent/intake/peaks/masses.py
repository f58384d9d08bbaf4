"""How strongly a peak's mass spectra speak for a compound."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from platewise_agent.chemistry.ions import Ion, ions_of
from platewise_agent.intake.peaks.compounds import Compound
from platewise_agent.tables.injections import Peak, Spectrum

TOLERANCE = 0.4
"""In m/z, for a quadrupole's unit resolution."""
MATCH = 0.04
"""The least score that counts. The tallest ion of a spectrum of noise has about this share."""

_NOTICED = 0.15  # of the tallest ion
_CLEAN = 0.25  # the tallest ion's share of a spectrum that is more than noise


class MassMatch(NamedTuple):
    """`score` is at most about 1, and `ion` names the ion that gives most of it."""

    score: float = 0.0
    ion: str = ""


def match(peak: Peak, compound: Compound) -> MassMatch:
    """The share of a spectrum that the compound's ions explain, in the better polarity.

    The weaker polarity is mostly background, so it counts less, as does an ion that lacks the
    isotopes of its halogens.
    """
    best = MassMatch()
    if not compound.has_mass:
        return best
    expected = _by_mass(compound.structure, compound.mz)
    for spectrum in peak.spectra:
        found: dict[str, float] = defaultdict(float)
        for mz, share in spectrum.ions:
            if share < _NOTICED * spectrum.ions[0][1]:
                break
            for exact, ion in expected.get(round(mz), ()):
                if abs(exact - mz) <= TOLERANCE and spectrum.polarity in (0, ion.polarity):
                    found[ion.name] += share * ion.weight * (1 if _whole(spectrum, ion) else 0.2)
                    break
        if found and (score := sum(found.values()) * _strength(spectrum, peak)) > best.score:
            best = MassMatch(score, max(found, key=found.__getitem__))
    return best if best.score >= MATCH else MassMatch()


def strongest_ion(peak: Peak) -> float | None:
    """Its m/z, negative for an anion. None if the spectra are noise."""
    clean = [s for s in peak.spectra if s.ions[0][1] * _strength(s, peak) >= _CLEAN]
    best = max(clean, key=lambda s: s.ions[0][1] * _strength(s, peak), default=None)
    return None if best is None else best.ions[0][0] * (best.polarity or 1)


def _strength(spectrum: Spectrum, peak: Peak) -> float:
    top = max(other.intensity for other in peak.spectra)
    return (spectrum.intensity / top) ** 0.25 if top else 1.0


def _whole(spectrum: Spectrum, ion: Ion) -> bool:
    """Whether the isotopes have about their heights, as far as a list of several ions can show."""
    if len(ion.pattern) == 1 or len(spectrum.ions) == 1:
        return True
    ratios = [
        sum(share for mz, share in spectrum.ions if abs(exact - mz) <= TOLERANCE) / height
        for exact, height in ion.pattern
    ]
    return max(ratios) <= 2 * min(ratios)


@lru_cache(maxsize=4096)
def _by_mass(structure: str | None, mz: float | None) -> dict[int, list[tuple[float, Ion]]]:
    """The expected ions, under each whole number that a reading of them may round to."""
    ions = list(ions_of(structure)) if structure else []
    if mz:
        ions.insert(0, Ion(f"m/z {abs(mz):g}", 1 if mz > 0 else -1, 1.0, ((abs(mz), 1.0),)))
    found = defaultdict(list)
    for ion in ions:
        for exact, _ in ion.pattern:
            for whole in {round(exact - TOLERANCE), round(exact + TOLERANCE)}:
                found[whole].append((exact, ion))
    return dict(found)
