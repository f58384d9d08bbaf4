"""`[plate]`: how many wells, in which format."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from agent.formats import FORMATS
from agent.spec.section import Count, Section

DEFAULT_SIZE = 50


class PlateSpec(Section):
    """`size` wells to fill, by default in the smallest format that holds them."""

    size: Count = Field(default=DEFAULT_SIZE, ge=1, le=max(FORMATS))
    format: Literal[24, 48, 96, 384, 1536] = 96

    @model_validator(mode="before")
    @classmethod
    def _fit_each_other(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if isinstance(size := data.get("size"), int):
            return {"format": min((n for n in FORMATS if n >= size), default=96), **data}
        if isinstance(wells := data.get("format"), int) and wells in FORMATS:
            return {"size": min(DEFAULT_SIZE, wells), **data}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size > self.format:
            raise ValueError(f"{self.size} wells do not fit format {self.format}; change one")
        return self
