"""Agilent ChemStation's text report: a table for each signal, in columns that a ruler marks."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field

from platewise_adapters.instruments.fields import amount, garbled, moment, time_and_area
from platewise_agent.tables.injections import Injection, Peak
from platewise_agent.tables.sheet import Unreadable

FORMAT = "Agilent ChemStation report"
RAW = (".d", ".ch", ".uv", ".ms", ".dx", ".sirslt", ".rslt")
EXPORT = "ChemStation's Area Percent report as a text file (Report.TXT)"

_LONGEST = 400
_KEYS = re.compile(
    r"(Sample Name|Location|Injection Date|Inj) *:\s*(.*?)(?=\s+(?:Location|Inj|Seq\. Line) *:|$)"
)
_DATA_FILE = re.compile(r"Data File ?:? +(.*)")
_TITLE = re.compile(r"(Area|Height|Norm|Normalized|[EI]STD|(Ex|In)ternal)[\w %]* Report\b")
_SIGNAL = re.compile(r"Signal (\d+) ?: *(.*?),?")
_RULER = re.compile(r"(-+\|)+-*")
_ROW = re.compile(r"[0-9]+([.,][0-9]+)?\s+([0-9]+[.,][0-9]|[A-Z]{2}\b|-\s|[0-9]\s)")
_DECIMAL = re.compile(r"\s[0-9]+[.,][0-9]{3}")
_END = "*** End of Report ***"
_BASE_WIDTH = 1.7  # of a Gaussian peak, over its width at half height


@dataclass
class _Run:
    """One injection while it is read. `tables` holds peaks by the report's title and signal."""

    line: int
    about: dict[str, str] = field(default_factory=dict)
    tables: dict[str, dict[str, list[Peak]]] = field(default_factory=dict)
    title: str = ""
    signal: str = ""
    ruler: list[int] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[Peak] = field(default_factory=list)
    totalled: bool = False
    ended: bool = False


def recognises(start: str) -> bool:
    named = re.search(r"^ *(Data File |Sample Name *:)", start, re.M)
    return bool(named and re.search(r"^ *={30}|^ *(Peak +)?RetTime ", start, re.M))


def read(text: str) -> Iterator[Injection]:
    lines = [line[:_LONGEST].rstrip().replace("\f", "") for line in text.split("\n")]
    run = _Run(1)
    for number, line in enumerate(lines, start=1):
        if not (bare := line.strip()):
            continue
        keys = dict(_KEYS.findall(line))
        if named := _DATA_FILE.match(bare):
            keys = {"Data File": named[1]}
        names = {key: keys[key] for key in ("Data File", "Sample Name") if key in keys}
        # Each page repeats the names of its file and sample.
        other = any(run.about.get(key, name) != name for key, name in names.items())
        if run.tables and (other or (names and run.ended and _starts(lines[number : number + 6]))):
            yield _injection(run, number)
            run = _Run(number)
        run.about = keys | run.about
        if _END in bare:
            run.ended, run.ruler = True, []
        elif _TITLE.fullmatch(bare):
            run.title, run.ruler = bare, []
            run.tables.setdefault(bare, {})
        elif bare.startswith("====="):
            run.ruler = []
        elif signal := _SIGNAL.fullmatch(bare):
            run.signal, run.ruler = signal[2], []
        elif _RULER.fullmatch(bare):
            _open_table(run, lines[max(0, number - 3) : number], number)
        elif run.ruler and bare.startswith("Totals"):
            _check_total(run, line, number)
        elif run.ruler and _ROW.match(bare):
            if number == len(lines):
                raise garbled(number, "has no end")
            _add_peak(run, line, number)
        elif len(_DECIMAL.findall(line)) > 1 and (
            run.ruler or (_ROW.match(bare) and not run.header)
        ):
            raise garbled(number, "is neither a peak nor a heading")
    yield _injection(run, len(lines))


def _starts(following: list[str]) -> bool:
    """Whether a report follows a page's header, and not only the last page's footer."""
    return any(line.lstrip().startswith("=====") for line in following)


def _cells(run: _Run, line: str) -> list[str]:
    """Each word goes to the column under its middle, so that a number is never cut."""
    cells = [""] * (len(run.ruler) + 1)
    for word in re.finditer(r"\S+", line):
        column = bisect(run.ruler, (word.start() + word.end() - 1) / 2)
        cells[column] = f"{cells[column]} {word[0]}".lstrip()
    return cells


def _open_table(run: _Run, lines: list[str], number: int) -> None:
    run.ruler = [at for at, mark in enumerate(lines[-1]) if mark == "|"]
    names, units = (_cells(run, line) for line in ["", "", *lines][-3:-1])
    run.header = [name + "%" * (unit == "%") for name, unit in zip(names, units, strict=True)]
    if not {"RetTime", "Area"} <= set(run.header):
        if "[min]" in units and "Peak" in names[0] and "Height" not in run.title:
            raise garbled(number, "this table has no column RetTime or Area")
        run.ruler = []  # of standards' amounts, or of summed peaks
        return
    run.totalled = False
    run.rows = run.tables.setdefault(run.title, {}).setdefault(run.signal, [])


def _add_peak(run: _Run, line: str, number: int) -> None:
    row = dict(zip(run.header, _cells(run, line), strict=False))
    if row.get("Sig", "1") != "1":
        raise Unreadable(f"line {number}: mixes signals in one table, and must be sorted by signal")
    if row.get("Peak", "") not in ("", str(len(run.rows) + 1)):
        raise garbled(number, f"peak {len(run.rows) + 1} is missing")
    if not row["Area"]:
        raise garbled(number, "has no area")
    time, area = time_and_area(row["RetTime"], row["Area"], number)
    half = amount(row.get("Width", "").strip("-") or "0", number, "width", row["RetTime"])
    run.rows.append(Peak(time, area, row.get("Name", ""), _BASE_WIDTH * half or None))


def _check_total(run: _Run, line: str, number: int) -> None:
    total = _cells(run, line)[run.header.index("Area")]
    run.ruler, run.totalled = [], True
    if "Area Percent" in run.title and total[:1].isdigit():
        stated = amount(total, number, "total", total)
        if abs(stated - sum(peak.area for peak in run.rows)) > 0.01 * stated:
            raise garbled(number, "the areas above do not add up to this total")


def _injection(run: _Run, last: int) -> Injection:
    whole = run.ended or run.totalled or (run.rows and "Data File" not in run.about)
    if not run.tables or not whole:
        raise garbled(last, f"the report that starts in line {run.line} does not end")
    # A calibrated report may leave out the peaks that it has no name for.
    title = max(run.tables, key=lambda title: "Area Percent" in title)
    data_file = run.about.get("Data File", "").rpartition("\\")[2]
    return Injection(
        f"line {run.line}",
        run.tables[title],
        sample=run.about.get("Sample Name", ""),
        position=re.sub(r"^Vial +| *\(.*", "", run.about.get("Location", "")),
        data_file=data_file,
        number=run.about.get("Inj", ""),
        acquired=moment(run.about.get("Injection Date", "")),
        targeted="Area Percent" not in title,
    )
