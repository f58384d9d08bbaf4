"""Numbers as people write them: `45,5`, `1,234.5`, `1 234`, `85 %`, `−3`."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.A)
_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?", re.A)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.A)
_GROUPED = re.compile(
    r"([+-]?[1-9]\d{0,2}([., '])(?:\d{3}\2|\d{2}(?=,)\2)*\d{3})(?:(?!\2)([.,])(\d+))?", re.A
)
_HALVES = re.compile(r"[<>≤≥~= ]*[+-]?\d+,\d+ ?%?")
_MONTH = "(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d{{4}}-\d\d-\d\d|\d\d?([/.])\d\d?\1\d{{4}}|\d\d?[-. ]+{_MONTH}|{_MONTH}[- ]\d\d", re.I
)
_TYPESET = str.maketrans(
    "−–‒‐‑－’％．，０１２３４５６７８９\u00a0\u202f\u2009",
    "------'%.,0123456789   ",
    "\u200b\ufeff",
)
_LONGEST = 64


def _bare(text: str) -> str:
    if not text.isascii():
        text = text.translate(_TYPESET)
    return text.strip().removeprefix("'").removesuffix("%").rstrip()


def decimal_marks(cells: Iterable[str]) -> frozenset[str]:
    """Which of `.` and `,` some cell shows to be a decimal mark. `1,234` shows neither."""
    marks = set()
    for cell in cells:
        if len(cell) > _LONGEST or ("," not in cell and ("." in marks or "." not in cell)):
            continue
        if _EITHER.fullmatch(text := _bare(cell).lstrip("<>≤≥~= ")):
            continue
        if _PLAIN.fullmatch(text):
            marks.add(".")
        elif _COMMA.fullmatch(text):
            marks.add(",")
        elif grouped := _GROUPED.fullmatch(text):
            marks.add(grouped[3] or ("." if grouped[2] == "," else ","))
    return frozenset(marks)


def parse_number(text: str, mark: str = ".") -> float:
    """The finite number in `text`, without a percent sign; else a ValueError with the remedy.

    `mark` is the decimal mark that settles `1,234` and `1.234`. If it is empty they are refused.
    """
    bare = _bare(text) if len(text) <= _LONGEST else ""
    if (mark != "." or "," in bare) and (either := _EITHER.fullmatch(bare)):
        whole, decimal = bare.replace(either[1], ""), bare.replace(",", ".")
        if not mark:
            raise ValueError(
                f"{text!r} could be {whole} or {decimal}; write it as {whole} or {decimal}0"
            )
        return float(decimal if either[1] == mark else whole)
    if _PLAIN.fullmatch(bare):
        number = float(bare)
    elif _COMMA.fullmatch(bare):
        number = float(bare.replace(",", "."))
    elif grouped := _GROUPED.fullmatch(bare):
        number = float(f"{grouped[1].replace(grouped[2], '')}.{grouped[4] or 0}")
    else:
        raise ValueError(_why_not(text))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is too large; correct it")
    return number + 0.0


def is_number(text: str) -> bool:
    """Whether `parse_number` reads it."""
    bare = _bare(text) if len(text) <= _LONGEST else ""
    return any(form.fullmatch(bare) for form in (_PLAIN, _COMMA, _GROUPED))


def cut_number(cells: Sequence[str]) -> str:
    """The first two neighbours that may be one number, cut at its comma: `45,5`. Or empty."""
    return next(filter(_HALVES.fullmatch, map(",".join, pairwise(cells))), "")


def is_date(text: str) -> bool:
    """Whether it is a date as a spreadsheet saves one."""
    return _DATE.fullmatch(text) is not None


def _why_not(text: str) -> str:
    shown = repr(text if len(text) <= 40 else text[:40] + "...")
    if text.startswith("="):
        return f"{shown} is a formula with no saved value; open the file in Excel and save it"
    if is_date(text):
        return f"{shown} is a date, which a spreadsheet may have made of a number; type it again"
    return f"{shown} is not a number; correct it"
