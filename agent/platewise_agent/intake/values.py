"""What a cell of results says: a number, a bound, a failed well, or nothing yet."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from platewise_agent.core.conditions import snap
from platewise_agent.core.questions import Answer, Question, placed
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.peaks import Chromatogram
from platewise_agent.intake import remarks, surf
from platewise_agent.spec import ResultsSpec, TargetSpec
from platewise_agent.spec.targets import with_usual_unit
from platewise_agent.tables import Table, parse_number

_FAILED = re.compile(
    r"|[-–—?x]+|#.*|n[./]?a\.?|<na>|nan|null|none|fail(ed|ure)?|err(or)?(:\d+)?|no data\.?|missing"
    r"|lost|empty|not (measured|determined|run|analy[sz]ed)|n\.?m\.?|no (injection|sample)"
    r"|aborted|invalid|excluded|" + remarks.MISHAP
)
_PENDING = re.compile(r"pending|tbd|queued|running")
_DOUBTFUL = re.compile(r"n[./]? ?[dr]\.?")
_ZERO = re.compile(r"not (detected|found)|no (reaction|product|peak)")
_TRACE = re.compile(r"traces?|tr\.?|(< ?|below )l?lo[dq]|blq|bql|bl?o[dq]")
_QUANTITATIVE = re.compile(r"quant(\.|itative)?")
_QUALIFIED = re.compile(r"(?:(?P<below><=?|≤)|(?P<above>>=?|≥)|~|≈|ca\.?|approx\.?)\s*(?P<rest>.*)")
_FRACTION = re.compile(r"[(\[] ?(frac\.?|0 ?(-|–|to) ?1) ?[)\]]|\bfractions?\b(?! ?\d)", re.I)
_PERCENT = re.compile(r"%|percent|\b(pct|lcap)\b|\b0 ?(-|–|to) ?100\b", re.I)
_AN_AMOUNT = re.compile(r"(\d|mol|wt) ?%", re.I)
QUANTITATIVE = 95.0
LARGEST_FRACTION = 1.25

_UNITS = (Answer("0.85 is 0.85%", "unit", "percent"), Answer("0.85 is 85%", "unit", "fraction"))
_NOT_DETECTED = (Answer("None was found", "nd", "zero"), Answer("Nobody looked", "nd", "failed"))

Unit = Literal["percent", "fraction"] | None


class Value(NamedTuple):
    """`value` is in the target's unit: the bound for a bound, and None for a failed well.

    One that is worked out from peaks has its `chromatograms`, and any `doubt` about them.
    """

    outcome: Outcome
    value: float | None
    raw: str
    doubt: str = ""
    chromatograms: tuple[Chromatogram, ...] = ()


def read_values(
    table: Table, column: int, name: str, target: TargetSpec, options: ResultsSpec | None = None
) -> list[Value | None]:
    """A column as results for the target called `name`; None for `PENDING`. Refused whole."""
    options = options or ResultsSpec()
    spoilt = remarks.spoilt_rows(table, name)
    written = remarks.with_bounds(table, column, name)
    cells = ["" if row in spoilt else text for row, text in enumerate(written)]
    unit = options.unit or column_unit(table, column) or ("percent" if table.from_frame else None)
    reader = CellReader(name, target, options, unit, table.column_mark(column))
    values, faults = reader.read(cells, lambda row: table.place(row, column))
    if faults:
        raise table.error(faults)
    if (bounds := remarks.bound_column(table, name, table.header[column])) is not None:
        for row, text in enumerate(table.column(bounds)):
            if text in ("below", "above") and (value := values[row]) and value.value is not None:
                values[row] = value._replace(outcome=Outcome(text))
    if any(written):  # or else this target is still to be measured
        for row, status in spoilt.items():
            raw = remarks.flagged(table.rows[row][column], status)
            values[row] = Value(Outcome.FAILED, None, raw)
    return values


def column_unit(table: Table, column: int) -> Unit:
    """The unit that a table's format, or else the heading, states for a percentage."""
    if surf.in_fractions(table, column):
        return "fraction"
    return None if table.from_frame else unit_in(table.header[column])


def unit_in(heading: str) -> Unit:
    """The unit that a heading or a title states for a percentage."""
    words = _AN_AMOUNT.sub("", heading.replace("_", " "))  # `5 mol% Pd` is not about the yield
    if _PERCENT.search(words):
        return "percent"
    return "fraction" if _FRACTION.search(words) else None


def is_missing(text: str) -> bool:
    """Whether a cell is empty, a spreadsheet's error, or a word for a failed measurement."""
    return _FAILED.fullmatch(text.casefold()) is not None


def is_undetected(text: str) -> bool:
    return any(words.fullmatch(text.casefold()) for words in (_DOUBTFUL, _ZERO))


def range_fault(name: str, target: TargetSpec, number: float) -> str | None:
    low, high = target.accepted
    if low <= number <= high:
        return None
    return (
        f"{number:g} is outside {low:g} to {high:g}, the range kept for {name}; "
        "correct it, empty the cell if the well failed, or widen the target's bounds"
    )


class CellReader:
    """Reads the cells of one target. `mark` is their decimal mark, as `parse_number` takes it."""

    def __init__(
        self, name: str, target: TargetSpec, options: ResultsSpec, unit: Unit, mark: str
    ) -> None:
        self._name, self._target, self._options = name, target, options
        self._unit, self._mark = unit, mark
        self._unitless: dict[str, float] = {}
        self._least = math.inf

    def read(
        self, cells: Sequence[str], place: Callable[[int], str]
    ) -> tuple[list[Value | None], list[str]]:
        """A value for each cell, and the faults. `place` says where a cell is, by its index."""
        known: dict[str, Value | None] = {}
        wrong: dict[str, str] = {}
        for text in sorted(set(cells), key=lambda text: bool(_TRACE.fullmatch(text.casefold()))):
            try:
                known[text] = self._value(text)
            except ValueError as error:
                wrong[text] = error.args[0]
        faults = [placed(place(i), wrong[text]) for i, text in enumerate(cells) if text in wrong]
        numbers = [self._unitless[text] for text in cells if text in self._unitless]
        if self._unit is None and self._may_be_fractions and like_fractions(numbers):
            first = next(i for i, text in enumerate(cells) if self._unitless.get(text))
            doubt = (
                f"{place(first)}: the values of {self._name} lie between 0 and about 1, so "
                f"{cells[first]} could be a fraction or a percentage, unless they are headed "
                f"'{self._name} (%)' or '{self._name} (fraction)'"
            )
            faults.append(Question(doubt, _UNITS))
        return [known.get(text) for text in cells], faults

    @property
    def _may_be_fractions(self) -> bool:
        """An impurity under 1% is ordinary, so the unit that its target declares is trusted."""
        declared = "unit" not in with_usual_unit(self._name, {})
        return self._target.percent and not (declared and self._target.goal != "max")

    def _value(self, raw: str) -> Value | None:
        text = raw.casefold()
        if text[:1].isdigit():
            return Value(Outcome.MEASURED, self._number(raw, raw), raw)
        if is_missing(text):
            return Value(Outcome.FAILED, None, raw)
        if _PENDING.fullmatch(text):
            return None
        if _DOUBTFUL.fullmatch(text) and self._options.nd != "zero":
            if self._options.nd is None:
                doubt = f"{raw!r} can mean none was found, or that nobody looked"
                raise ValueError(Question(doubt, _NOT_DETECTED))
            return Value(Outcome.FAILED, None, raw)
        if self._target.percent:
            if (is_undetected(text) or _TRACE.fullmatch(text)) and self._target.accepted[0] < -10:
                return Value(Outcome.FAILED, None, raw)  # without product there is no ee
            if _TRACE.fullmatch(text):
                return Value(Outcome.BELOW, self._options.trace, raw)
            if _QUANTITATIVE.fullmatch(text):
                return Value(Outcome.ABOVE, QUANTITATIVE, raw)
        if _TRACE.fullmatch(text):  # read after the numbers
            if self._least == math.inf:
                raise ValueError(f"{raw!r} has no number to be below; write the limit, as in <5")
            return Value(Outcome.BELOW, self._least, raw)
        if is_undetected(text):
            return Value(Outcome.MEASURED, self._number("0", raw), raw)
        if match := _QUALIFIED.fullmatch(text):
            number = self._number(match["rest"], raw, bool(match["below"]), bool(match["above"]))
            outcome = Outcome.BELOW if match["below"] else match["above"] and Outcome.ABOVE
            return Value(Outcome(outcome or Outcome.MEASURED), number, raw)
        return Value(Outcome.MEASURED, self._number(raw, raw), raw)

    def _number(self, text: str, raw: str, below: bool = False, above: bool = False) -> float:
        target, signed = self._target, text.endswith(("%", "％"))
        if signed and target.unit and not target.percent:
            raise ValueError(f"{raw!r} is a percentage, but {self._name} is in {target.unit}")
        # No percentage reaches a thousand, so in one `12,345` is not in doubt.
        mark = self._mark or (("," if "," in text else ".") if target.percent else "")
        number = parse_number(text.removesuffix(target.unit), mark)
        # A limit such as `<5` or `>95` is a percentage, whatever the numbers around it are.
        limit = (below and number >= 1) or (above and number > LARGEST_FRACTION)
        if target.percent and not signed and not limit:
            self._unitless[raw] = number
            if self._unit == "fraction":
                number = snap(number * 100)
        if fault := range_fault(self._name, target, number):
            raise ValueError(fault)
        if number > 0:
            self._least = min(self._least, number)
        return number


def like_fractions(numbers: Sequence[float]) -> bool:
    """An assay puts the odd fraction outside 0 to 1, as far as it does a percentage."""
    return any(n > 0 for n in numbers) and all(-0.1 <= n <= LARGEST_FRACTION for n in numbers)
