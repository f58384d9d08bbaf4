"""A folder in which result files turn up: which are whole, and where the bad ones go."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Protocol, runtime_checkable

from platewise_agent.core.errors import InputError
from platewise_agent.intake.samples import find_name
from platewise_agent.intake.sequences import PATIENCE, gathered, samples_in
from platewise_agent.tables import SUFFIXES, Table, read_bytes, read_table, write_atomically
from platewise_agent.tables.reports import files_in, raw_suffixes
from platewise_agent.tables.sheet import MAX_BYTES

ASIDE = "set-aside"
REASON = ".reason.txt"
LONGEST_WAIT = 2.0  # seconds; a file that needs longer to settle is left for the next look

_TABLES = (*SUFFIXES, ".xls", ".ods")  # the last two only to say that they cannot be read
_NUMBER = re.compile(r"plate[-_ ]?(\d{1,9})(?!\d)", re.I)

Stamp = tuple[int, int]


@dataclass(frozen=True)
class Arrival:
    """A file that has stopped changing, as a `table`, or else with the `fault` in it.

    `number` is the plate that its name starts with, and `ids` are the plate ids in or on it.
    It is `stale` once its writer has evidently gone, and `cut` if its last line has no end.
    A `sequence` is a folder of reports, or one sample's report with the `others` of its plate.
    `data` holds a file of lines, which its writer may yet add to.
    """

    file: Path
    stamp: Stamp
    table: Table | None
    fault: str
    number: int | None
    ids: frozenset[str]
    stale: bool
    cut: bool
    sequence: bool = False
    others: tuple["Arrival", ...] = ()
    data: bytes = field(default=b"", repr=False)


class Inbox:
    """Files are read after `settle` quiet seconds, and doubtful ones after `patience` seconds.

    In a `shared` folder only the files with one of the campaign's plate ids are its own.
    `pending` says, after a look, what is still awaited of each file that was passed over.
    """

    def __init__(self, folder: Path, settle: float, patience: float, shared: bool) -> None:
        self.folder = folder
        self.shared = shared
        self.patience = max(patience, settle)
        self.pending: dict[Path, str] = {}
        self._settle = settle
        self._listed = False
        self._seen: dict[Path, tuple[Stamp, float]] = {}
        self._done: dict[Path, Stamp] = {}

    def look(self) -> Iterator[Arrival]:
        """The whole files that are not yet `done`, by name."""
        quiet = self._quiet_times()
        young = [self._settle - seconds for _, seconds in quiet.values() if seconds < self._settle]
        if young and min(young) <= LONGEST_WAIT:
            time.sleep(min(max(young), LONGEST_WAIT))
            quiet = self._quiet_times()
        return gathered(self._arrivals(quiet))

    def _arrivals(self, quiet: dict[Path, tuple[Stamp, float]]) -> Iterator[Arrival]:
        for file, (stamp, seconds) in quiet.items():
            try:
                read = self._read_folder if file.is_dir() else self._read
                if arrival := read(file, stamp, seconds):
                    if file.is_dir() or samples_in(arrival) == 1:
                        stale = seconds >= PATIENCE * self.patience
                        arrival = replace(arrival, stale=stale, sequence=True)
                    yield arrival
            except FileNotFoundError:
                continue
            except OSError as error:
                self.pending[file] = f"cannot be read ({error.strerror}); close it elsewhere"

    def holds(self, table: Table) -> bool:
        return Path(table.source).parent == self.folder

    def done(self, arrival: Arrival) -> None:
        """Pass over a file from now on, unless it changes."""
        for part in (arrival, *arrival.others):
            self._done[part.file] = part.stamp
            self.pending.pop(part.file, None)

    def set_aside(self, arrival: Arrival, reason: str) -> bool:
        """Move a file out of the way, beside a note of why. Says whether that could be done."""
        file = arrival.file
        target = self.folder / ASIDE / file.name
        if target.exists():
            target = target.with_stem(f"{file.stem} {datetime.now():%Y-%m-%d %H%M%S.%f}")
        try:
            if _stamp(file) != arrival.stamp:  # mended meanwhile
                return False
            write_atomically(target.with_name(target.name + REASON), f"{reason}\n".encode())
            file.rename(target)
        except OSError as error:
            self.pending[file] = f"is faulty, and cannot be moved ({error.strerror}): {reason}"
            return False
        self.pending.pop(file, None)
        del self._seen[file]
        for other in arrival.others:  # one note stands for all
            with suppress(OSError):
                other.file.rename(target.with_name(other.file.name))
        return True

    def aside(self) -> dict[Path, str]:
        """The files that are set aside, each with the reason, until a person removes them."""
        found = {}
        for note in sorted((self.folder / ASIDE).glob(f"*{REASON}")):
            if (file := note.with_name(note.name.removesuffix(REASON))).exists():
                with suppress(OSError):
                    found[file] = note.read_text("utf-8", errors="replace").strip()
        return found

    def dismiss(self, name: str) -> None:
        """Stop listing a file that is set aside. The file stays."""
        (self.folder / ASIDE / f"{name}{REASON}").unlink(missing_ok=True)

    def _quiet_times(self) -> dict[Path, tuple[Stamp, float]]:
        """For how many seconds each new file has been unchanged."""
        stamps = {}
        try:
            files = sorted(self.folder.iterdir())
        except OSError as error:  # a share that is offline holds up nothing else
            expected = self._listed or self.folder.exists()
            self.pending = {self.folder: f"cannot be listed ({error.strerror})"} if expected else {}
            return {}
        self._listed = True
        for file in files:
            with suppress(OSError):
                if _is_watched(file) and (stamp := _stamp(file)) != self._done.get(file):
                    stamps[file] = stamp
        self.pending = {file: why for file, why in self.pending.items() if file in stamps}
        clock, now = self._clock() if stamps else 0.0, time.monotonic()
        for file, stamp in stamps.items():
            if file not in self._seen:
                self._seen[file] = stamp, now - max(0.0, clock - stamp[1] / 1e9)
            elif self._seen[file][0] != stamp:  # Windows may not date a file that is still open
                self._seen[file] = stamp, now
        return {file: (stamp, now - self._seen[file][1]) for file, stamp in stamps.items()}

    def _clock(self) -> float:
        """The time by the clock that dates these files, which on a share is not this computer's."""
        probe = self.folder / ".platewise-clock"
        try:
            probe.touch()
            return probe.stat().st_mtime
        except OSError:
            return time.time()

    def _read_folder(self, folder: Path, stamp: Stamp, quiet: float) -> Arrival | None:
        table, fault = None, ""
        try:
            table = read_table(folder) if quiet >= self._settle else None
        except InputError as error:
            fault = str(error)
        if quiet < self._settle or _stamp(folder) != stamp:
            self.pending[folder] = "is still being written"
            return None
        number = int(named[1]) if (named := _NUMBER.match(folder.name)) else None
        return Arrival(folder, stamp, table, fault, number, _ids(folder, table), False, False)

    def _read(self, file: Path, stamp: Stamp, quiet: float) -> Arrival | None:
        locks = (f"~${file.name}", f".~lock.{file.name}#")
        if lock := next((name for name in locks if file.with_name(name).exists()), None):
            self.pending[file] = f"is open in a spreadsheet; close it, or delete {lock}"
            return None
        data = b""
        if quiet >= self._settle:
            with file.open("rb") as stream:
                data = stream.read(min(stamp[0], MAX_BYTES) + 1)
        if quiet < self._settle or _stamp(file) != stamp:
            self.pending[file] = "is still being written"
            return None
        table, fault = None, ""
        try:
            table = read_bytes(data, str(file))
        except InputError as error:
            fault = str(error)
        # Half of `75` would be read as 7.
        lines = table is not None and bool(table.sheet.separator)
        cut = lines and not data.rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
        stale = quiet >= self.patience
        if cut and not stale:
            wait = f"it is read once unchanged for {self.patience:g} s"
            self.pending[file] = f"ends in the middle of a line, so {wait}"
            return None
        number = int(named[1]) if (named := _NUMBER.match(file.name)) else None
        ids, growing = _ids(file, table), data if lines or (table and table.sheet.report) else b""
        return Arrival(file, stamp, table, fault, number, ids, stale, cut, data=growing)


def _is_watched(file: Path) -> bool:
    """Tables, and folders named after a plate. Raw data beside its reports is left alone."""
    if file.name.startswith((".", "~")):
        return False
    if not file.is_dir():
        raw = _NUMBER.match(file.name) and file.name.lower().endswith(raw_suffixes())
        return bool(raw or file.suffix.lower() in _TABLES) and file.is_file()
    if file.name.lower().endswith(raw_suffixes()):
        return bool(find_name(file.name)) and any(file.glob("[Rr][Ee][Pp]*.[Tt][Xx][Tt]"))
    return bool(_NUMBER.match(file.name) or find_name(file.name))


def _stamp(file: Path) -> Stamp:
    stats = [*(files_in(file).values() if file.is_dir() else ())] or [file.stat()]
    return sum(stat.st_size for stat in stats), max(stat.st_mtime_ns for stat in stats)


def _ids(file: Path, table: Table | None) -> frozenset[str]:
    sheets = table.sheets if table else ()
    cells = (cell for sheet in sheets for row in sheet.cells for cell in row if len(cell) >= 11)
    return frozenset(found[0] for text in (file.name, *cells) if (found := find_name(text)))


@runtime_checkable
class Watched(Protocol):
    """A lab whose results turn up as files. The loop reads late ones, and sets bad ones aside."""

    inbox: Inbox
