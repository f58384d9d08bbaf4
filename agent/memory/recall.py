"""From `[memory]` to the sources that can be used, and an account of all that were found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path

import numpy as np

from agent import progress
from agent.errors import InputError, PlatewiseError
from agent.history import Observation, training_value
from agent.memory import campaigns
from agent.memory.copies import copied
from agent.memory.matching import APART, Names, matched
from agent.memory.sizing import pooled, trimmed
from agent.memory.source import Source
from agent.memory.tables import table_source
from agent.spec import Spec
from agent.spec.campaign import FILE_NAME

FEWEST_WELLS = 4
MAX_WELLS = 1_000_000
COMPARED_SOURCES = 50


@dataclass(frozen=True)
class Found:
    """What a source holds. It is used if it has `wells`; `notes` say what was left out, and why.

    `factors` gives its name for each factor of the campaign that it has, and `levels` how many of
    that factor's levels it has tried. `others` are the factors that only the source varied.
    """

    name: str
    wells: int
    measure: str
    factors: dict[str, str]
    levels: dict[str, int]
    others: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Asker:
    """The campaign that remembers. `key` is what its store knows it by, once it has one."""

    spec: Spec
    folder: Path
    key: str | None = None
    simulated: bool = False
    observations: Sequence[Observation] = ()


def recall(asker: Asker) -> tuple[list[Source], list[Found]]:
    """The sources to fit, in the campaign's terms, and what was found. Nothing is written."""
    with progress.task("Reading the memory"):
        return usable(list(_sources(asker)), asker)


def usable(sources: Sequence[Source], asker: Asker) -> tuple[list[Source], list[Found]]:
    """As `recall`, for sources that have been read."""
    spec, own, read = asker.spec, _own(asker), list[Source]()
    names = {name: Names(name, factor) for name, factor in spec.factors.items()}
    for source in sources:
        if len(source.values):
            source = _new_wells(matched(source, spec, names), own, read, asker.simulated)
            source = _if_telling(trimmed(source, spec), spec)
        read.append(source)
    fitted = pooled([source for source in read if len(source.values)], spec)
    found = []
    for source in read:
        if len(source.values) and (pool := fitted[source]) is None:
            source = source.unused("too many other sources are closer to this campaign")
        found.append(_account(source, spec))
        if len(source.values) and pool is not None and pool is not source:
            found[-1].notes.append(f"learnt from and trusted as part of {pool.name!r}")
    return [source for source in dict.fromkeys(fitted.values()) if source is not None], found


def _sources(asker: Asker) -> Iterator[Source]:
    spec, folder, memory = asker.spec, asker.folder, asker.spec.memory
    assert memory is not None
    faults, seen, wells = list[str](), set[str](), 0

    def campaign(entry: str, in_database: bool) -> Iterator[Source]:
        places = [] if in_database else _paths(folder, entry, FILE_NAME)
        for place in places:
            if place.resolve() == folder.resolve():
                yield Source(place.resolve().name).unused(campaigns.OWN)
        others = (campaigns.in_folder(p) for p in places if p.resolve() != folder.resolve())
        for stored in [campaigns.in_database(entry, folder)] if in_database else others:
            for key, name, ledger in stored:
                if key == asker.key:
                    yield Source(name).unused(campaigns.OWN)
                elif not key or (identity := f"{key} {ledger.revision}") not in seen:
                    seen.update([identity] if key else [])
                    yield campaigns.campaign_source(name, ledger, spec, asker.simulated)

    def tables(number: int) -> Iterator[Source]:
        replayed = folder / str((spec.lab.model_extra or {}).get("table", "measured.csv"))
        for path in _paths(folder, memory.tables[number].file):
            if spec.lab.kind == "replay" and path.resolve() == replayed.resolve():
                yield Source(path.name).unused("it is the table that this campaign replays")
            else:
                yield table_source(path, memory.tables[number], spec, asker.simulated)

    entries = {
        "campaigns": [campaign(entry, False) for entry in memory.campaigns],
        "databases": [campaign(entry, True) for entry in memory.databases],
        "tables": [tables(number) for number in range(len(memory.tables))],
    }
    for kind, listed in entries.items():
        for number, entry in enumerate(listed, start=1):
            try:
                for source in entry:
                    if (wells := wells + len(source.values)) > MAX_WELLS:
                        raise PlatewiseError(f"the limit is {MAX_WELLS:,} wells in all; list fewer")
                    yield source
            except PlatewiseError as error:
                faults.append(f"memory.{kind} (item {number}): {error}")
    if faults:
        raise InputError(str(folder / FILE_NAME), faults)


def _paths(folder: Path, entry: str, holding: str = "") -> list[Path]:
    """The path, or those that fit a pattern with `*`: folders `holding` a file, or else files."""
    written = entry.replace("\\", "/")
    if "*" not in written:
        return [folder / Path(written).expanduser()]
    pattern = str(Path(written).expanduser()).replace("[", "[[]")
    paths = sorted(folder / name for name in glob(pattern, root_dir=folder))  # noqa: PTH207
    # Excel keeps a lock file beside a workbook that is open.
    if paths := [p for p in paths if (p / holding).is_file() and not p.name.startswith("~$")]:
        return paths
    raise PlatewiseError(f"nothing fits {entry!r}; paths start from the campaign's folder")


def _own(asker: Asker) -> Source:
    spec = asker.spec
    target = spec.targets[spec.leading]
    results = [seen for seen in asker.observations if seen.target == spec.leading]
    values = [training_value(seen.outcome, seen.value, target) for seen in results]
    return Source.of(
        spec.name, spec, spec.leading, [x.condition for x in results], np.array(values)
    )


def _new_wells(source: Source, own: Source, earlier: Sequence[Source], simulated: bool) -> Source:
    if (ours := copied(source, own)).any() and simulated:
        # The rest of such a table is what the simulation is supposed to find out.
        return source.unused("it holds the results that this campaign's simulated lab gives")
    source = source.only(~ours, "they are this campaign's own")
    for other in earlier[-COMPARED_SOURCES:]:
        if len(source.values):
            source = source.only(~copied(source, other), f"{other.name} has them too")
    return source


def _if_telling(source: Source, spec: Spec) -> Source:
    if len(source.values) < FEWEST_WELLS:
        return source.unused("too few wells are left" if source.notes else "it has too few wells")
    if not np.ptp(source.values):
        return source.unused("all its results are the same")
    shared = [name for name in source.factors if name in spec.factors]
    if not any(
        len(spec.factors[n].levels) > 1 and len({*source.factors[n].levels}) > 1 for n in shared
    ):
        return source.unused("it varied none of this campaign's factors; for a table, give columns")
    return source


def _account(source: Source, spec: Spec) -> Found:
    tried = {
        name: len({*varied.members} & {*spec.factors[name].levels})
        for name, varied in source.factors.items()
        if name in spec.factors
    }
    others = [name.removeprefix(APART) for name in source.factors if name not in spec.factors]
    wells, factors = len(source.values), dict(source.columns)
    return Found(source.name, wells, source.measure, factors, tried, others, [*source.notes])
