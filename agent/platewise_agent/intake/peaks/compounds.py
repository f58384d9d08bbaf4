"""The compounds to look for in a well, and the quantity that each target makes of their areas."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from platewise_agent.core.conditions import Condition
from platewise_agent.domain.peaks import Kind
from platewise_agent.intake.options import ReadingOptions
from platewise_agent.spec import ResultsSpec, Spec
from platewise_agent.spec.peaks import PRODUCT, CompoundSpec, PeakSpec
from platewise_agent.tables import heading_key

_TIME = re.compile(r"([0-9]{1,3}[.,][0-9]{1,6})(?: ?min)?|([0-9]{1,3}) ?min")
_NO_NAME = re.compile(r"|\?+|na|n/a|(unknown|unk|unidentified|unassigned|peak|rt)[\d#,]*|[\d,]+")
_USUAL_LABELS = {
    Kind.SUBSTRATE: ("starting material", "SM", "substrate"),
    Kind.STANDARD: ("internal standard", "IS", "ISTD"),
}


class Compound(NamedTuple):
    """`labels` are the keys of its names in reports. `earlier` is its time on the last plate.

    `scope` tells apart the products of different substrates, where no structure does.
    """

    name: str
    kind: Kind
    labels: frozenset[str]
    structure: str | None = None
    mz: float | None = None
    time: float | None = None
    earlier: float | None = None
    scope: tuple = ()

    @property
    def has_mass(self) -> bool:
        return bool(self.structure or self.mz)


@lru_cache(maxsize=4096)
def names_something(label: str) -> bool:
    """False for what reports write beside a peak that they do not know."""
    return not _NO_NAME.fullmatch(heading_key(label))


def quantities(spec: Spec, options: ResultsSpec) -> dict[str, PeakSpec]:
    """How peaks give each target that they can give, with `quantity` filled in."""
    known = (PRODUCT, *spec.reaction.substrates, *spec.substrate_factors, *options.compounds)
    by_key = {heading_key(name): name for name in known}
    found: dict[str, PeakSpec] = {}
    for name, target in spec.targets.items():
        compound = by_key.get(heading_key(name))
        has_product = any(
            peaks.product == PRODUCT and peaks.quantity == "area %" for peaks in found.values()
        )
        if name in options.peaks:
            peaks = options.peaks[name]
            found[name] = peaks.model_copy(update={"quantity": peaks.quantity_of(name, target)})
        elif "conversion" in name.casefold():
            found[name] = PeakSpec(quantity="conversion")
        elif target.measure == "area %":
            is_product = not has_product and (target.goal == "max" or "yield" in name.casefold())
            compound = compound or (PRODUCT if is_product else name)
            found[name] = PeakSpec(quantity="area %", product=compound)
        elif compound and target.measure is None and target.unit in ("", "%"):
            found[name] = PeakSpec(quantity="area %", product=compound)
    return found


def kinds(spec: Spec, options: ResultsSpec, wanted: Mapping[str, PeakSpec]) -> dict[str, Kind]:
    """What each compound that the campaign names is, by its own word or by the use made of it."""
    found = dict.fromkeys((*spec.reaction.substrates, *spec.substrate_factors), Kind.SUBSTRATE)
    found |= {name: Kind(own.kind) for name, own in options.compounds.items() if own.kind}
    for peaks in wanted.values():
        if peaks.standard:
            found.setdefault(peaks.standard, Kind.STANDARD)
        if peaks.against and peaks.quantity == "conversion":
            found.setdefault(peaks.against, Kind.SUBSTRATE)
        elif peaks.against and peaks.quantity == "ee":
            found = {peaks.product: Kind.PRODUCT, peaks.against: Kind.PRODUCT} | found
    sought = [
        peaks.product
        for name, peaks in wanted.items()
        if spec.targets[name].goal == "max" and peaks.quantity != "ee"
    ]
    for name in sought[:1]:
        found.setdefault(name, Kind.PRODUCT)
    found.setdefault(PRODUCT, Kind.PRODUCT)
    for name in (*options.compounds, *(name for peaks in wanted.values() for name in peaks.names)):
        usual = (k for k, names in _USUAL_LABELS.items() if heading_key(name) in _keys(*names))
        found.setdefault(name, next(usual, Kind.STANDARD if name == "standard" else Kind.IMPURITY))
    return found


def scope_of(spec: Spec, condition: Condition) -> tuple:
    """Equal for the wells that run one reaction."""
    return tuple(map(condition.get, spec.substrate_factors))


def compounds_in(
    spec: Spec, condition: Condition, named: Mapping[str, Kind], options: ReadingOptions
) -> tuple[Compound, ...]:
    """The `named` compounds as they are in one well, and those that reports usually name."""
    reaction, scope = spec.reaction_in(condition), scope_of(spec, condition)
    found = []
    for name, kind in named.items():
        own = options.compounds.get(name) or CompoundSpec()
        usual = reaction.product if kind is Kind.PRODUCT else reaction.substrates.get(name)
        at = _TIME.fullmatch(name)
        time = own.time or (float((at[1] or at[2]).replace(",", ".")) if at else None)
        structure = own.structure or (None if own.mz else usual)
        labels = _keys(name, own.label or name)
        before = options.earlier_times.get((scope, name))
        varies = kind.counts and not (structure or own.mz)
        found.append(Compound(name, kind, labels, structure, own.mz, time, before, scope * varies))
    taken = {key for compound in found for key in compound.labels}
    for kind, names in _USUAL_LABELS.items():
        first = next((i for i, compound in enumerate(found) if compound.kind is kind), None)
        if first is None:
            found.append(Compound(names[0], kind, _keys(*names) - taken))
        else:
            found[first] = found[first]._replace(labels=found[first].labels | _keys(*names) - taken)
    return tuple(found)


def _keys(*names: str) -> frozenset[str]:
    return frozenset(map(heading_key, names))
