"""Cases as the networks read them: molecules with roles, a centre, and the other settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.progress import track
from platewise_agent.models.networks.centres import Centre, find_centre, likely_centre
from platewise_agent.models.networks.choices import Choices
from platewise_agent.models.networks.graphs import Molecules, graph_of
from platewise_agent.models.protocol import Cases
from platewise_agent.models.reactions import parse_reaction
from platewise_agent.space import EMPTY

REACTANT, REAGENT, PRODUCT = range(3)
NO_SUBSTRATE = "*"
"""Stands in for the reactants where the table names none."""


@dataclass(frozen=True)
class ReactionGraph:
    """Canonical SMILES. The reactants are the molecules of the `centre`."""

    centre: Centre
    reagents: tuple[str, ...]
    product: str

    @property
    def roles(self) -> list[tuple[str, int]]:
        return [
            *((smiles, REACTANT) for smiles in sorted(self.centre.atoms)),
            *((smiles, REAGENT) for smiles in self.reagents),
            *[(self.product, PRODUCT)] * bool(self.product),
        ]


class Reader:
    """Reads any cases as it read the `training` ones.

    Without `centres`, as for a network that has no use for them, every molecule is a reagent.
    """

    def __init__(self, training: Cases, centres: bool, mapper: bool = False) -> None:
        self._centres, self._mapper = centres, mapper
        self._settings = {
            number: Choices(factor, np.arange(factor.offered)[:, None])
            for number, factor in enumerate(training.space.factors)
            if None in factor.smiles[: factor.offered]
        }
        self.setting_count = sum(choices.width for choices in self._settings.values())
        self._outcomes: dict[tuple[str, ...], set[tuple[str, str]]] = {}
        self._went_without = not all(training.products or ())
        if training.products:
            outcomes = zip(
                training.products, training.reactions or [""] * len(training), strict=True
            )
            for substrates, outcome in zip(
                training.molecules(training.substrates), outcomes, strict=True
            ):
                self._outcomes.setdefault(substrates, set()).add(outcome)

    def __call__(self, cases: Cases) -> "Reactions":
        substrates = cases.molecules(cases.substrates)
        if not self._outcomes:
            outcomes = [("", "")] * len(cases)
        elif cases.products:
            stated = zip(cases.products, cases.reactions or [""] * len(cases), strict=True)
            outcomes = [
                outcome if outcome[0] or self._went_without else self._recalled(key)
                for outcome, key in zip(stated, substrates, strict=True)
            ]
        else:
            outcomes = list(map(self._recalled, substrates))
        keys = list(zip(cases.molecules(), substrates, outcomes, strict=True))
        read = {
            key: self._reaction(*key) for key in track(dict.fromkeys(keys), "Reading reactions")
        }
        settings = [np.zeros((len(cases), 0))]
        for number, choices in self._settings.items():
            part = cases.rows[:, cases.space.layout.slots[number]]
            column = choices.column(cases.space.factors[number], part.reshape(-1, 1).clip(0))
            features = column.features[column.codes.reshape(part.shape)]
            settings.append((features * (part != EMPTY)[..., None]).sum(axis=1))
        return Reactions.of([read[key] for key in keys], np.hstack(settings))

    def _recalled(self, substrates: tuple[str, ...]) -> tuple[str, str]:
        """What these substrates gave in training."""
        outcomes = self._outcomes.get(substrates, set())
        if len({product for product, _ in outcomes}) != 1:
            raise PlatewiseError(
                f"the model was fitted with products, and knows no single product of "
                f"{' + '.join(substrates) or 'these reagents'}; give a table with the product "
                "column, or fit the model to a table without it"
            )
        return min(outcomes)

    def _reaction(
        self, molecules: tuple[str, ...], substrates: tuple[str, ...], outcome: tuple[str, str]
    ) -> ReactionGraph:
        (product, written), centre = outcome, Centre({}, "none")
        if self._centres:
            # Substrates come first, so that a reagent is not taken for one that fits as well.
            partners = parse_reaction(written).reactants if written else substrates
            centre = find_centre(partners, product, written, self._mapper and bool(written))
            if not centre.atoms and molecules != partners:
                centre = find_centre(molecules, product, mapper=self._mapper and not written)
            if not centre.atoms:
                centre = likely_centre(substrates)
            if not centre.atoms:
                centre = Centre({NO_SUBSTRATE: [0]}, "none")
        reagents = tuple(smiles for smiles in molecules if smiles not in centre.atoms)
        return ReactionGraph(centre, reagents or (NO_SUBSTRATE,), product)


@dataclass(frozen=True, eq=False)
class Batch:
    """Reactions as tensors. An entry is one molecule in one reaction.

    Entries have their `rows`, their index among the `molecules`, and their `roles`. Atoms of
    centres have their entry, and their index among all atoms. `settings` is (rows, features).
    """

    molecules: Molecules
    settings: Tensor
    rows: Tensor
    members: Tensor
    roles: Tensor
    centre_entries: Tensor
    centre_atoms: Tensor

    def __len__(self) -> int:
        return len(self.settings)


@dataclass(frozen=True, eq=False)
class Reactions:
    """`entries` is (n, slots, 2): an index into `smiles`, and a role.

    `centres` is (n, most atoms, 2): a slot, and an atom of its molecule. Both are padded with -1.
    """

    listed: Sequence[ReactionGraph]
    smiles: Sequence[str]
    entries: np.ndarray
    centres: np.ndarray
    settings: np.ndarray
    _last: dict[object, Molecules] = field(default_factory=dict)

    @classmethod
    def of(cls, listed: Sequence[ReactionGraph], settings: np.ndarray) -> "Reactions":
        roles = [reaction.roles for reaction in listed]
        smiles = sorted({one for row in roles for one, _ in row})
        codes = {one: code for code, one in enumerate(smiles)}
        entries = [[(codes[one], role) for one, role in row] for row in roles]
        centres = [
            [(slot, atom) for slot, (_, atoms) in enumerate(sorted(held.items())) for atom in atoms]
            for held in (reaction.centre.atoms for reaction in listed)
        ]
        return cls(listed, smiles, _padded(entries), _padded(centres), settings)

    def __len__(self) -> int:
        return len(self.listed)

    def batch(self, indices: np.ndarray, like: Tensor, share: bool = True) -> Batch:
        """Some reactions. With `share`, a molecule is encoded once however many rows hold it."""
        entries, centres = self.entries[indices], self.centres[indices]
        filled = entries[..., 0] >= 0
        codes, roles = entries[filled].T
        members = np.arange(len(codes))
        if share:
            codes, members = np.unique(codes, return_inverse=True)
        key = (codes.tobytes(), like.dtype, like.device)
        if key not in self._last:  # a screen's batches mostly hold the same molecules
            self._last.clear()
            self._last[key] = Molecules([graph_of(self.smiles[code]) for code in codes], like)
        molecules, (row, place) = self._last[key], np.nonzero(centres[..., 0] >= 0)
        slot, atom = centres[row, place].T
        entry = (filled.cumsum() - 1).reshape(filled.shape)[row, slot]
        parts = (
            np.nonzero(filled)[0],
            members,
            roles,
            entry,
            molecules.starts[members[entry]] + atom,
        )
        settings = torch.tensor(self.settings[indices]).to(like)
        return Batch(molecules, settings, *map(molecules.indices, parts))


def _padded(rows: Sequence[Sequence[tuple[int, int]]]) -> np.ndarray:
    width = max(map(len, rows))
    filled = [[*row, *[(-1, -1)] * (width - len(row))] for row in rows]
    return np.array(filled, dtype=int).reshape(len(rows), width, 2)
