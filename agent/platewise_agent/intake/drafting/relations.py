"""How the cells of one column go with those of the others."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from platewise_agent.intake.drafting.columns import Column
from platewise_agent.intake.values import is_missing
from platewise_agent.intake.wells import parse_well
from platewise_agent.tables.numbers import is_date

ROUNDING = 0.02
"""The share by which an amount that was worked out, then rounded, may be off."""
MOST_COMPARED = 40
"""Numeric columns that are searched for arithmetic. More than these are descriptors."""
_ROWS_COMPARED = 2000


def counts_up(column: Column) -> bool:
    """Whether it numbers the rows, perhaps with gaps, or starting again for each table."""
    numbers = [x for x in column.values if isinstance(x, float)]
    if len(numbers) < 4 or not all(x.is_integer() for x in numbers):
        return False
    each_once = len(set(numbers)) == len(numbers) == max(numbers) - min(numbers) + 1
    steps = sum(later - earlier == 1 for earlier, later in pairwise(numbers))
    return each_once or (len(set(numbers)) > 5 and steps >= 0.8 * (len(numbers) - 1))


def holds_wells(column: Column) -> bool:
    """Whether it holds positions in several rows and columns of a plate, unlike `L1` to `L9`."""
    wells = [parse_well(text) for text in set(column.cells) if text]
    if not all(wells) or len(wells) < 6:
        return False
    return len({str(well)[0] for well in wells}) > 1 and len({str(w)[1:] for w in wells}) > 2


def holds_dates(column: Column) -> bool:
    texts = [text for text in set(column.cells) if not is_missing(text)]
    return bool(texts) and all(len(text) >= 8 and is_date(text[:10]) for text in texts)


def holds_prose(column: Column) -> bool:
    counts = [len(re.findall(r"\b[a-z]{2,}\b", text)) for text in set(column.cells) if text]
    sentences = any(text.endswith(".") for text in column.cells)
    return bool(counts) and median(counts) >= (3 if sentences else 8)


def by_chance(column: Column, owner: Column) -> float:
    """The chance that a column follows `owner` as it does, were the two varied separately."""
    if not column.follows(owner):
        return 1.0
    return column.agreement ** (len(column.cells) - owner.distinct)


def tracks(column: Column, results: Column) -> bool:
    """Whether it rises and falls with the results so closely that it is one, in other terms.

    A setting that decides the result may do that too, but has no more digits than a dial.
    """
    ours, theirs = _numbers(column), _numbers(results)
    both = np.isfinite(ours + theirs)
    if both.sum() < 8 or not ours[both].std() or not theirs[both].std():
        return False
    if all(float(f"{number:.4g}") == number for number in ours[both]):
        return False
    return bool(abs(np.corrcoef(ours[both], theirs[both])[0, 1]) > 0.995)


def worked_out_from(column: Column, amount: Column, others: Sequence[Column]) -> list[Column]:
    """The columns that give this one by arithmetic: `amount`, perhaps with one of the `others`.

    That covers another unit, a reciprocal, the rest of a mixture, and a mass by each reagent's own
    molar mass. The answer is empty if there are too few different rows to show it.
    """
    ours, theirs = _numbers(column), _numbers(amount)
    rows = np.flatnonzero(np.isfinite(ours + theirs))
    rows = rows[:: 1 + len(rows) // _ROWS_COMPARED]
    ours, theirs = ours[rows], theirs[rows]
    if 2 * len(rows) < min(len(column.cells), _ROWS_COMPARED) or len(set(theirs)) < 2:
        return []
    if _is_linear(ours, theirs):
        return [amount]
    if np.any((ours == 0) != (theirs == 0)):
        return []
    rows, ours, theirs = (part[theirs != 0] for part in (rows, ours, theirs))
    for other in (None, *others):
        groups: dict[object, list[int]] = {}
        for place, row in enumerate(rows):
            groups.setdefault(other and other.values[row], []).append(place)
        # Each further amount within a group, if they differ by more than rounding, is
        # one chance for the arithmetic to fail.
        spread = [x for x in groups.values() if not _is_constant(theirs[x], 5 * ROUNDING)]
        checks = [len(set(theirs[group])) - 1 for group in spread]
        if sum(checks) < (3 if other else 2) or (other and sum(map(bool, checks)) < 2):
            continue
        for constant in (ours / theirs, ours * theirs):
            if all(_is_constant(constant[group]) for group in groups.values()):
                return [amount, *filter(None, [other])]
    return []


def _is_linear(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Two points are always on a line, so they must also be a conversion or add up to a whole."""
    if len(set(zip(ours, theirs, strict=True))) != len(set(theirs)) or len(set(ours)) < 2:
        return False
    if len(set(theirs)) > 2:
        line = np.polyval(np.polyfit(theirs, ours, 1), theirs)
        return bool(np.abs(line - ours).max() <= ROUNDING / 4 * np.ptp(ours))
    wholes = [ours + theirs - whole for whole in (1, 100)]
    kelvin = [np.abs(ours - theirs) - 273.15]
    scaled = [a - b * by for by in (60, 1000, 3600) for a, b in ((ours, theirs), (theirs, ours))]
    return any(np.allclose(x, 0) for x in (*wholes, *scaled)) or np.allclose(kelvin, 0, atol=0.2)


def _is_constant(values: np.ndarray, within: float = ROUNDING) -> bool:
    return bool(np.ptp(values) <= 2 * within * np.abs(values).max())


def _numbers(column: Column) -> np.ndarray:
    return np.array([x if isinstance(x, float) else np.nan for x in column.values])
