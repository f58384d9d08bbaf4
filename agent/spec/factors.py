"""`[factors.NAME]`: something varied, and its levels."""

import math
from collections import Counter
from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_validator

from agent.conditions import SET_JOINER, level_text, snap
from agent.spec.edits import Column
from agent.spec.section import Count, Name, Number, Section

MAX_LEVELS = 2001
MAX_CHOSEN = 8
DEFAULT_STEPS = 20

_KINDS = ("substances", "labels", "values", "range")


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


class FactorSpec(Column):
    """Exactly one of `substances`, `labels`, `values` and `range` gives the levels.

    `renamed` maps old names of levels to new ones. `earlier` is the level that a new factor had
    in the wells from before it.
    """

    substances: dict[Name, Substance] | None = None
    labels: tuple[Name, ...] | None = None
    values: tuple[Number, ...] | None = None
    range: tuple[Number, Number] | None = None
    step: Number | None = Field(default=None, gt=0)
    unit: str = ""
    choose: tuple[Count, Count] | None = None
    renamed: dict[Name, Name] = {}
    earlier: Name | Number | tuple[Name, ...] | None = None

    @property
    def numeric(self) -> bool:
        return self.values is not None or self.range is not None

    @cached_property
    def levels(self) -> tuple[str, ...] | tuple[float, ...]:
        """The names or numbers on offer, in the file's order."""
        if self.range is not None:
            step = self._step()
            return tuple(snap(round(self.range[0] + i * step, 12)) for i in range(self._steps()))
        return self.values or self.labels or tuple(self.substances or ())

    def _step(self) -> float:
        """The stated step, or a round one that cuts the range into about twenty."""
        assert self.range is not None
        if self.step is not None:
            return self.step
        rough = snap((self.range[1] - self.range[0]) / DEFAULT_STEPS)
        decade = 10.0 ** math.floor(math.log10(rough))
        return max(m * decade for m in (1, 2, 5) if snap(m * decade) <= rough)

    def _steps(self) -> int:
        assert self.range is not None
        return int(min((self.range[1] - self.range[0]) / self._step() + 1e-9, 1e18)) + 1

    @model_validator(mode="before")
    @classmethod
    def _choose_exactly(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("choose"), int):
            return {**data, "choose": (data["choose"],) * 2}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}")
        if self.step is not None and self.range is None:
            raise ValueError("step goes with range; remove it")
        if self.range is not None and self.range[0] >= self.range[1]:
            raise ValueError("write range as [lowest, highest]")
        count = self._steps() if self.range is not None else len(self.levels)
        if not 0 < count <= MAX_LEVELS:
            remedy = "use a larger step" if self.range else f"list 1 to {MAX_LEVELS:,}"
            raise ValueError(f"has {count:,} levels, and the limit is {MAX_LEVELS:,}; {remedy}")
        if twice := [level_text(x) for x, n in Counter(self.levels).items() if n > 1]:
            raise ValueError(f"lists {', '.join(twice)} twice; keep one")
        if self.choose is not None:
            self._check_choose(*self.choose)
        return self

    def _check_choose(self, fewest: int, most: int) -> None:
        if self.numeric:
            raise ValueError("choose goes with substances or labels; remove it")
        limit = min(len(self.levels), MAX_CHOSEN)
        if not fewest <= most or not 1 <= most <= limit:
            raise ValueError(f"write choose as [fewest, most], with most from 1 to {limit}")
        if joined := [name for name in self.levels if SET_JOINER in str(name)]:
            raise ValueError(f"{SET_JOINER!r} joins the members of a set; rename {joined[0]!r}")
