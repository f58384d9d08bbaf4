"""The base of every table in the campaign file, and its faults in a chemist's words."""

import re
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from platewise_agent.core.conditions import snap
from platewise_agent.core.errors import nearest

MAX_NAME_LENGTH = 2000  # a table's levels may be named by their SMILES

_PLAIN = {
    "missing": "is required; add it",
    "tuple_type": "should be a list in square brackets",
    "dict_type": "should be a table",
    "model_type": "should be a table",
    "string_type": "should be text in quotes",
    "float_type": "should be a number, without quotes or a unit",
    "int_type": "should be a whole number, without quotes",
    "string_too_short": "should not be empty",
}


def _printable(name: str) -> str:
    if name != name.strip() or any(ord(character) < 32 for character in name):
        raise ValueError(f"{name!r} has a line break, a tab or a space at one end; remove it")
    return name


def unquoted(value: Any) -> Any:
    """The number that `"48"` or `"0.5"` can only mean. Anything else is left as it is."""
    if isinstance(value, str) and re.fullmatch(r"[+-]?\d{1,19}(\.\d{1,19})?", value.strip()):
        return float(value) if "." in value else int(value)
    return value


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_printable)]
Number = Annotated[
    float, Field(strict=True, ge=-1e15, le=1e15), AfterValidator(snap), BeforeValidator(unquoted)
]
Count = Annotated[int, Field(strict=True, ge=0), BeforeValidator(unquoted)]


class Section(BaseModel):
    """A frozen table that refuses unknown keys, naming the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="wrap")
    @classmethod
    def _plain_faults(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return handler(cls._in_any_case(data))
        except ValidationError as error:
            details = [
                InitErrorDetails(
                    type=PydanticCustomError("fault", "{text}", {"text": cls._explain(fault)}),
                    loc=fault["loc"],
                    input=fault["input"],
                )
                for fault in error.errors()
            ]
            raise ValidationError.from_exception_data(cls.__name__, details) from None

    @classmethod
    def _in_any_case(cls, data: Any) -> Any:
        """`goal = "Max"`: where a key takes one of a few words, their case does not matter."""
        if not isinstance(data, dict):
            return data
        words = _words(cls)
        return data | {
            key: words[key].get(text.strip().casefold(), text)
            for key, text in data.items()
            if key in words and isinstance(text, str)
        }

    @classmethod
    def _explain(cls, fault: ErrorDetails) -> str:
        if fault["type"] == "extra_forbidden":
            keys = (field.alias or name for name, field in cls.model_fields.items())
            return f"unknown key; {nearest(str(fault['loc'][-1]), keys)}"
        if fault["type"] in ("too_long", "string_too_long"):
            what = "entries" if fault["type"] == "too_long" else "characters"
            return f"has more than {fault['ctx']['max_length']:,} {what}, the limit; shorten it"
        message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if fault["type"] == "tuple_type" and isinstance(fault["input"], dict):
            return "should be a list in square brackets; a heading takes two, as in [[require]]"
        return _PLAIN.get(fault["type"], message)


@cache
def _words(model: type[BaseModel]) -> dict[str, dict[str, str]]:
    """By key, the words that it takes, under their lower case."""
    return {
        key: {word.casefold(): word for word in get_args(kind) if isinstance(word, str)}
        for key, field in model.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if get_origin(kind) is Literal
    }


def faults_of(error: ValidationError, *within: str) -> list[str]:
    """A line per fault, each starting with its place, such as `factors.base.choose`."""
    lines = []
    for fault in error.errors():
        parts = (*within, *(part for part in fault["loc"] if part != "[key]"))
        place = "".join(f" (item {p + 1})" if isinstance(p, int) else f".{p}" for p in parts)
        if not place.isprintable():  # a terminal would obey it
            place = repr(place)[1:-1]
        lines.append(f"{place[1:]}: {fault['msg']}" if place else fault["msg"])
    return lines
