"""Instruments' reports, alone or in a folder or zip, as a sheet with a row for each injection."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from platewise_agent.core import plugins
from platewise_agent.tables.injections import (
    MAX_INJECTIONS,
    MAX_PEAKS,
    Injection,
    Instrument,
    InstrumentReport,
)
from platewise_agent.tables.sheet import MAX_UNPACKED_BYTES, Sheet, Unreadable
from platewise_agent.tables.text import decode

HEADER = ("sample name", "position", "data file")
MAX_FILES = 200_000

_TEXT = (".txt", ".rpt", ".csv")
_OPEN_RAW = (".cdf", ".mzml", ".mzxml", ".wiff")
_REPORT_NAME = re.compile(r"report\d*\.txt|.*\.rpt", re.I)
_VARYING = re.compile(r"[A-Za-z]?\d+")
_START = 20_000
_TOO_LARGE = (
    f"holds over {MAX_UNPACKED_BYTES >> 20} MB of reports, or {MAX_FILES:,} files; split it"
)


def _instruments() -> list[Instrument]:
    return [plugins.load("instrument", name) for name in plugins.names("instrument")]


def raw_suffixes() -> tuple[str, ...]:
    return (*_OPEN_RAW, *(suffix for found in _instruments() for suffix in found.RAW))


def refuse_raw(name: str) -> None:
    """Say what to export, if a file or folder is named as raw data is."""
    if (name := name.lower()).endswith(raw_suffixes()):
        exports = [found.EXPORT for found in _instruments() if name.endswith(found.RAW)]
        what = " or ".join(exports) or "a table with the columns well, RT and area"
        raise Unreadable(
            f"is raw instrument data, which platewise does not integrate; export {what}"
        )


def read_report(text: str) -> Sheet | None:
    """None if the text is in no instrument's format."""
    return sheet_of({"": report}) if (report := _report(text)) else None


def is_archive(data: bytes, name: str) -> bool:
    """Whether it is a zip file that is no workbook."""
    office = b"[Content_Types].xml" in data or b"mimetype" in data[:100]
    named = name.lower().endswith((".xlsx", ".xlsm"))
    return data.startswith(b"PK") and data[2:4] in (b"\3\4", b"\5\6") and not (office or named)


def read_archive(data: bytes) -> Sheet:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        return _of_files(list(sizes), ((name, archive.read(name)) for name in _texts(sizes)))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise Unreadable(
            "is a zip file or workbook that is damaged, half saved or has a password; save it again"
        ) from None


def files_in(folder: Path) -> dict[str, os.stat_result]:
    """Every file below a folder, by its path from there, to one past the limit."""
    paths = (Path(root, name) for root, _, names in os.walk(folder) for name in names)
    return {
        path.relative_to(folder).as_posix(): path.stat()
        for path in islice(paths, MAX_FILES + 1)
        if path.is_file()
    }


def read_folder(folder: Path) -> tuple[Sheet, str]:
    """The reports anywhere below a folder, and the hash of their bytes."""
    sizes = {name: stat.st_size for name, stat in files_in(folder).items()}
    files = [(name, (folder / name).read_bytes()) for name in _texts(sizes)]
    digest = hashlib.sha256(b"".join(hashlib.sha256(data).digest() for _, data in files))
    return _of_files([*sizes, folder.name], files), digest.hexdigest()


def _texts(sizes: dict[str, int]) -> list[str]:
    """The files that may be reports, with `A2` before `A10`."""
    names = [
        name
        for name in sizes
        if name.lower().endswith(_TEXT) and not re.search(r"(^|/)(\.[^./]|~|__MACOSX)", name)
    ]
    if len(sizes) > MAX_FILES or sum(sizes[name] for name in names) > MAX_UNPACKED_BYTES:
        raise Unreadable(_TOO_LARGE)
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(12), name))


def _of_files(names: Sequence[str], files: Iterable[tuple[str, bytes]]) -> Sheet:
    """Other files are passed over, unless they are named as the reports are."""
    reports: dict[str, InstrumentReport] = {}
    others = []
    for name, data in files:
        try:
            text = decode(data)
        except Unreadable:
            text = ""
        try:
            if report := _report(text):
                reports[name] = report
            else:
                others.append(name)
        except Unreadable as error:
            raise Unreadable(f"{name}: {error}") from None
    usual = {_VARYING.sub("#", name) for name in reports}
    for name in others:
        if _VARYING.sub("#", name) in usual or _REPORT_NAME.fullmatch(PurePosixPath(name).name):
            raise Unreadable(f"{name}: is empty, garbled or no report; export it again, or move it")
    if not reports:
        for part in dict.fromkeys(part for name in names for part in name.split("/")):
            refuse_raw(part)
        formats = ", ".join(found.FORMAT for found in _instruments())
        raise Unreadable(f"holds no instrument's report ({formats}); give a table by itself")
    return sheet_of(reports)


def _within(name: str, report: InstrumentReport) -> Iterator[Injection]:
    for injection in report.injections:
        place = f"{name}, {injection.place}" if name else injection.place
        yield replace(injection, place=place, data_file=f"{injection.data_file} {name}".strip())


def _report(text: str) -> InstrumentReport | None:
    start = _unix(text[:_START])
    for instrument in _instruments():
        if instrument.recognises(start):
            try:
                injections = tuple(islice(instrument.read(_unix(text)), MAX_INJECTIONS + 1))
                if not injections:
                    raise Unreadable("has no injection")
            except Unreadable as error:
                remedy = f"again export {instrument.EXPORT}"
                raise Unreadable(f"{instrument.FORMAT}: {error}; {remedy}") from None
            return InstrumentReport(instrument.FORMAT, injections)
    return None


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def sheet_of(reports: Mapping[str, InstrumentReport]) -> Sheet:
    """The injections of all, whose places then start with the name of their file, if any."""
    if len(formats := sorted({report.format for report in reports.values()})) > 1:
        raise Unreadable(f"mixes the formats {' and '.join(formats)}; keep one")
    injections = [one for name, report in reports.items() for one in _within(name, report)]
    if len(injections) > MAX_INJECTIONS:
        raise Unreadable(f"has over {MAX_INJECTIONS:,} injections; split it")
    for injection in injections:
        if any(len(peaks) > MAX_PEAKS for peaks in injection.signals.values()):
            remedy = "integrate it with a higher threshold"
            raise Unreadable(f"{injection.place}: has over {MAX_PEAKS} peaks; {remedy}")
    if all(injection.acquired for injection in injections):
        injections.sort(key=lambda injection: injection.acquired or 0)
    rows = ((found.sample, found.position, found.data_file) for found in injections)
    return Sheet((HEADER, *rows), report=InstrumentReport(formats[0], tuple(injections)))
