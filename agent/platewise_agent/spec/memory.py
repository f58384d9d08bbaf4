"""`[memory]`: earlier experiments that the campaign starts from."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from platewise_agent.core.errors import nearest
from platewise_agent.spec.database import DatabaseUrl
from platewise_agent.spec.section import Name, Section

if TYPE_CHECKING:
    from platewise_agent.spec.campaign import Spec

MAX_LISTED = 1000


class OldTable(Section):
    """A table of earlier experiments, with the heading of its results as `target`.

    `columns` gives the heading for each factor that is not found by itself. `goal` says whether
    more or less of the results is good for the campaign, if they are not of its own target.
    """

    file: Name
    target: Name | None = None
    goal: Literal["max", "min"] | None = None
    sheet: Name | None = None
    unit: Literal["percent", "fraction"] | None = None
    nd: Literal["zero", "failed"] | None = None
    columns: dict[Name, Name] = {}
    ignore: tuple[Name, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data


class MemorySpec(Section):
    """Paths start from the campaign's folder, and may hold `*`."""

    campaigns: tuple[Name, ...] = Field(default=(), max_length=MAX_LISTED)
    databases: tuple[DatabaseUrl, ...] = Field(default=(), max_length=MAX_LISTED)
    tables: tuple[OldTable, ...] = Field(default=(), max_length=MAX_LISTED)

    @field_validator("campaigns", "databases", "tables", mode="before")
    @classmethod
    def _one_alone(cls, listed: Any) -> Any:
        return [listed] if isinstance(listed, str | dict) else listed

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.campaigns or self.databases or self.tables):
            raise ValueError("is empty; list campaigns, databases or tables, or remove it")
        return self

    def faults(self, spec: "Spec") -> Iterator[str]:
        """Columns for factors that the campaign lacks."""
        for number, table in enumerate(self.tables, start=1):
            for name in table.columns:
                if name not in (*spec.factors, *spec.reaction.substrates):
                    place = f"memory.tables (item {number}).columns"
                    yield f"{place}: {name!r} is not a factor; {nearest(name, spec.factors)}"
