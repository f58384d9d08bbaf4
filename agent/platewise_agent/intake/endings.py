"""Files that are still being written: which of their results may yet change."""

import hashlib
import re
from collections.abc import Sequence
from itertools import takewhile

from platewise_agent.intake.results import Reading
from platewise_agent.spec import Spec
from platewise_agent.tables import Table, heading_key

NO_PEAK = "no peak"
_NUMBER = re.compile(r"[<>≤≥~+\- ]*(\d+)(.*)")
_LARGEST_START = 12  # a yield goes up to 125


def may_be_cut(table: Table, readings: Sequence[Reading]) -> bool:
    """Whether the last cell is a result, and could be the start of one like those above it.

    `7` may be left of `75`, and `7.2` of `7.25` where other cells have two decimals.
    """
    *above, last = table.sheet.cells
    stops_early = not last or not last[-1] or any(len(last) < len(row) for row in above[-1:])
    if stops_early and not readings[-1].raw:
        return True
    if not last or not (number := _NUMBER.fullmatch(last[-1])):
        return False
    if not any(last[-1] in reading.raw for reading in readings):
        return False
    column = (row[len(last) - 1] for row in above if len(row) >= len(last))
    others = [found for cell in column if (found := _NUMBER.fullmatch(cell))]
    digits, rest = number.groups()
    if not others or len(rest) < max(len(other[2]) for other in others):
        return True
    if rest:
        return False
    return len(digits) < max(len(other[1]) for other in others) or float(digits) <= _LARGEST_START


def unfinished(table: Table, readings: Sequence[Reading], spec: Spec) -> list[Reading]:
    """The last wells of a table with a row per peak, if a peak of theirs may still be written.

    None may where products are listed before standards, and the file ends with a standard.
    """
    if table.sheet.report or len(table.rows) <= len({(r.plate, r.well) for r in readings}):
        return []
    found: list[Reading] = []
    for target in spec.targets:
        own = [r for r in readings if r.target == target and r.chromatograms]
        peaks = spec.results.peaks.get(target)
        if not own or (peaks and table.find(peaks.product) is not None):
            continue
        own.sort(key=lambda reading: reading.row)
        if peaks and peaks.standard:
            pair = (heading_key(peaks.product), heading_key(peaks.standard))
            order = [key for row in table.rows for key in map(heading_key, row) if key in pair]
            if order and (order[0], order[-1]) == pair:
                continue
        lacking = list(takewhile(lambda r: NO_PEAK in r.raw, reversed(own)))
        *others, last = (len(reading.chromatograms[-1].peaks) for reading in own)
        of_all = spec.targets[target].measure == "area %" and last < min(others, default=0)
        found += lacking or own[-1:] * of_all
    return found


def grew_from(data: bytes, sha256: str) -> bool:
    """Whether a file starts with the whole lines of the file that had this hash."""
    digest = hashlib.sha256()
    for line in data.splitlines(keepends=True)[:-1]:
        bare = line.rstrip(b"\r\n")
        for part in (bare, line[len(bare) :]):
            digest.update(part)
            if digest.hexdigest() == sha256:
                return True
    return False
