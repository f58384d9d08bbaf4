"""Yields from the areas of the product's peak and an internal standard's."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from difflib import get_close_matches
from statistics import median

from platewise_agent.core.conditions import snap
from platewise_agent.domain.history import Outcome
from platewise_agent.intake.values import Value, is_missing, is_undetected, range_fault
from platewise_agent.spec import PeakSpec, TargetSpec
from platewise_agent.tables import Table, heading_key, parse_number

WEAK_STANDARD = 0.2
"""A standard under this share of the file's median shows a missed injection or dose."""

_COMPOUND = ("compound", "compound name", "peak name", "component", "analyte", "name", "peak")
_AREA = ("area", "areaabs", "peak area", "abs area")

Cell = tuple[int, int] | None
"""A row and a column, or None for a peak that has no row."""


def read_peaks(
    table: Table, samples: Sequence[Hashable], name: str, target: TargetSpec, peaks: PeakSpec
) -> list[Value | None] | None:
    """A value for each row, or for the first row of each sample where a row is a peak.

    `samples` is equal for the rows of one sample, and None for a row to pass over.
    The answer is None if the table does not have these peaks.
    """
    pairs = _side_by_side(table, samples, peaks) or _row_per_peak(table, samples, peaks)
    if not pairs:
        return None
    faults: list[str] = []

    def area(cell: Cell) -> float | None:
        """0 where there is no peak, and None where the cell is an error."""
        if cell is None or (text := table.rows[cell[0]][cell[1]]) in ("", "-"):
            return 0.0
        if is_undetected(text) or is_missing(text):
            return 0.0 if is_undetected(text) else None
        try:
            if (number := parse_number(text, table.column_mark(cell[1]))) >= 0:
                return number
            faults.append(f"{table.place(*cell)}: {text} is below zero; correct it")
        except ValueError as error:
            faults.append(f"{table.place(*cell)}: {error}")
        return None

    areas = {row: (area(product), area(standard)) for row, (product, standard) in pairs.items()}
    standards = [standard for _, standard in areas.values() if standard]
    weakest = WEAK_STANDARD * median(standards) if standards else 0.0
    factors = peaks.response_factor
    column = table.require(factors) if isinstance(factors, str) else None
    values: list[Value | None] = [None] * len(table.rows)
    for row, (product, standard) in areas.items():
        texts = [table.rows[cell[0]][cell[1]] if cell else "" for cell in pairs[row]]
        raw = " / ".join(text or "no peak" for text in texts) if any(texts) else ""
        if product is None or not standard or standard < weakest:
            values[row] = Value(Outcome.FAILED, None, raw)
            continue
        number = product / standard
        if product and peaks.standard_equivalents is not None:
            factor = factors if column is None else area((row, column))
            if not isinstance(factor, float) or not factor:
                faults.append(f"{table.place(row, column)}: has no response factor; give one")
                continue
            number *= 100 * peaks.standard_equivalents / factor
        if range_fault(name, target, number):
            faults.append(
                f"{table.place(row)}: areas {raw} make {name} {number:.4g}, which is out of range; "
                "check them, the response factor and the amount of standard"
            )
        values[row] = Value(Outcome.MEASURED, snap(number), raw)
    if faults:
        raise table.error(faults)
    return values


def _side_by_side(
    table: Table, samples: Sequence[Hashable], peaks: PeakSpec
) -> dict[int, tuple[Cell, Cell]]:
    if table.find(peaks.product) is None and table.find(peaks.standard) is None:
        return {}
    product, standard = table.require(peaks.product), table.require(peaks.standard)
    rows = (row for row, sample in enumerate(samples) if sample is not None)
    return {row: ((row, product), (row, standard)) for row in rows}


def _row_per_peak(
    table: Table, samples: Sequence[Hashable], peaks: PeakSpec
) -> dict[int, tuple[Cell, Cell]]:
    compound, area = table.find(*_COMPOUND), table.find(*_AREA)
    if compound is None or area is None:
        return {}
    first: dict[Hashable, int] = {}
    found: dict[tuple[Hashable, str], list[int]] = defaultdict(list)
    for row, sample in enumerate(samples):
        if sample is not None:
            first.setdefault(sample, row)
            found[sample, heading_key(table.rows[row][compound])].append(row)

    def cell(sample: Hashable, name: str) -> Cell:
        rows = found.get((sample, heading_key(name)), [])
        if len(rows) > 1:
            raise table.error(
                f"{table.place(rows[1])} is a second {name} peak for the sample of "
                f"{table.place(rows[0])}; keep one"
            )
        return (rows[0], area) if rows else None

    pairs = {row: (cell(s, peaks.product), cell(s, peaks.standard)) for s, row in first.items()}
    for side, name in enumerate((peaks.product, peaks.standard)):
        # A misspelt product would otherwise make a plate of zeros.
        if pairs and not any(pair[side] for pair in pairs.values()):
            raise table.error(
                f"column {table.header[compound]!r} never names {name!r}; correct the name in "
                "[results.peaks], or if no well has that peak, add a row for it with area 0"
            )
    product, named = heading_key(peaks.product), Counter(name for _, name in found)
    for (sample, name), (row, *_) in found.items():
        once = named[name] == 1 and (sample, product) not in found and product not in name
        if once and get_close_matches(name, [product], cutoff=0.8):
            raise table.error(
                f"{table.place(row, compound)}: {table.rows[row][compound]!r} may be a misspelt "
                f"{peaks.product!r}; correct it, or add a row for that peak with area 0"
            )
    return pairs
