"""`[reaction]`: what is made, and from what."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, model_validator

from platewise_agent.core.conditions import Condition, Level, level_text
from platewise_agent.spec.section import Name, Number, Section

if TYPE_CHECKING:
    from platewise_agent.spec.campaign import Spec

MAX_SUBSTRATES = 10
MAX_PRODUCTS = 2500
PRODUCT_HEADINGS = ("product", "product smiles")


@lru_cache(maxsize=4 * MAX_PRODUCTS)
def _structure(text: str) -> str:
    from platewise_agent.chemistry.names import smiles_or_name

    if not (smiles := smiles_or_name(text)):
        raise ValueError("is empty; give a SMILES")
    return smiles


Structure = Annotated[str, AfterValidator(_structure)]
"""A SMILES or a built-in reagent's name, kept as a canonical SMILES."""


class WellReaction(NamedTuple):
    """One well's substrates by role, and its product, as canonical SMILES."""

    substrates: dict[str, str]
    product: str | None

    @property
    def smiles(self) -> str:
        return f"{'.'.join(self.substrates.values())}>>{self.product or ''}"


class Product(Section):
    """The `product` of the wells that have these `levels`, which a file writes beside it."""

    levels: dict[Name, Name | Number] = Field(min_length=1)
    product: Structure

    @model_validator(mode="before")
    @classmethod
    def _levels_beside(cls, data: Any) -> Any:
        if not isinstance(data, dict) or isinstance(data.get("levels"), dict):
            return data
        own = {key: x for key, x in data.items() if key == "product"}
        return {**own, "levels": {key: x for key, x in data.items() if key not in own}}


class ReactionSpec(Section):
    """`substrates` are those of every well, by role. `kind` is any text, such as "suzuki".

    `products` replace `product` in the wells that they name.
    """

    kind: Name | None = None
    substrates: dict[Name, Structure] = Field(default={}, max_length=MAX_SUBSTRATES)
    product: Structure | None = None
    products: tuple[Product, ...] = Field(default=(), max_length=MAX_PRODUCTS)

    @cached_property
    def deciding(self) -> tuple[str, ...]:
        """The factors that `products` depend on."""
        return tuple(self.products[0].levels) if self.products else ()

    @cached_property
    def _by_levels(self) -> dict[tuple[Level | None, ...], str]:
        return {tuple(map(one.levels.get, self.deciding)): one.product for one in self.products}

    def listed_product(self, condition: Condition) -> str | None:
        return self._by_levels.get(tuple(map(condition.get, self.deciding)))

    def faults(self, spec: "Spec") -> Iterator[str]:
        """Products that fit no well, or the wells of another product."""
        from platewise_agent.spec.plate_rules import level_fault

        seen: dict[tuple, str] = {}
        for number, one in enumerate(self.products, start=1):
            place, key = f"reaction.products (item {number})", tuple(sorted(one.levels.items()))
            if set(one.levels) != set(self.deciding):
                yield f"{place}: give {' and '.join(self.deciding)}, as the first item does"
            elif seen.setdefault(key, one.product) != one.product:
                levels = ", ".join(map(level_text, one.levels.values()))
                yield f"{place}: {levels} has another product above; keep one"
            found = (level_fault(spec, name, level) for name, level in one.levels.items())
            yield from (f"{place}: {fault}" for fault in found if fault)
        for role in self.substrates.keys() & spec.factors.keys():
            if not spec.factors[role].numeric:
                yield f"reaction.substrates: {role} is also a factor; remove it here"
        for name, factor in spec.factors.items():
            for level, substance in (factor.substances or {}).items():
                try:
                    _product_in(substance.columns)
                except ValueError as error:
                    yield f"factors.{name}: the product of {level}: {error}; correct it"


def _product_in(columns: Mapping[str, str]) -> str | None:
    """The product in a row of a reagent list. A catalogue's product number is no structure."""
    from platewise_agent.chemistry.names import looks_like_smiles

    for heading, text in columns.items():
        if heading.casefold().replace("_", " ") in PRODUCT_HEADINGS and looks_like_smiles(text):
            return None if " " in text else _structure(text)
    return None


def substrate_factors(spec: "Spec") -> tuple[str, ...]:
    marked = {*(spec.substrates.factors if spec.substrates else ()), *spec.reaction.deciding}
    return tuple(
        name
        for name, factor in spec.factors.items()
        if name in marked or any(_product_in(s.columns) for s in (factor.substances or {}).values())
    )


def reaction_in(spec: "Spec", condition: Condition) -> WellReaction:
    substrates, product = dict(spec.reaction.substrates), spec.reaction.listed_product(condition)
    for name in spec.substrate_factors:
        substance = (spec.factors[name].substances or {}).get(str(condition.get(name)))
        if substance and substance.smiles:
            substrates[name] = _structure(substance.smiles)
            product = product or _product_in(substance.columns)
    return WellReaction(substrates, product or spec.reaction.product)
