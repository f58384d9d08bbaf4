"""The factors of a model that only describe another, as a cone angle does a ligand."""

from typing import NamedTuple

import numpy as np

from platewise_agent.intake.drafting import vocabulary
from platewise_agent.intake.drafting.survey import CERTAIN
from platewise_agent.models.protocol import Cases
from platewise_agent.models.schema import Input, Schema


class Description(NamedTuple):
    """`levels` has the describing factor's level for each of the `owner`'s levels in training."""

    owner: int
    levels: np.ndarray


def descriptions(schema: Schema, training: Cases) -> dict[int, Description]:
    """By the describing factor's number. As in a draft, no reagent or setting is one."""
    inputs, slots = schema.factors, training.space.layout.slots
    columns = {n: training.rows[:, slots[n]][:, 0] for n, x in enumerate(inputs) if not x.choose}
    order = sorted(columns, key=lambda n: (not _is_chosen(inputs[n]), -len(inputs[n].levels)))
    found: dict[int, Description] = {}
    for number in (n for n in order if not _is_chosen(inputs[n])):
        own = columns[number]
        agreement = ((np.bincount(own) / len(own)) ** 2).sum()
        for owner in order[: order.index(number)]:
            levels = np.zeros(len(inputs[owner].levels), dtype=int)
            levels[columns[owner]] = own
            follows = (levels[columns[owner]] == own).all()
            named = inputs[owner].kind != "values" and owner not in found
            if named and follows and agreement ** (len(own) - len(levels)) < CERTAIN:
                found.setdefault(number, Description(owner, levels))
    return found


def _is_chosen(one: Input) -> bool:
    if one.kind == "substances" or one.substrate or vocabulary.is_setting(one.column or one.name):
        return True
    return one.kind == "labels" and vocabulary.names_compounds(one.name)
