"""What the campaign file declares about its own past, so that old results keep their meaning."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Final, Literal

from platewise_agent.core.conditions import level_text
from platewise_agent.core.errors import nearest
from platewise_agent.spec.section import Name, Section

if TYPE_CHECKING:
    from platewise_agent.spec.campaign import Spec
    from platewise_agent.spec.factors import FactorSpec


Earlier = Literal["pooled", "set aside"]
POOLED: Final = "pooled"
SET_ASIDE: Final = "set aside"


class ChangeSpec(Section):
    """`[[changed]]`: `what` in the file `was` one thing and is `now` another.

    `earlier` says whether the results from before are still learnt from.
    """

    what: str
    was: str
    now: str
    earlier: Earlier
    note: str = ""

    @property
    def text(self) -> str:
        fate = f"earlier results are {self.earlier}" + f" ({self.note})" * bool(self.note)
        return f"{self.what} changed from {self.was} to {self.now}; {fate}"


class OldFactor(Section):
    """A factor or target. It `was` once called something else.

    `mended` lists a former SMILES, unit or measure that was only a slip in the file.
    """

    was: Name | None = None
    mended: tuple[str, ...] = ()


def declarations(spec: "Spec") -> Iterator[str]:
    """What the file says of the meaning of earlier results, a line for the history each."""
    yield from (change.text for change in spec.changed)
    yield from (f"{name} is dropped" for name in spec.dropped)
    for name, column in (*spec.factors.items(), *spec.targets.items()):
        for old in column.mended:
            yield f"{name} had the label {old!r} by mistake" if old else f"{name} lacked its label"
    for name, factor in spec.factors.items():
        if factor.earlier is not None:
            yield f"{name} is a new factor, and was {level_text(factor.earlier)} until now"


def declaration_faults(spec: "Spec") -> Iterator[str]:
    """Declarations that contradict the rest of the file."""
    groups: dict[str, Mapping[str, OldFactor]] = {"factors": spec.factors, "targets": spec.targets}
    for kind, columns in groups.items():
        former = [column.was for column in columns.values()]
        for name, column in columns.items():
            if column.was and (column.was in columns or former.count(column.was) > 1):
                yield f"{kind}.{name}.was: {column.was!r} is still in use; remove the line"
            if name in spec.dropped:
                yield f"dropped: {name!r} is still among the {kind}; remove one of the two"
    for name, factor in spec.factors.items():
        for fault in (*_rename_faults(factor), *_earlier_faults(factor)):
            yield f"factors.{name}.{fault}"


def _rename_faults(factor: "FactorSpec") -> Iterator[str]:
    for old, new in factor.renamed.items():
        if old in (*factor.levels, *factor.names):
            yield f'renamed: {old!r} is still a level; write "old name" = "new name"'
        elif new not in (*factor.levels, *factor.names):
            yield f"renamed: {new!r} is not a level; {nearest(new, map(level_text, factor.levels))}"


def _earlier_faults(factor: "FactorSpec") -> Iterator[str]:
    if (level := factor.earlier) is None:
        return
    if factor.numeric != isinstance(level, float):
        yield f"earlier: write it {'as a number, without' if factor.numeric else 'in'} quotes"
    elif isinstance(level, tuple) and factor.choose is None:
        yield "earlier: give one level, without square brackets"
    elif not isinstance(level, float):
        names = [str(name) for name in factor.levels]
        for name in level if isinstance(level, tuple) else (level,):
            if name not in names:
                remedy = (
                    f"add it, with a [[forbid]] if it is not to be run, or {nearest(name, names)}"
                )
                yield f"earlier: {name!r} is not a level; {remedy}"
