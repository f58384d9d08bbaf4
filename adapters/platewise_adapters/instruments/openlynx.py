"""Waters OpenLynx: nested blocks of tab-separated keys and values.

A `[SAMPLE]` has a `[FUNCTION]` for each detector. Those of the mass spectrometer have a
`[SPECTRUM]` for each peak, which its `Peak ID` ties to the `[PEAK]` of a `[CHROMATOGRAM]`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from platewise_adapters.instruments.fields import amount, garbled
from platewise_agent.core.formats import ROW_NAMES
from platewise_agent.tables.injections import Injection, Peak, Spectrum

FORMAT = "Waters OpenLynx report"
RAW = (".raw",)
EXPORT = "the OpenLynx report (.rpt)"

MAX_DEPTH = 12
MAX_BLOCKS = 20_000
_IONS_KEPT = 30
_TO_PEAK = ("FUNCTION", "CHROMATOGRAM", "PEAK")
_BRACE = re.compile(r"\n[ \t]*([{}])[ \t]*(?=\n|\Z)")
_NAME = re.compile(r"\[([^\[\]]+)\]")
_NUMBERED_ALONG_ROWS = re.compile(r"\d*TL,XY,SD,1: *(\d{1,3}),2: *([1-9]\d?),")


@dataclass(slots=True)
class _Block:
    """`spans` are the parts of the text that belong to it and not to its children."""

    name: str
    line: int
    text: str = field(repr=False)
    spans: list[tuple[int, int]] = field(default_factory=list)
    children: list["_Block"] = field(default_factory=list)

    def each(self, name: str) -> list["_Block"]:
        return [child for child in self.children if child.name == name]

    def body(self) -> str:
        return "".join(self.text[start:end] for start, end in self.spans)

    def fields(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for line in self.body().split("\n"):
            key, _, value = line.strip().partition("\t")
            if _NAME.fullmatch(key) or (key in found and key in ("Well", "AreaAbs")):
                raise garbled(self.line, f"this [{self.name}] runs into the next block")
            found[key] = value.strip()
        return found


def recognises(start: str) -> bool:
    return re.search(r"^\[SAMPLE\]\s*(\{|\Z)", start, re.M) is not None


def read(text: str) -> Iterator[Injection]:
    for block in _blocks(text):
        if block.name == "SAMPLE":
            yield _injection(block)
        elif block.each("FUNCTION") or block.name == "FUNCTION":
            raise garbled(block.line, f"[{block.name[:40]}] stands where a [SAMPLE] should")


def _blocks(text: str) -> Iterator[_Block]:
    """The outermost blocks. Only braces are visited, as most lines are traces."""
    opened: list[_Block] = []
    at, line, count = 0, 1, 0
    for brace in _BRACE.finditer(text):
        line += text.count("\n", at, brace.end())
        if brace[1] == "}":
            if not opened:
                raise garbled(line, "a } closes no block")
            opened[-1].spans.append((at, brace.start()))
            if not opened[:-1]:
                yield opened[0]
                count = 0
            opened.pop()
        else:
            title = max(at, text.rfind("\n", at, brace.start()))
            if not (name := _NAME.fullmatch(text[title : brace.start()].strip())):
                raise garbled(line, "a { follows no block's name")
            block = _Block(name[1], line - 1, text)
            if opened and block.name == "SAMPLE":
                raise garbled(opened[0].line, "this sample does not end before the next")
            if len(opened) >= MAX_DEPTH or (count := count + 1) > MAX_BLOCKS:
                raise garbled(line, f"a sample has over {MAX_BLOCKS:,} blocks, or {MAX_DEPTH} deep")
            if opened:
                opened[-1].spans.append((at, title))
                opened[-1].children.append(block)
            opened.append(block)
        at = brace.end()
    if opened:
        raise garbled(opened[-1].line, f"this [{opened[-1].name[:40]}] never ends")
    if text[at:].strip():
        raise garbled(line + 1, "text follows the last sample")


def _injection(sample: _Block) -> Injection:
    about = sample.fields()
    _check_names(sample)
    spectra: dict[str, list[Spectrum]] = defaultdict(list)
    for function in sample.each("FUNCTION"):
        mode = function.fields().get("IonMode", "")
        for block in function.each("SPECTRUM") if mode.endswith(("+", "-")) else ():
            keys = block.fields()
            if "Peak ID" in keys and (spectrum := _spectrum(block, keys, mode)):
                spectra[keys["Peak ID"]].append(spectrum)
    signals: dict[str, list[Peak]] = {}
    for function in sample.each("FUNCTION"):
        keys = function.fields()
        for block in function.each("CHROMATOGRAM"):
            name = block.fields().get("Description") or keys.get("Type", "")
            if (mode := keys.get("IonMode", "")) and not name.startswith("MS"):
                name = f"MS {mode} {name}"
            signals.setdefault(name, [_peak(peak, spectra) for peak in block.each("PEAK")])
    return Injection(
        f"line {sample.line}",
        signals,
        sample=about.get("SampleID") or about.get("FileName", ""),
        position=_position(about.get("Well", ""), about.get("Plate", "")),
        data_file=f"{about.get('FileName', '')} {about.get('SampleDescription', '')}".strip(),
    )


def _check_names(block: _Block, path: tuple[str, ...] = ()) -> None:
    """A peak in a block whose name is garbled would go missing, and be read as a zero."""
    is_peak = block.name == "PEAK" or (path[-2:-1] == _TO_PEAK[1:2] and "\nAreaAbs" in block.body())
    if is_peak and path != _TO_PEAK:
        raise garbled(block.line, "a peak stands outside a function's chromatogram")
    for child in block.children:
        _check_names(child, (*path, child.name))


def _peak(block: _Block, spectra: dict[str, list[Spectrum]]) -> Peak:
    keys = block.fields()
    if missing := [key for key in ("Time", "AreaAbs") if key not in keys]:
        raise garbled(block.line, f"this [PEAK] has no {missing[0]}")

    def number(text: str, what: str) -> float:
        return amount(text, block.line, f"{what} of this [PEAK]", keys["Time"])

    start, _, end = keys.get("Peak", "").partition("\t")
    width = number(end, "end") - number(start.lstrip("-"), "start") if end else None
    found = tuple(spectra.get(keys.get("Peak ID", ""), ()))
    return Peak(number(keys["Time"], "time"), number(keys["AreaAbs"], "area"), "", width, found)


def _spectrum(block: _Block, keys: dict[str, str], mode: str) -> Spectrum | None:
    ions = []
    for table in block.each("MS"):
        for offset, line in enumerate(table.body().replace(",", ".").split("\n"), start=1):
            if (cells := line.split()) and cells[0][0] != ";":
                try:
                    mass, height = map(float, cells)
                except ValueError:
                    mass = height = -1
                if not (0 < mass < 1e6 and 0 <= height < 1e15):
                    raise garbled(table.line + offset, f"{line[:40]!r} is no mass and intensity")
                ions.append((height, mass))
    if not (total := sum(height for height, _ in ions)):
        return None
    kept = tuple((mass, height / total) for height, mass in sorted(ions)[: -_IONS_KEPT - 1 : -1])
    intensity = amount(keys.get("BPI", "0"), block.line, "intensity of this [SPECTRUM]")
    return Spectrum(1 if mode.endswith("+") else -1, intensity, kept)


def _position(well: str, plate: str) -> str:
    """`4:13` is B1 of tray 4, if the plate's layout says that its wells count along the rows."""
    tray, colon, place = well.rpartition(":")
    if turned := re.fullmatch(r"(\d{1,2}),([A-Za-z]{1,2})", place):
        return f"{tray}{colon}{turned[2]},{turned[1]}"
    if re.fullmatch(r"[0-9]{1,4}", place) and (layout := _NUMBERED_ALONG_ROWS.match(plate)):
        row, column = divmod(int(place) - 1, int(layout[2]))
        if 0 <= row < min(int(layout[1]), len(ROW_NAMES)):
            return f"{tray}{colon}{ROW_NAMES[row]},{column + 1}"
    return well
