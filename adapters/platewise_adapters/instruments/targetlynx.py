"""Waters TargetLynx and QuanLynx: a tab-separated table of samples for each compound."""

import re
from collections.abc import Iterator, Mapping

from platewise_adapters.instruments.fields import (
    cells_by_heading,
    check_last_line,
    garbled,
    moment,
    sample_kind,
    time_and_area,
)
from platewise_agent.tables.injections import Injection, Peak
from platewise_agent.tables.sheet import Unreadable

FORMAT = "Waters TargetLynx summary"
RAW = (".raw", ".qld")
EXPORT = "TargetLynx's summary by compound, with the columns Name, Vial, RT and Area"

_COMPOUND = re.compile(r"Compound \d+:\s*(.*)")

_Rows = dict[str, tuple[int, Mapping[str, str]]]
"""The line and cells of each sample, by its number in the sample list."""


def recognises(start: str) -> bool:
    return re.search(r"^Quantify (Compound|Sample) Summary Report", start, re.M) is not None


def read(text: str) -> Iterator[Injection]:
    compounds = _compounds(text)
    if not compounds:
        raise Unreadable("lists no compound")
    first = compounds[0][2]
    for line, name, rows in compounds:
        if not rows or rows.keys() != first.keys():
            raise garbled(line, f"{name[:40]} does not have the samples of the other compounds")
    for number in sorted(first, key=int):
        line, cells = first[number]
        peaks = []
        for _, name, rows in compounds:
            at, row = rows[number]
            if row["Name"] != cells["Name"]:
                raise garbled(at, f"sample {number} has another name than in line {line}")
            peaks.append(Peak(*time_and_area(row.get("RT", ""), row.get("Area", ""), at), name))
        yield Injection(
            f"line {line}",
            {"": peaks},
            sample=cells.get("ID") or cells["Name"],
            position=cells.get("Vial", ""),
            data_file=f"{cells['Name']} {cells.get('Sample Text', '')}".strip(),
            acquired=moment(f"{cells.get('Acq.Date', '')} {cells.get('Acq.Time', '')}"),
            kind=sample_kind(cells.get("Type", "")),
            targeted=True,
        )


def _compounds(text: str) -> list[tuple[int, str, _Rows]]:
    compounds: list[tuple[int, str, _Rows]] = []
    header: list[str] = []
    lines = text.split("\n")
    for line, content in enumerate(lines, start=1):
        cells = [cell.strip().strip('"') for cell in content.split("\t")]
        if not any(cells) or content.startswith(("Quantify ", "Printed ")):
            continue
        if line == len(lines):
            check_last_line(header or ["Name"], cells, line)
        if match := _COMPOUND.fullmatch(cells[0]):
            compounds.append((line, match[1], {}))
            header = []
        elif compounds and not header:
            if missing := [name for name in ("Name", "Area") if name not in cells]:
                raise Unreadable(f"line {line}: has no column {missing[0]}")
            header = cells
        elif compounds:
            row, rows = cells_by_heading(header, cells, line), compounds[-1][2]
            short = "Name" not in row or ("Area" not in row and row.get("RT"))
            if short or not re.fullmatch(r"[0-9]{1,6}", cells[0]) or cells[0] in rows:
                raise garbled(line, "is no row of a sample")
            rows[cells[0]] = line, row
        elif len(list(filter(None, cells))) > 2:
            raise Unreadable(f"line {line}: is a table under no heading such as 'Compound 1:'")
    return compounds
