"""`[plate] kit`: vials that come pre-dosed, as a fixed map of wells or loose."""

from collections.abc import Mapping
from functools import cached_property

from pydantic import Field

from platewise_agent.core.conditions import Condition, level_text
from platewise_agent.spec.section import Count, Name, Number, Section

MAX_KITS = 12
MAX_VIALS = 1536


class Vials(Section):
    """`count` vials that fix the same `levels`. Those of a map stand in its `wells`.

    `micromoles` or `milligrams` is what each holds, if the kit says.
    """

    levels: dict[Name, str | Number | tuple[Name, ...]] = Field(min_length=1)
    count: Count
    wells: tuple[str, ...] = ()
    micromoles: Number | None = None
    milligrams: Number | None = None

    @property
    def name(self) -> str:
        return ", ".join(map(level_text, self.levels.values()))

    def held(self, mw: float | None, purity: float) -> float | None:
        """The µmol in a vial, if that is known. `purity` is a fraction."""
        if self.micromoles is None and self.milligrams is not None and mw:
            return 1000 * self.milligrams * purity / mw
        return self.micromoles


class Kit(Section):
    """A plate uses up one of the `copies` of a map. Loose vials last until they are taken."""

    name: Name
    vials: tuple[Vials, ...] = Field(min_length=1, max_length=MAX_VIALS)
    copies: Count | None = None

    @property
    def factors(self) -> tuple[str, ...]:
        return tuple(self.vials[0].levels)

    @cached_property
    def at(self) -> dict[str, Vials]:
        """By well. It is empty for loose vials."""
        return {well: vials for vials in self.vials for well in vials.wells}

    @cached_property
    def _by_levels(self) -> dict[tuple, Vials]:
        return {tuple(vials.levels.values()): vials for vials in self.vials}

    def vials_for(self, condition: Condition) -> Vials | None:
        return self._by_levels.get(tuple(map(condition.get, self.factors)))

    def misfits(self, wells: Mapping[str, Condition]) -> list[str]:
        """The wells of a plate that this kit has no vial for."""
        return [
            well
            for well, condition in wells.items()
            if (vials := self.vials_for(condition)) is None
            or (self.at and self.at.get(well) is not vials)
        ]


def kit_of(kits: tuple[Kit, ...], wells: Mapping[str, Condition], note: str = "") -> Kit | None:
    """The kit that a plate is set up in: among those that fit, the one that its note names."""
    fitting = [kit for kit in kits if not kit.misfits(wells)]
    return min(fitting, key=lambda kit: kit_note(kit) not in note, default=None)


def kit_note(kit: Kit) -> str:
    return f"Uses the kit {kit.name}."
