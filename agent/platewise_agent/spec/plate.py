"""`[plate]`: how many wells, in which format, and what a plate must obey."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from platewise_agent.core.formats import FORMATS, ROW_NAMES, well_name, well_names
from platewise_agent.spec.kits import MAX_KITS, Kit
from platewise_agent.spec.section import Count, Name, Number, Section, unquoted

DEFAULT_SIZE = 50
MOST_WELLS = max(FORMATS)
MAX_CONTROLS = 96

_AREA = re.compile(r"([A-Z]{1,2})0?(\d{1,2})(?:[:-]([A-Z]{1,2})0?(\d{1,2}))?")


def wells_in(areas: Iterable[str]) -> list[str]:
    """The wells of some areas, each one well (`A1`) or a rectangle (`A1:H6`)."""
    wells = []
    for area in areas:
        found = _AREA.fullmatch("".join(area.upper().split()))
        if not found or not {found[1], found[3] or "A"} <= {*ROW_NAMES}:
            raise ValueError(f'{area!r} is no well; write "A1", or "A1:H6" for a rectangle')
        top, bottom = sorted(ROW_NAMES.index(row) for row in (found[1], found[3] or found[1]))
        left, right = sorted(int(column) for column in (found[2], found[4] or found[2]))
        wells += [well_name(r, c) for r in range(top, bottom + 1) for c in range(left - 1, right)]
        if len(wells) > 2 * MOST_WELLS:
            raise ValueError("names more wells than a plate has; list each once")
    return list(dict.fromkeys(wells))


def _areas(areas: tuple[str, ...]) -> tuple[str, ...]:
    wells_in(areas)
    return areas


Areas = Annotated[tuple[str, ...], AfterValidator(_areas)]
Positive = Annotated[int, Field(strict=True, ge=1, le=MOST_WELLS * 8)]


def _largest_map(kits: Any) -> set[str]:
    """The wells of the largest map among kits that have yet to be checked."""
    with suppress(ValidationError, TypeError):
        return max((set(Kit.model_validate(kit).at) for kit in kits), key=len, default=set())
    return set()


class Pin(Section):
    """A condition that the chemist wants run once. Factors that it leaves out are chosen."""

    condition: dict[Name, str | Number | tuple[Name, ...]] = Field(min_length=1)
    name: str = ""


class Control(Pin):
    """A condition on every plate, in so many `wells` or in those named."""

    wells: Positive | Areas = 1

    @field_validator("wells", mode="wrap")
    @classmethod
    def _count_or_names(cls, wells: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        with suppress(ValidationError):
            if found := handler([wells] if isinstance(wells, str) else wells):
                return found
        raise ValueError('give a number of wells, or their names, as in ["A1", "H12"]')

    @property
    def places(self) -> list[str | None]:
        """For each of its wells, the name if it has one."""
        return [None] * self.wells if isinstance(self.wells, int) else [*wells_in(self.wells)]


class PlateSpec(Section):
    """`size` wells to fill, by default in the smallest format that holds them.

    `stocks` names the factors that count towards `max_stocks`. The first `replicated` new
    conditions, or all, get `replicates` wells each. The best hit so far gets `reference` wells,
    and on the last plate of a budget the `confirm` best get two each. Each plate is set up in one
    `kit`, if there are any.
    """

    size: Count = Field(default=DEFAULT_SIZE, ge=1, le=MOST_WELLS)
    format: Literal[24, 48, 96, 384, 1536] = 96
    same: tuple[Name, ...] = ()
    max_levels: dict[Name, Positive] = {}
    max_stocks: Positive | None = None
    stocks: tuple[Name, ...] | None = None
    blocks: Areas = ()
    empty: Areas = ()
    controls: tuple[Control, ...] = Field(default=(), max_length=MAX_CONTROLS)
    pinned: tuple[Pin, ...] = Field(default=(), max_length=MOST_WELLS)
    replicates: Positive = 1
    replicated: Positive | None = None
    reference: Count = 0
    confirm: Count = 3
    kit: tuple[Kit, ...] = Field(default=(), max_length=MAX_KITS)

    @property
    def usable(self) -> list[str]:
        """The wells that may be filled, row by row."""
        empty, blocks = set(wells_in(self.empty)), set(wells_in(self.blocks))
        wells = (well for well in well_names(self.format) if well not in empty)
        wells = (well for well in wells if well in blocks or not blocks)
        return [w for w in wells if not self.kit or any(w in k.at or not k.at for k in self.kit)]

    def in_kit(self, kit: Kit) -> Self:
        """The plate that is set up in this one of its kits."""
        plate = self.model_copy(update={"kit": (kit,)})
        return plate.model_copy(update={"size": min(self.size, len(plate.usable))})

    @model_validator(mode="before")
    @classmethod
    def _fit_each_other(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        lists = {k: [x] for k in ("same", "stocks", "empty") if isinstance(x := data.get(k), str)}
        data = {key: unquoted(x) for key, x in data.items()} | lists
        try:
            empty, blocks = (set(wells_in(data.get(key, ()))) for key in ("empty", "blocks"))
        except (ValueError, TypeError, AttributeError):  # reported with the key, later
            empty = blocks = set()

        if mapped := _largest_map(data.get("kit")):
            blocks = blocks & mapped if blocks else mapped
            data = {"size": len(blocks - empty) or 1, **data}

        def room(wells: int) -> int:
            names = set(well_names(wells))
            return len((blocks or names) - empty) if empty | blocks <= names else 0

        if "format" not in data and isinstance(size := data.get("size"), int):
            return {"format": next((n for n in FORMATS if room(n) >= size), MOST_WELLS), **data}
        if isinstance(wells := data.get("format", 96), int) and wells in FORMATS:
            return {"size": min(DEFAULT_SIZE, room(wells) or wells), **data}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size > self.format:
            raise ValueError(f"{self.size} wells do not fit format {self.format}; change one")
        placed = [well for control in self.controls for well in control.places if well]
        names = set(well_names(self.format))
        listed = {"empty": wells_in(self.empty), "blocks": wells_in(self.blocks)}
        mapped = [well for kit in self.kit for well in kit.at]
        if len({kit.name for kit in self.kit}) < len(self.kit):
            raise ValueError("kit: two have the same name; give each its own")
        if len({frozenset(kit.factors) for kit in self.kit}) > 1:
            raise ValueError("kit: they fix different factors; give each the same columns")
        for key, wells in {**listed, "controls": placed, "kit": mapped}.items():
            if outside := [well for well in wells if well not in names]:
                raise ValueError(f"{key}: format {self.format} has no {outside[0]}; change one")
        if sum(len(wells_in([block])) for block in self.blocks) > len(listed["blocks"]):
            raise ValueError("blocks overlap; give each well to one block")
        free = set(self.usable)
        if self.size > len(free):
            cause = " and ".join(
                key for key, wells in {**listed, "the kit": mapped}.items() if wells
            )
            raise ValueError(
                f"size is {self.size}, and {len(free)} wells are left by {cause}; change one"
            )
        for well in placed:
            if well not in free:
                raise ValueError(
                    f"controls: {well} is empty, in no block or kit, or taken; use another"
                )
            free.remove(well)
        if (kept := sum(len(one.places) for one in self.controls) + self.reference) >= self.size:
            raise ValueError(
                f"controls and reference take {kept} wells, which leaves none of {self.size} for"
                " experiments; raise size"
            )
        if self.replicated is not None and self.replicates == 1:
            raise ValueError("replicated goes with replicates; add replicates = 2")
        return self
