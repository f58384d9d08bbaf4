"""`[factors.NAME]`: something varied, and its levels."""

import math
from collections import Counter
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from platewise_agent.chemistry.solvents import Solvent, find_solvent
from platewise_agent.core.conditions import SET_JOINER, Level, level_text, snap
from platewise_agent.core.errors import nearest
from platewise_agent.core.units import TEMPERATURES, known_unit
from platewise_agent.spec.edits import OldFactor
from platewise_agent.spec.forbid import Rule
from platewise_agent.spec.mixtures import (
    JOINER,
    MAX_PARTS,
    count_mixtures,
    mixture_name,
    mixture_parts,
    mixtures,
)
from platewise_agent.spec.opinion import Opinion
from platewise_agent.spec.ratios import in_ratios
from platewise_agent.spec.section import Count, Name, Number, Section

MAX_LEVELS = 2001
MAX_CHOSEN = 8
DEFAULT_STEPS = 20
DEFAULT_SHARE = 10  # percent

NOT_APPLIED = "n/a"
"""The level of a named factor in the conditions that its `only_with` leaves out."""

Per = Literal["plate", "block", "row", "column", "well"]

_KINDS = ("substances", "labels", "values", "range")


def round_step(rough: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is no larger."""
    decade = 10.0 ** math.floor(math.log10(rough := snap(rough)))
    return max(m * decade for m in (1, 2, 5) if snap(m * decade) <= rough)


class Substance(Section):
    """A level with a structure. An empty SMILES means that nothing is added.

    `columns` keeps the other cells of its row in a reagent list, as text.
    """

    smiles: str
    columns: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_smiles(cls, data: Any) -> Any:
        return {"smiles": data.strip()} if isinstance(data, str) else data


class FactorSpec(OldFactor, Opinion):
    """Exactly one of `substances`, `labels`, `values` and `range` gives the levels.

    `renamed` maps old names of levels to new ones. `earlier` is the level that a new factor had
    in the wells from before it. With `mix`, the levels are mixtures of so many of the names, in
    shares of `step` percent. On the `scale` "log", a range rises in equal ratios.
    `per` is the part of a plate that has one level. `max_wells` says
    for how many wells of the whole campaign there is enough of a reagent.
    """

    substances: dict[Name, Substance] | None = None
    labels: tuple[Name, ...] | None = None
    values: tuple[Number, ...] | None = None
    range: tuple[Number, Number] | None = None
    step: Number | None = Field(default=None, gt=0)
    scale: Literal["linear", "log"] | None = None
    unit: str = ""
    choose: tuple[Count, Count] | None = None
    mix: tuple[Count, Count] | None = None
    per: Per | None = None
    only_with: Rule = {}
    max_wells: dict[Name, Count] = {}
    descriptors: dict[Name, tuple[Number, ...]] | None = None
    renamed: dict[Name, Name] = {}
    earlier: Name | Number | tuple[Name, ...] | None = None

    @property
    def numeric(self) -> bool:
        return self.values is not None or self.range is not None

    @property
    def heats_or_times(self) -> bool:
        """Whether its unit is a temperature or hours."""
        return known_unit(self.unit) in (*TEMPERATURES, "h")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The listed substances or labels, of which a level is one, a set or a mixture."""
        listed = self.labels or tuple(self.substances or ())
        return tuple(name for name in listed if name != self.absent)

    @cached_property
    def listed(self) -> tuple[str, ...] | tuple[float, ...]:
        """The levels on offer where the factor applies, in the file's order."""
        if self.range is not None and self.scale == "log":
            return in_ratios(*self.range)
        if self.range is not None:
            step = self._step()
            rungs = [snap(round(self.range[0] + i * step, 12)) for i in range(self._steps())]
            return tuple(rungs if self.step else dict.fromkeys([*rungs, self.range[1]]))
        if self.mix is not None:
            return tuple(mixtures(self.names, *self.mix, self._shares))
        return self.values or self.names

    @cached_property
    def absent(self) -> str | float | None:
        """The level where `only_with` is not met. A set that may be empty needs none."""
        if not self.only_with or (self.choose is not None and self.choose[0] == 0):
            return None
        return 0.0 if self.numeric else NOT_APPLIED

    @cached_property
    def levels(self) -> tuple[str, ...] | tuple[float, ...]:
        """The names or numbers on offer, in the file's order."""
        extra: Any = () if self.absent is None or self.absent in self.listed else (self.absent,)
        return self.listed + extra

    @cached_property
    def solvents(self) -> dict[str, Solvent]:
        """The known solvent behind each name that is one."""
        structures = {name: s.smiles for name, s in (self.substances or {}).items()}
        found = {name: find_solvent(name, structures.get(name)) for name in self.names}
        return {name: solvent for name, solvent in found.items() if solvent}

    def classes(self, name: str) -> tuple[str, ...]:
        """A solvent's classes by CHEM21 and by ICH. A level that adds nothing has none."""
        if solvent := self.solvents.get(name):
            return solvent.chem21, solvent.ich
        return ("unranked", "unlisted") if self.adds(name) else ()

    def text(self, level: Level) -> str:
        """A level for a sentence: `XPhos`, `80 °C` or `none`."""
        return f"{level_text(level) or 'none'} {self.unit}".strip()

    def parts(self, level: Level) -> dict[str, float]:
        """The names in a level, each with its fraction of a mixture or else 1."""
        if isinstance(level, str) and self.mix is not None and level != self.absent:
            return {level: 1.0} if JOINER not in level else mixture_parts(level)
        members = level if isinstance(level, tuple) else (level,)
        return {name: 1.0 for name in members if isinstance(name, str) and name != self.absent}

    def level_of(self, written: Level) -> Level:
        """A level as the campaign file may state it, in its one stored form."""
        if self.choose is not None and isinstance(written, str | tuple):
            members = written.split(SET_JOINER) if isinstance(written, str) else written
            return tuple(sorted(set(filter(None, members))))
        if self.mix is not None and isinstance(written, str) and written != self.absent:
            return mixture_name(mixture_parts(written))
        return written

    @cached_property
    def new_names(self) -> dict[str, str]:
        """`renamed`, with the mixtures that hold a renamed part."""
        names, old = dict(self.renamed), {new: old for old, new in self.renamed.items()}
        for level in self.listed if self.mix is not None and old else ():
            parts = {old.get(name, name): share for name, share in self.parts(level).items()}
            if (was := mixture_name(parts)) != level:
                names[was] = str(level)
        return names

    @property
    def _shares(self) -> int:
        return round(100 / (self.step or DEFAULT_SHARE))

    def _step(self) -> float:
        """The stated step, or a round one that cuts the range into about twenty."""
        assert self.range is not None
        if self.step is not None:
            return self.step
        return round_step((self.range[1] - self.range[0]) / DEFAULT_STEPS)

    def _steps(self) -> int:
        assert self.range is not None
        return int(min((self.range[1] - self.range[0]) / self._step() + 1e-9, 1e18)) + 1

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if isinstance(data.get("choose"), int):
            data = {**data, "choose": (data["choose"],) * 2}
        if isinstance(data.get("mix"), int):
            data = {**data, "mix": (1, data["mix"])}
        if data.get("only_with") and isinstance(substances := data.get("substances"), dict):
            choose = data.get("choose")
            if not (isinstance(choose, list | tuple) and choose and choose[0] == 0):
                data = {**data, "substances": {**substances, NOT_APPLIED: ""}}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}")
        if self.step is not None and self.range is None and self.mix is None:
            raise ValueError("step goes with range or mix; remove it")
        if self.range is not None and self.range[0] >= self.range[1]:
            raise ValueError("write range as [lowest, highest]")
        self._check_scale()
        if self.mix is not None:
            self._check_mix(*self.mix)
            count = count_mixtures(len(self.names), *self.mix, self._shares)
        else:
            count = self._steps() if self.range and self.step else len(self.listed)
        if not 0 < count <= MAX_LEVELS:
            remedy = "use a larger step" if self.range or self.mix else f"list 1 to {MAX_LEVELS:,}"
            raise ValueError(f"has {count:,} levels, and the limit is {MAX_LEVELS:,}; {remedy}")
        written = Counter(map(level_text, self.names or self.listed))
        if twice := [text for text, n in written.items() if n > 1]:
            raise ValueError(f"lists {', '.join(twice)} twice; keep one")
        if self.choose is not None:
            self._check_choose(*self.choose)
        self._check_by_name()
        return self

    def _check_scale(self) -> None:
        if self.scale is not None and not self.numeric:
            raise ValueError("scale goes with range or values; remove it")
        if self.scale == "log" and min(self.range or self.values or (1,)) <= 0:
            raise ValueError('with scale = "log", every level is above 0; raise the lowest')
        if self.scale == "log" and self.step is not None:
            raise ValueError(
                'scale = "log" has equal ratios, not a step; remove it, or list values'
            )

    def _check_by_name(self) -> None:
        if self.numeric and (self.max_wells or self.descriptors is not None):
            raise ValueError("max_wells and descriptors go with substances or labels; remove them")
        known = set(self.names)
        for name in self.max_wells:
            if name not in known:
                raise ValueError(f"max_wells: {name!r} is not a level; {nearest(name, self.names)}")
        if self.descriptors is not None:
            if missing := [n for n in self.names if n not in self.descriptors and self.adds(n)]:
                raise ValueError(f"its descriptors lack {', '.join(missing[:20])}; add a row each")
            if len(widths := set(map(len, self.descriptors.values()))) != 1 or 0 in widths:
                raise ValueError("descriptors: give every level the same count of numbers")

    def adds(self, name: str) -> bool:
        """Whether a name stands for something that is put in a well."""
        substance = (self.substances or {}).get(name)
        return bool(substance.smiles) if substance else name.casefold() != "none"

    def _check_mix(self, fewest: int, most: int) -> None:
        if self.numeric or self.choose is not None:
            raise ValueError("mix goes with substances or labels, and without choose; remove it")
        if self.step is not None and (self.step < 0.5 or snap(self._shares * self.step) != 100):
            raise ValueError("the step of a mixture is a percentage that divides 100, such as 10")
        limit = min(len(self.names), MAX_PARTS, self._shares)
        if not 1 <= fewest <= most or not 2 <= most <= limit:
            raise ValueError(f"write mix as the most parts in a mixture, from 2 to {limit}")
        if joined := [name for name in self.names if JOINER in name]:
            raise ValueError(f"{JOINER!r} joins the parts of a mixture; rename {joined[0]!r}")

    def _check_choose(self, fewest: int, most: int) -> None:
        if self.numeric:
            raise ValueError("choose goes with substances or labels; remove it")
        limit = min(len(self.names), MAX_CHOSEN)
        if not fewest <= most or not 1 <= most <= limit:
            raise ValueError(f"write choose as [fewest, most], with most from 1 to {limit}")
        if self.only_with and fewest > 1:
            raise ValueError("with only_with, choose must start from 0 or 1; change it")
        if joined := [name for name in self.levels if SET_JOINER in str(name)]:
            raise ValueError(f"{SET_JOINER!r} joins the members of a set; rename {joined[0]!r}")
