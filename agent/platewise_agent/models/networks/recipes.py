"""The two networks by name: their options, how each is built, and how long it is trained."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from platewise_agent.chemistry.structures import canonical
from platewise_agent.models.networks.gnn import UncertaintyNetwork
from platewise_agent.models.networks.graphs import graph_of
from platewise_agent.models.networks.heads import ReactionNetwork
from platewise_agent.models.networks.reactions import Reactions
from platewise_agent.models.networks.rrim import LogRrim
from platewise_agent.models.networks.training import Schedule
from platewise_agent.models.networks.transformer import pretrained
from platewise_agent.spec.section import Section
from platewise_agent.tables import read_table

MAX_EPOCHS = 200
MAX_ATOMS = 1_300_000
"""Unless `epochs` says otherwise, training ends once about this many atoms have been encoded."""


class Architecture(Section, ABC):
    needs_centres: ClassVar[bool]
    learning_rate: ClassVar[float]
    weight_decay: ClassVar[float]

    epochs: int | None = Field(default=None, ge=1, le=100_000)

    @abstractmethod
    def network(self, settings: int, ends: tuple[float, float] | None) -> ReactionNetwork:
        """Untrained, for so many features of settings and for these standardized bounds."""

    def prepare(self, network: ReactionNetwork, seed: int) -> None:
        """Whatever a new network learns before it sees a result."""

    def inputs(self) -> tuple[str, ...]:
        """The molecules that `prepare` learns from."""
        return ()

    @property
    def maps_atoms(self) -> bool:
        return False

    def schedule(self, reactions: Reactions) -> Schedule:
        count = len(reactions)
        sizes = np.array([len(graph_of(smiles).atoms) for smiles in reactions.smiles])
        codes = reactions.entries[..., 0]
        shares = np.bincount(codes[codes >= 0], minlength=len(sizes)).clip(0, count) / count
        # Where rows share their molecules, a large batch costs little more than a small one.
        size = 32 if len(sizes) > count else int(np.clip(count // 8, 128, 256))
        atoms = sizes @ (1 - (1 - shares) ** min(size, count)) + size
        epochs = min(MAX_EPOCHS, MAX_ATOMS / atoms / math.ceil(count / size))
        rate = self.learning_rate * math.sqrt(size / 256)
        return Schedule(self.epochs or max(round(epochs), 3), size, rate, self.weight_decay)


class Gnn(Architecture):
    needs_centres, learning_rate, weight_decay = False, 2e-3, 0.05

    share: float = Field(default=0.1, ge=0, le=1, alias="lambda")

    def network(self, settings: int, ends: tuple[float, float] | None) -> ReactionNetwork:
        return UncertaintyNetwork(settings, self.share)


class Rrim(Architecture):
    needs_centres, learning_rate, weight_decay = True, 1.5e-3, 0.05

    interaction: bool = True
    pretrain: str | None = Field(default=None, min_length=1)
    mapper: bool = False

    @property
    def maps_atoms(self) -> bool:
        return self.mapper

    def network(self, settings: int, ends: tuple[float, float] | None) -> ReactionNetwork:
        return LogRrim(settings, ends, self.interaction, self.pretrain is not None)

    def inputs(self) -> tuple[str, ...]:
        return _molecules_in(self.pretrain) if self.pretrain else ()

    def prepare(self, network: ReactionNetwork, seed: int) -> None:
        if self.pretrain:
            learnt = pretrained(self.inputs(), seed)
            network.get_submodule("features").load_state_dict(learnt.state_dict())


def _molecules_in(path: str) -> tuple[str, ...]:
    table = read_table(path, expect=["smiles"])
    column, found, faults = table.require("smiles"), set(), []
    for row, text in enumerate(table.column(column)):
        try:
            found.add(canonical(text))
        except ValueError as error:
            faults.append(f"{table.place(row, column)}: {error}; correct it")
    if faults or not found - {""}:
        raise table.error(faults or "has no molecules; add some in the column smiles")
    return tuple(sorted(found - {""}))
