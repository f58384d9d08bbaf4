"""A made-up LC-MS run of an amination, with drift, an isomer and the odd fault."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from platewise_agent.core.formats import well_names

HALIDE, AMINE, PRODUCT = "Brc1ccc2ncccc2c1", "C1COCCN1", "c1cnc2ccc(N3CCOCC3)cc2c1"
STANDARD_AREA = 1000.0
WIDTH = 0.035

_IONS = {
    "product": ((215.12, 100.0), (216.12, 14.0), (237.10, 8.0)),
    "isomer": ((215.12, 100.0), (216.12, 14.0)),
    "halide": ((207.98, 100.0), (209.97, 97.0)),
    "by-product": ((130.07, 100.0), (131.07, 10.0)),
    "ligand": ((493.36, 100.0), (494.36, 36.0)),
    "standard": (),
}


class MadePeak(NamedTuple):
    """`ions` are pairs of m/z and a percentage of the tallest."""

    compound: str
    time: float
    area: float
    ions: Sequence[tuple[float, float]] = ()


class MadeWell(NamedTuple):
    name: str
    peaks: Sequence[MadePeak]

    def area(self, *compounds: str) -> float:
        return sum(peak.area for peak in self.peaks if peak.compound in compounds)


class MadePlate(NamedTuple):
    """`times` are the compounds' retention times at the start of the run."""

    times: dict[str, float]
    wells: list[MadeWell]


def made_plate(seed: int, size: int = 96) -> MadePlate:
    """A quarter of the wells are dead, and a third have the isomer, some of them nothing else.

    Times drift by up to 0.12 min along the run, on one plate in four with a step. One injection
    in fifty is off as a whole, and in one in a hundred the product alone is.
    """
    random = np.random.default_rng(seed)
    times = _times(random)
    power, run = random.integers(2), np.linspace(0, 1, size)
    shifts = random.uniform(-0.12, 0.12) * run + random.normal(0, 0.004, size)
    shifts += (random.random() < 0.25) * random.uniform(-0.06, 0.06) * (run > random.random())
    shifts += (random.random(size) < 0.02) * random.uniform(-0.12, 0.12, size)
    wells = []
    for name, shift in zip(well_names(size), shifts, strict=True):
        peaks = []
        volume = random.normal(1, 0.08)
        for compound, area in _areas(random):
            time = times[compound] + shift * times[compound] ** power + random.normal(0, 0.003)
            if compound == "product" and random.random() < 0.01:
                time += random.choice([-1, 1]) * random.uniform(0.04, 0.2)
            ions = _spectrum(random, compound, area)
            peaks.append(MadePeak(compound, round(time, 4), round(area * volume, 2), ions))
        wells.append(MadeWell(name, sorted(peaks, key=lambda peak: peak.time)))
    return MadePlate(times, wells)


def _times(random: np.random.Generator) -> dict[str, float]:
    """The isomer is 0.04 to 0.15 min from the product, and no others are within 0.06 min."""
    while True:
        times = dict(zip(_IONS, random.uniform(0.5, 1.7, len(_IONS)).round(2), strict=True))
        times["isomer"] = times["product"] + random.choice([-1, 1]) * random.uniform(0.04, 0.15)
        if np.sum(np.diff(sorted(times.values())) < 0.06) <= (
            abs(times["isomer"] - times["product"]) < 0.06
        ):
            return {name: float(time) for name, time in times.items()}


def _areas(random: np.random.Generator) -> Iterator[tuple[str, float]]:
    """Each compound has the standard's response, but the halide 0.7 of it."""
    converted = 0.0 if random.random() < 0.25 else random.beta(1.2, 1.2)
    isomer = min(1.0, random.uniform(0.05, 1.1)) * (random.random() < 1 / 3)
    side = random.uniform(0, 0.25) * (1 - converted) * (random.random() < 0.4)
    shares = {
        "product": converted * (1 - isomer),
        "isomer": converted * isomer,
        "halide": 0.7 * (1 - converted - side),
        "by-product": side,
        "ligand": random.uniform(0.02, 0.08) * (random.random() < 0.7),
        "standard": 1.0,
    }
    return ((name, STANDARD_AREA * share) for name, share in shares.items() if share >= 0.005)


def _spectrum(random: np.random.Generator, compound: str, area: float) -> list[tuple[float, float]]:
    """Thirty ions of noise, which drown those of a peak under about 1% of the standard."""
    ions = [(mz + random.normal(0, 0.08), height * area) for mz, height in _IONS[compound]]
    ions += zip(random.uniform(100, 800, 30), random.exponential(150, 30), strict=True)
    top = max(height for _, height in ions)
    return sorted((round(mz, 2), round(100 * x / top, 2)) for mz, x in ions if x >= 0.03 * top)
