"""A target's value from the assigned peaks of one injection."""

import math
from collections.abc import Sequence

from platewise_agent.core.conditions import snap
from platewise_agent.domain.history import Outcome
from platewise_agent.domain.peaks import Kind
from platewise_agent.intake.peaks.checks import LOST_STANDARD, usual_standard
from platewise_agent.intake.peaks.workup import WHOLE, Workup
from platewise_agent.intake.values import Value
from platewise_agent.spec.peaks import PRODUCT, PeakSpec
from platewise_agent.tables import heading_key

_UNSEEN = 0.001  # of a peak's area: one so much smaller would not have been reported


class Measurer:
    """Works out one target, whose `peaks` state their quantity, for the `workups` of a file."""

    def __init__(self, peaks: PeakSpec, workups: Sequence[Workup]) -> None:
        self.peaks = peaks
        self._standard = usual_standard(workups, peaks.standard) if peaks.standard else 0.0
        self.other = peaks.against or peaks.standard
        if peaks.quantity == "conversion" and not peaks.against:
            substrates = (c.name for c in workups[0].compounds if c.kind is Kind.SUBSTRATE)
            self.other = next(substrates, None)
        elif peaks.quantity == "area %":
            self.other = None
        known = {c.name for c in workups[0].compounds if c.earlier}
        pair = peaks.names if peaks.quantity == "ee" else []
        self._unseen = [x for x in pair if x not in known and not any(w.find(x) for w in workups)]

    def value(self, one: Workup, response_factor: float | None) -> Value:
        """No number comes of a spreadsheet's error, a lost standard, or nothing to compare."""
        names = [self.peaks.product, *filter(None, [self.other])]
        areas, texts = zip(*(_area(one, name) for name in names), strict=True)
        first, second = (*areas, one.total)[:2]
        texts = (*texts, f"{one.total:.7g} in all" * bool(one.total))[:2]
        raw = " / ".join(text or "no peak" for text in texts) if any(texts) else ""
        if not raw and (one.peaks or not one.injection.signals.get(one.detector)):
            raw = "no peak"  # where a table's empty row is a blank
        outcome, number = self._number(first, second, response_factor)
        found = (one.chromatogram,) if one.peaks else ()
        if math.isnan(first + second) or number is None:
            return Value(Outcome.FAILED, None, raw, "", found)
        return Value(outcome, snap(number), raw, " ".join(self._doubts(one, names)), found)

    def _number(self, a: float, b: float, factor: float | None) -> tuple[Outcome, float | None]:
        quantity, number = self.peaks.quantity, None
        if quantity == "area %" and b:
            number = 100 * a / b
        elif quantity == "conversion" and a + b:
            number = 100 * a / (a + b)
        elif quantity == "ee" and a + b:
            number = 100 * (a - b) / (a + b)
        elif quantity == "ratio" and a and not b:
            return Outcome.ABOVE, 1 / _UNSEEN
        elif b and (quantity == "ratio" or b >= LOST_STANDARD * self._standard):
            number = (
                a / b * (100 * (self.peaks.standard_equivalents or 0) / factor if factor else 1)
            )
        return Outcome.MEASURED, number

    def _doubts(self, one: Workup, names: list[str]) -> list[str]:
        products = {PRODUCT, *(c.name for c in one.compounds if c.kind is Kind.PRODUCT)}
        concerned = [*names, *(sorted(products) if products & {names[0]} else ())]
        doubts = [text for name in concerned for text in one.doubts.get(name, ())]
        if self.peaks.quantity not in ("ee", "ratio"):
            doubts += one.doubts.get(WHOLE, ())
        doubts += [f"No well shows {name}, so its peak may be missed." for name in self._unseen]
        return list(dict.fromkeys(doubts))


def _area(one: Workup, name: str) -> tuple[float, str]:
    """A compound's area, which is NaN where its cell holds an error, and the text for it."""
    labels = {key for compound in one.compounds if compound.name == name for key in compound.labels}
    listed = one.injection.signals.get(one.detector, ())
    empty = [peak for peak in listed if not peak.area > 0 and heading_key(peak.label) in labels]
    peaks = [one.peaks[index] for index in one.find(name)] or empty
    texts = (peak.text or f"{peak.area:.7g}" * bool(peak.area) for peak in peaks)
    return sum(peak.area for peak in peaks), " + ".join(filter(None, texts))
