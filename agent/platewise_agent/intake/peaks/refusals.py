"""What keeps a file's peaks from giving a target, where a plate of zeros would be a guess."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from platewise_agent.core.wording import first_few
from platewise_agent.domain.peaks import Kind
from platewise_agent.intake.peaks.compounds import names_something
from platewise_agent.intake.peaks.quantities import Measurer
from platewise_agent.intake.peaks.workup import Workup
from platewise_agent.spec import ResultsSpec
from platewise_agent.spec.peaks import PRODUCT
from platewise_agent.tables import Table, heading_key
from platewise_agent.tables.injections import Injection

_MASS_SPECTROMETER = re.compile(r"MS", re.I)


def choose_detector(
    table: Table, injections: Sequence[Injection], names: Sequence[str], options: ResultsSpec
) -> str:
    """The one asked for, or the first that names the compounds, or the first with peaks.

    A mass spectrometer's trace comes last, as its areas say least about amounts.
    """
    labels: dict[str, set[str]] = {}
    for injection in injections:
        for detector, peaks in injection.signals.items():
            labels.setdefault(detector, set()).update(heading_key(p.label) for p in peaks if p.area)
    keys = set(map(heading_key, [*names, *(c.label or "" for c in options.compounds.values())]))
    keys.discard("")
    fitting = list(labels)
    if options.detector and any(labels):
        # `Sig=210,4 Ref=360,100` is not the signal at 360 nm.
        asked = heading_key(options.detector)
        fitting = [name for name in labels if heading_key(name) == asked] or [
            name for name in labels if asked in heading_key(name.partition("Ref=")[0])
        ]
        if len(fitting) != 1:
            raise table.error(
                f"has {'several detectors' if fitting else 'no detector'} called "
                f"{options.detector!r}; choose from {first_few(list(map(repr, labels)), 12)}"
            )
    return min(
        fitting,
        key=lambda x: (not labels[x], -len(labels[x] & keys), bool(_MASS_SPECTROMETER.match(x))),
        default="",
    )


def why_not(measurer: Measurer, wells: Sequence[Workup]) -> str:
    """The reason, to follow the file's name, or the empty text."""
    peaks = measurer.peaks
    if peaks.quantity == "area %" and any(one.injection.targeted for one in wells):
        return (
            "lists only chosen compounds, and area % needs every peak; export the whole peak "
            "table, or measure against a standard"
        )
    for name in filter(None, (peaks.product, measurer.other)):
        if not _can_be_told(name, wells):
            labels = {peak.label for one in wells for peak in one.peaks} - {""}
            named = f" (it has {first_few(sorted(map(repr, labels)), 8)})" if labels else ""
            mass = "structure or " * any(peak.spectra for one in wells for peak in one.peaks)
            return (
                f"never names {name!r}{named}; correct the name in [results.peaks], or give the "
                f"compound's {mass}retention time, as in [results.compounds.{name}] time = 0.95"
            )
        if _may_not_ionize(name, wells):
            return (
                f"has the mass of {name} in no well, and it may not ionize; give its retention "
                f"time, as in [results.compounds.{name}] time = 0.95"
            )
    if peaks.standard and peaks.standard == measurer.other:
        sought = [peaks.standard]
    elif peaks.quantity in ("ee", "ratio"):
        sought = peaks.names
    else:
        sought = [peaks.product, PRODUCT, Kind.SUBSTRATE]
    if any(one.peaks for one in wells) and not any(w.find(x) for x in sought for w in wells):
        remedy = "check its structure and retention time"
        if Kind.SUBSTRATE in sought:
            remedy += ", or if none was formed, name the starting material in [reaction] too"
        return f"has a peak of {sought[0]} in no well; {remedy}"
    return ""


def _may_not_ionize(name: str, wells: Sequence[Workup]) -> bool:
    """Whether a starting material that only its mass would show has never been seen."""
    own = {c for one in wells for c in one.compounds if c.name == name}
    by_mass = all(
        c.kind is Kind.SUBSTRATE and c.has_mass and not (c.time or c.earlier) for c in own
    )
    weighed = any(peak.spectra for one in wells for peak in one.peaks)
    return by_mass and weighed and not any(one.find(name) for one in wells)


def _can_be_told(name: str, wells: Sequence[Workup]) -> bool:
    """Whether its absence from a well would show."""
    listed = [peak for one in wells for peak in one.injection.signals.get(one.detector, ())]
    labels = {heading_key(peak.label) for peak in listed}
    timed, weighed = any(p.time for p in listed), any(p.spectra for p in listed)
    return any(
        compound.labels & labels
        or (compound.time and timed)
        or (compound.has_mass and weighed)
        or (compound.earlier and any(map(names_something, labels)))
        for compounds in {one.compounds for one in wells}
        for compound in compounds
        if name in (compound.name, compound.kind is Kind.PRODUCT and PRODUCT)
    )


def label_faults(wells: Sequence[Workup], measurer: Measurer) -> Iterator[str]:
    """Without times, a name that is doubled or misspelt leaves no way to tell the peak."""
    counts = Counter(heading_key(peak.label) for one in wells for peak in one.peaks)
    for one in wells:
        untimed = [peak.label for peak in one.peaks if peak.time is None]
        keys, place = list(map(heading_key, untimed)), one.injection.place
        for name in filter(None, (measurer.peaks.product, measurer.other)):
            if keys.count(key := heading_key(name)) > 1:
                yield (
                    f"{place}: its sample has a second {name} peak; keep one, or number repeat "
                    "injections in a column 'injection'"
                )
            for label, other in zip(untimed, keys, strict=True):
                lone = counts[other] == 1 and key not in other and not one.find(name)
                if lone and get_close_matches(other, [key], cutoff=0.8):
                    yield (
                        f"{place}: {label!r} may be a misspelt {name!r}; correct it, or add a "
                        "row for that peak with area 0"
                    )
