"""Everything that `[memory]` lists, as sources."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from platewise_agent.core.errors import InputError, PlatewiseError
from platewise_agent.domain.history import Observation
from platewise_agent.loop.memory import campaigns
from platewise_agent.priors.memory.source import Source
from platewise_agent.priors.memory.tables import table_source
from platewise_agent.spec import Spec
from platewise_agent.spec.campaign import FILE_NAME
from platewise_agent.spec.memory import OldTable
from platewise_agent.store import Ledger

MAX_WELLS = 1_000_000


@dataclass(frozen=True)
class Asker:
    """The campaign that remembers. `key` is what its store knows it by, once it has one."""

    spec: Spec
    folder: Path
    key: str | None = None
    simulated: bool = False
    observations: Sequence[Observation] = ()


def read_sources(asker: Asker) -> list[Source]:
    """In the file's order. Every entry that cannot be read is refused at once."""
    memory, folder = asker.spec.memory, asker.folder
    assert memory is not None
    entries = {
        "campaigns": [_folders(entry, asker) for entry in memory.campaigns],
        "databases": [_stored(campaigns.in_database(x, folder), asker) for x in memory.databases],
        "tables": [_tables(table, asker) for table in memory.tables],
    }
    sources, faults, wells = [], [], 0
    for kind, listed in entries.items():
        for number, entry in enumerate(listed, start=1):
            try:
                for source in entry:
                    if (wells := wells + len(source.values)) > MAX_WELLS:
                        raise PlatewiseError(f"the limit is {MAX_WELLS:,} wells in all; list fewer")
                    sources.append(source)
            except PlatewiseError as error:
                faults.append(f"memory.{kind} (item {number}): {error}")
    if faults:
        raise InputError(str(folder / FILE_NAME), faults)
    return sources


def _folders(entry: str, asker: Asker) -> Iterator[Source]:
    for folder, title in _paths(asker.folder, entry, FILE_NAME).items():
        if folder == asker.folder.resolve():
            yield Source(title).unused(campaigns.OWN)
        else:
            key, ledger = campaigns.in_folder(folder, asker.spec)
            yield from _stored([(key, title, ledger)], asker, folder)


def _stored(
    stored: Iterable[tuple[str, str, Ledger]], asker: Asker, folder: Path | None = None
) -> Iterator[Source]:
    for key, name, ledger in stored:
        if key == asker.key:
            yield Source(name).unused(campaigns.OWN)
        else:
            yield campaigns.campaign_source(name, ledger, asker.spec, asker.simulated, folder)


def _tables(table: OldTable, asker: Asker) -> Iterator[Source]:
    lab = asker.spec.lab
    replayed = _paths(asker.folder, str((lab.model_extra or {}).get("table", "measured.csv")))
    for path, title in _paths(asker.folder, table.file).items():
        if lab.kind == "replay" and path in replayed:
            yield Source(title).unused("it is the table that this campaign replays")
        else:
            yield table_source(path, title, table, asker.spec, asker.simulated)


def _paths(folder: Path, entry: str, holding: str = "") -> dict[Path, str]:
    """The path, or those that fit a pattern with `*`: folders `holding` a file, or else files.

    Each comes with what to call it.
    """
    written = Path(entry.replace("\\", "/")).expanduser()
    paths = [(folder / written).resolve()]
    if "*" in entry:
        names = glob(str(written).replace("[", "[[]"), root_dir=folder)  # noqa: PTH207
        paths = sorted((folder / name).resolve() for name in names)
        # Excel keeps a lock file beside a workbook that is open.
        paths = [p for p in paths if (p / holding).is_file() and not p.name.startswith("~$")]
        if not paths:
            raise PlatewiseError(f"nothing fits {entry!r}; paths start from the campaign's folder")
    apart = len({path.name for path in paths}) == len(paths)
    return {path: path.name if apart else f"{path.parent.name}/{path.name}" for path in paths}
