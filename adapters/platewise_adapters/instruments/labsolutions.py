"""Shimadzu LabSolutions' ASCII export: sections in brackets, whose tables state their length."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from platewise_adapters.instruments.fields import (
    amount,
    cells_by_heading,
    check_last_line,
    garbled,
    moment,
    sample_kind,
    time_and_area,
)
from platewise_agent.tables.injections import Injection, Peak

FORMAT = "Shimadzu LabSolutions export"
RAW = (".lcd", ".gcd", ".qgd", ".lcb", ".daml")
EXPORT = "LabSolutions' ASCII file, with the sample information and the peak table"

_SECTION = re.compile(r"^\[([^\n\]]{1,200})\][\t,; ]*$", re.M)
_TABLE = re.compile(r"(Peak Table|Compound Results) ?\((.*)\)")
_SEPARATOR = re.compile(r"^(?:Application Name|Sample Name|# of \w+)([\t,;])", re.M)
_BASE_WIDTH = 1.6  # of a Gaussian peak, over its area divided by its height


class _Section(NamedTuple):
    name: str
    line: int
    body: str


def recognises(start: str) -> bool:
    names = set(_SECTION.findall(start))
    ours = "Header" in names and re.search(r"^Application Name.\w*solution", start, re.M | re.I)
    return bool(ours) or "Sample Information" in names or any(map(_TABLE.fullmatch, names))


def read(text: str) -> Iterator[Injection]:
    separator = found[1] if (found := _SEPARATOR.search(text)) else "\t"
    sections: dict[str, _Section] = {}
    for section in _sections(text):
        if sections and section.name in ("Header", *({"Sample Information"} & sections.keys())):
            yield _injection(sections, separator)
            sections = {}
        if section.name in sections and _TABLE.fullmatch(section.name):
            raise garbled(section.line, "a sample has this table twice")
        sections[section.name] = section
    if sections:
        yield _injection(sections, separator)


def _sections(text: str) -> Iterator[_Section]:
    line, at = 1, 0
    match = _SECTION.search(text)
    while match:
        line, at = line + text.count("\n", at, match.start()), match.start()
        following = _SECTION.search(text, match.end())
        yield _Section(match[1], line, text[match.end() : following.start() if following else None])
        match = following


def _rows(section: _Section | None, separator: str) -> list[tuple[int, list[str]]]:
    if section is None:
        return []
    try:
        rows = [next(csv.reader([row], delimiter=separator)) for row in section.body.split("\n")]
    except csv.Error:
        raise garbled(section.line, "this section has a cell over 128 kB") from None
    stripped = ([cell.strip() for cell in row] for row in rows)
    return [(line, row) for line, row in enumerate(stripped, start=section.line) if any(row)]


def _injection(sections: dict[str, _Section], separator: str) -> Injection:
    line = next(iter(sections.values())).line
    about = {
        row[0]: "".join(row[1:2])
        for name in ("Header", "Sample Information")
        for _, row in _rows(sections.get(name), separator)
    }
    tables: dict[str, dict[str, list[Peak]]] = {"Peak Table": {}, "Compound Results": {}}
    for name, section in sections.items():
        if match := _TABLE.fullmatch(name):
            tables[match[1]][match[2]] = _peaks(section, separator)
        elif re.search(r"^Peak#.R\.Time", section.body[:20_000], re.M):
            raise garbled(section.line, "this section holds a peak table that has lost its name")
    signals, compounds = tables.values()
    if not signals and not compounds:
        raise garbled(line, "this sample has no peak table")
    named = {peak[:2]: peak.label for peaks in compounds.values() for peak in peaks}
    for peaks in signals.values():
        peaks[:] = [peak._replace(label=peak.label or named.get(peak[:2], "")) for peak in peaks]
        peaks += [peak for found in compounds.values() for peak in found if not peak.area]
    data_file = about.get("Data File Name", "").rpartition("\\")[2]
    return Injection(
        f"line {line}",
        signals or compounds,
        sample=about.get("Sample Name") or about.get("Sample ID", ""),
        position=about.get("Vial#", ""),
        data_file=f"{data_file} {about.get('Sample ID', '')}".strip(),
        acquired=moment(about.get("Acquired", "")),
        kind=sample_kind(about.get("Sample Type", "")),
        targeted=not signals,
    )


def _peaks(section: _Section, separator: str) -> list[Peak]:
    rows = _rows(section, separator)
    if not rows or not rows[0][1][0].startswith("# of "):
        raise garbled(section.line, "this table does not say how many peaks it has")
    count = amount("".join(rows[0][1][1:2]), rows[0][0], "count")
    if len(rows[2:]) != count:
        raise garbled(section.line, f"this table has {len(rows[2:])} of its {count:g} rows")
    if rows[2:] and not section.body.endswith("\n"):
        check_last_line(rows[1][1], rows[-1][1], rows[-1][0])
    peaks = []
    for line, cells in rows[2:]:
        row = cells_by_heading(rows[1][1], cells, line)
        if not row.get("R.Time") or not row.get("Area"):
            raise garbled(line, "has no R.Time or no Area")
        time, area = time_and_area(row["R.Time"], row["Area"], line)
        height = amount(row.get("Height", "").lstrip("-") or "0", line, "height", row["R.Time"])
        # Area is in signal times seconds. A table without peaks' limits may be in other units.
        width = _BASE_WIDTH * area / height / 60 if height and "I.Time" in row else None
        peaks.append(Peak(time, area, row.get("Name", ""), width))
    return peaks
