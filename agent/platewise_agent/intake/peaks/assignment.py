"""Which peak is which compound: by its name in the report, its mass, and its retention time."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from platewise_agent.domain.peaks import MATERIAL, Kind
from platewise_agent.intake.peaks.compounds import Compound, names_something
from platewise_agent.intake.peaks.consensus import (
    Consensus,
    Sighting,
    Track,
    agree,
    shifted,
    tracks,
)
from platewise_agent.intake.peaks.drift import Drift
from platewise_agent.intake.peaks.masses import MassMatch, match, strongest_ion
from platewise_agent.intake.peaks.workup import Workup
from platewise_agent.spec.peaks import PRODUCT
from platewise_agent.tables import heading_key
from platewise_agent.tables.injections import Peak

_CLEAR = 0.1
_GIVE_ITS_TIME = "give its time under [results.compounds]"
_BY_NAME, _AT_ITS_TIME, _ELSEWHERE = 3, 2, 1


@dataclass(eq=False)
class CompoundSearch:
    """One compound, in the wells that may hold it. Peaks are keyed by workup and index.

    `named` peaks bear its label. `matches` have its mass, and `minor` ones another's far more.
    """

    compound: Compound
    workups: list[Workup] = field(default_factory=list)
    named: set[tuple[Workup, int]] = field(default_factory=set)
    matches: dict[tuple[Workup, int], MassMatch] = field(default_factory=dict)
    minor: dict[tuple[Workup, int], MassMatch] = field(default_factory=dict)
    consensus: Consensus | None = None

    @cached_property
    def usual_score(self) -> float:
        """How strongly its own peaks show its mass. 0 if they do not."""
        seen = self.consensus.track.sightings if self.consensus and self.consensus.track else ()
        scores = [self.matches.get((one.workup, one.peak), MassMatch()).score for one in seen]
        return median(scores) if scores else 0.0

    def would_show_in(self, peak: Peak) -> bool:
        """Whether the peak, if it were the compound, would show its mass above the noise."""
        if not (self.usual_score and peak.spectra):
            return False
        return bool(strongest_ion(peak)) or peak.area >= self._usual_area / 3

    @cached_property
    def _usual_area(self) -> float:
        return median(one.peaks[index].area for one, index in self.matches) if self.matches else 0

    def has_its_mass(self, one: Workup, index: int) -> bool:
        """Whether a peak shows it too clearly for chance, and about as its own peaks do."""
        return self.matches.get((one, index), MassMatch()).score >= max(
            self.usual_score / 2, _CLEAR
        )

    @property
    def keeps_its_time(self) -> bool:
        """False where one name stands for other products in other wells."""
        there = (
            len(self.consensus.track.sightings) if self.consensus and self.consensus.track else 0
        )
        return there >= max(3, 0.7 * len(self.named))


def assign(workups: Sequence[Workup], drift: Drift) -> dict[Compound, CompoundSearch]:
    """Set each workup's `owners`, with the doubts that choosing them leaves."""
    searches = _gather(workups)
    found = {search: _tracks(search, drift.window) for search in searches.values()}
    expected = {s: time for s in found if (time := s.compound.time or s.compound.earlier)}
    moved = shifted([(time, found[search]) for search, time in expected.items()], drift)
    today = dict(zip(expected, moved, strict=True))
    for search, candidates in found.items():
        insist = search.compound.time is not None and not search.named
        search.consensus = agree(candidates, today.get(search, []), insist, drift.window)
    _drop_spare_products(searches)
    for one in workups:
        ours = [searches[compound] for compound in one.compounds]
        claims = [(*claim, search) for search in ours for claim in _claims(one, search)]
        for _, index, basis, doubt, search in sorted(claims, key=lambda c: c[0], reverse=True):
            if index not in one.owners and search.compound not in one.owners.values():
                one.owners[index], one.basis[index] = search.compound, basis
                if doubt and one.share(index) >= MATERIAL:
                    one.doubt(search.compound.name, f"{one.describe(index)} {doubt}")
        for search in ours:
            _note_unowned(one, search)
            _note_rival(one, search)
    return searches


def _gather(workups: Sequence[Workup]) -> dict[Compound, CompoundSearch]:
    searches: dict[Compound, CompoundSearch] = {}
    for one in workups:
        ours = [
            searches.setdefault(compound, CompoundSearch(compound)) for compound in one.compounds
        ]
        for search in ours:
            search.workups.append(one)
        for index, peak in enumerate(one.peaks):
            key = heading_key(peak.label)
            if owner := next((s for s in ours if key in s.compound.labels), None):
                owner.named.add((one, index))
            matches = {search: match(peak, search.compound) for search in ours}
            best = max(found.score for found in matches.values())
            for search, found in matches.items():
                if found.score:
                    leads = found.score >= best / 2 and owner in (None, search)
                    (search.matches if leads else search.minor)[one, index] = found
    return searches


def _tracks(search: CompoundSearch, window: float) -> list[Track]:
    """The times at which it may elute, on the best evidence that there is."""

    def sightings(scores: dict[tuple[Workup, int], float]) -> list[Sighting]:
        return [Sighting(one, i, t, x) for (one, i), x in scores.items() if (t := one.aligned[i])]

    def has_its_mass(track: Track) -> bool:
        """Among many spectra, a few have any mass by chance."""
        there = bisect(weighed, track.time + window / 2) - bisect(weighed, track.time - window / 2)
        strong = median(one.score for one in track.sightings) >= 0.25
        return strong or len(track.sightings) >= there / 2

    peaks = [(one, index) for one in search.workups for index in range(len(one.peaks))]
    weighed = sorted(t for one, i in peaks if one.peaks[i].spectra and (t := one.aligned[i]))
    if search.named:
        return tracks(sightings({key: 1.0 for key in peaks if key in search.named}), window)
    by_mass = tracks(sightings({key: x.score for key, x in search.matches.items()}), window)
    if (by_mass := list(filter(has_its_mass, by_mass))) or not search.compound.time:
        return by_mass
    return tracks(sightings({key: 1.0 for key in peaks if not _is_named(*key)}), window)


def _is_named(one: Workup, index: int) -> bool:
    """Whether it bears the label of a compound that is looked for."""
    key = heading_key(one.peaks[index].label)
    return any(key in compound.labels for compound in one.compounds)


def _drop_spare_products(searches: dict[Compound, CompoundSearch]) -> None:
    """Where the product is found under another name, its isomers are not `product` too."""
    renamed: dict[str | None, bool] = defaultdict(bool)
    for compound, search in searches.items():
        if compound.kind is Kind.PRODUCT and compound.name != PRODUCT:
            renamed[compound.structure] |= bool(search.consensus and search.consensus.track)
    for compound, search in searches.items():
        if compound.name == PRODUCT and renamed[compound.structure]:
            search.consensus, search.matches, search.minor = None, {}, {}


def _claims(
    one: Workup, search: CompoundSearch
) -> Iterator[tuple[tuple[int, float], int, str, str]]:
    """Each peak that could be the compound: the claim's rank, its index, the basis, any doubt."""
    name, found = search.compound.name, search.consensus
    for index, (peak, time) in enumerate(zip(one.peaks, one.aligned, strict=True)):
        mass = search.matches.get((one, index), MassMatch())
        gap = abs(time - found.time) / found.window if found and time else None
        if not (mass.score or (gap is not None and gap <= 1) or (one, index) in search.named):
            continue
        merit = mass.score + one.share(index) / 2 - min(gap or 0, 10)
        late = f"is {abs(time - found.time):.2f} min from its usual time" if found and time else ""
        if (one, index) in search.named:
            astray = gap and gap > 2 and search.keeps_its_time
            yield (_BY_NAME, merit), index, "name", f"is called {name}, but {late}" * bool(astray)
        elif _is_named(one, index) or (search.named and names_something(peak.label)):
            continue
        elif found and gap is not None and gap <= 1 and not _on_other_track(one, index, found):
            if mass.score or not search.would_show_in(peak):
                basis = f"{mass.ion} and time" if mass.score else "time"
                yield (_AT_ITS_TIME, merit), index, basis, ""
        elif mass.score and time is None:
            yield (_ELSEWHERE, merit), index, mass.ion, ""
        elif (
            found
            and found.track
            and search.has_its_mass(one, index)
            and not _is_isomer(one, index, found)
        ):
            doubt = f"has the mass of {name}, but {late}, and may be an isomer"
            yield (_ELSEWHERE, merit), index, mass.ion, doubt


def _on_other_track(one: Workup, index: int, found: Consensus) -> Track | None:
    """The track of another compound, if the peak is nearer to that than to this one's time."""
    time = one.aligned[index] or 0
    for track in found.others:
        if abs(time - track.time) < min(found.window, abs(time - found.time)) and (
            not found.track or track.beside(found.track) >= min(2, len(found.track.sightings))
        ):
            return track
    return None


def _is_isomer(one: Workup, index: int, found: Consensus) -> bool:
    """Without a second peak to show that the injection is on time, it cannot be told."""
    return len(one.peaks) > 1 and _on_other_track(one, index, found) is not None


def _note_unowned(one: Workup, search: CompoundSearch) -> None:
    """Account for the peaks that speak for a compound and were not taken for it."""
    compound, found = search.compound, search.consensus
    name, own = compound.name, one.find(compound.name)
    for index in set(range(len(one.peaks))) - set(own):
        owner = one.owners.get(index)
        if not owner and search.has_its_mass(one, index):
            one.basis[index] = f"has the mass of {name}"
            if own or (found and _is_isomer(one, index, found)):
                one.isomers.add(index)
        both_products = owner and owner.kind is compound.kind is Kind.PRODUCT
        if not both_products and (doubt := _doubt_about(one, index, search, own)):
            for each in (name, *([owner.name] if owner else [])):
                one.doubt(each, doubt)


def _note_rival(one: Workup, search: CompoundSearch) -> None:
    """A well that lacks the rival may still have the wrong isomer, and would fix its time."""
    compound, rival = search.compound, search.consensus and search.consensus.rival
    by_mass_alone = not (search.named or compound.time or compound.earlier)
    if not (rival and by_mass_alone) or one.doubts.get(compound.name):
        return
    for index in (index for index, owner in one.owners.items() if owner == compound):
        text = f"may not be {compound.name}, which could also be at {rival.time:.2f} min"
        one.doubt(compound.name, f"{one.describe(index)} {text}; {_GIVE_ITS_TIME}")


def _doubt_about(one: Workup, index: int, search: CompoundSearch, own: list[int]) -> str:
    """Why a peak may be the compound after all, or hide it. Its `own` peak may be none."""
    name, found, time = search.compound.name, search.consensus, one.aligned[index]
    key, owner = (one, index), one.owners.get(index)
    rival = found and found.rival and key in found.rival.peaks
    untimed = time is None and search.has_its_mass(one, index)
    at_its_time = found and time and abs(time - found.time) <= found.window
    if key in search.named or (not owner and (rival or untimed)):
        first = f" as well as {one.describe(own[0])}" if own else ""
        text = f"could be {name}{first}; {_GIVE_ITS_TIME}"
    elif own or index in one.isomers:
        return ""
    elif owner:
        hidden = key in search.matches or key in search.minor or not search.usual_score
        text = f"may hold {name} as well as {owner.name}" * bool(at_its_time and hidden)
    elif at_its_time and search.usual_score:
        text = f"has the time of {name}, but another mass"
    else:
        text = f"has the mass of {name}, but not its time" * search.has_its_mass(one, index)
    return f"{one.describe(index)} {text}" if text and one.share(index) >= MATERIAL else ""
