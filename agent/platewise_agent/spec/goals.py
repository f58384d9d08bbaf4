"""Whether more or less of a result is better, where its name leaves no doubt."""

import re
from typing import Literal

from platewise_agent.spec.measures import measure_named
from platewise_agent.tables.headings import split_unit, words

_UNWANTED = re.compile(
    r"\b(impurity|impurities|imp|by ?products?|side ?products?|residual|remaining|unreacted|sm"
    r"|starting ?mat(erial)?|dimer|homo ?coupl\w+|\w*de(halogen|borona|boryla)\w+|waste|cost|price"
    r"|e ?factor|pmi|error|loss|degradation|decomposition|pp[mb])\b|杂质"
)
_AMOUNT = re.compile(
    r"\b(yields?|yld|ay|assay|isolated|product|area|parea|[lg]cap|ausbeute|rendement)\b|[收产]率"
)
_WANTED = re.compile(
    r"\b(conversion|conv|umsatz|purity|selectivity|ee|er|de|dr|ton|tof|sty|throughput"
    r"|productivity|removal|rejection)\b|转化率"
)


def goal_named(heading: str) -> Literal["max", "min"] | None:
    """`min` for `impurity (%)` and `by-product yield`; None for `pH` and `impurity removal`."""
    text = " ".join([*words(heading), split_unit(heading)[1].casefold()])
    unwanted, wanted = _UNWANTED.search(text), _WANTED.search(text)
    if unwanted:
        return None if wanted else "min"
    return "max" if wanted or _AMOUNT.search(text) or measure_named(heading) else None
