"""A factor as the models see it: numbered levels, and how alike they are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agent.conditions import Level
from agent.space.census import EMPTY
from agent.spec import FactorSpec, Substance


@dataclass(frozen=True, eq=False)
class Factor:
    """The first `offered` levels may be proposed. The rest occur in results only.

    `smiles` has each level's canonical SMILES, or None where it has no known structure.
    """

    name: str
    spec: FactorSpec
    levels: tuple[Level, ...]
    offered: int
    smiles: tuple[str | None, ...]

    @classmethod
    def of(
        cls, name: str, spec: FactorSpec, seen: Iterable[Level], retired: Mapping[str, Substance]
    ) -> "Factor":
        structures = {}
        if spec.substances:
            from agent.chemistry.structures import canonical

            substances = {**retired, **spec.substances}
            structures = {level: canonical(s.smiles) for level, s in substances.items()}

        # Sorted by structure, so that neither names nor their order in the file can sway a plate.
        def order(level: Level) -> tuple[str, bool, Level]:
            return structures.get(str(level), ""), isinstance(level, str), level

        members = {one for level in seen for one in _members(level)}
        levels = (*sorted(spec.levels, key=order), *sorted(members - {*spec.levels}, key=order))
        smiles = tuple(structures.get(str(level)) for level in levels)
        return cls(name, spec, levels, len(spec.levels), smiles)

    @property
    def choose(self) -> tuple[int, int]:
        """The fewest and the most levels in one proposed condition."""
        return self.spec.choose or (1, 1)

    @cached_property
    def _indices(self) -> dict[Level, int]:
        return {level: index for index, level in enumerate(self.levels)}

    def encode(self, level: Level, slots: int) -> list[int]:
        indices = sorted((self._indices[one] for one in _members(level)), reverse=True)
        return indices + [EMPTY] * (slots - len(indices))

    def decode(self, indices: Iterable[int]) -> Level:
        members = [self.levels[index] for index in indices if index != EMPTY]
        return tuple(sorted(map(str, members))) if self.spec.choose else members[0]

    @cached_property
    def similarities(self) -> dict[str, np.ndarray]:
        """Ways for levels to be alike, each a kernel of shape (levels, levels), diagonal 1."""
        found = {"identity": np.eye(len(self.levels))}
        if self.spec.numeric:
            known = [i for i, level in enumerate(self.levels) if not isinstance(level, str)]
            position = self._positions(np.array([self.levels[i] for i in known], dtype=float))
            gap = np.abs(position[:, None] - position)
            found["trend"] = self._among(known, np.exp(-0.5 * (gap / 0.8) ** 2))
            found["nearness"] = self._among(known, np.exp(-0.5 * (gap / 0.25) ** 2))
        elif self.spec.substances:
            from agent.chemistry.similarity import descriptors, tanimoto

            known = [i for i, smiles in enumerate(self.smiles) if smiles is not None]
            smiles = [smiles for smiles in self.smiles if smiles is not None]
            found["structure"] = self._among(known, tanimoto(smiles))
            found["properties"] = self._among(known, radial(descriptors(smiles)))
        return found

    def _positions(self, values: np.ndarray) -> np.ndarray:
        """Values scaled to span about 0 to 1, by their logarithm if listed in multiples."""
        if self.spec.values and values.min() > 0 and values.max() >= 8 * values.min():
            even = [np.diff(v[: self.offered]) for v in (values, np.log(values))]
            if self.offered > 2 and even[1].std() / even[1].mean() < even[0].std() / even[0].mean():
                values = np.log(values)
        return (values - values.min()) / (np.ptp(values) or 1)

    def _among(self, known: list[int], kernel: np.ndarray) -> np.ndarray:
        """A kernel over some levels, with every other level like nothing but itself."""
        matrix = np.eye(len(self.levels))
        matrix[np.ix_(known, known)] = kernel
        return matrix


def radial(features: np.ndarray) -> np.ndarray:
    """A kernel on the standardized columns of `features`, shape (levels, features)."""
    varied = features[:, np.ptp(features, axis=0) > 1e-9]
    scaled = (varied - varied.mean(axis=0)) / varied.std(axis=0)
    products = scaled @ scaled.T / max(scaled.shape[1], 1)
    squared = np.diag(products)[:, None] + np.diag(products) - 2 * products
    return np.exp(-0.5 * squared.clip(0))


def _members(level: Level) -> tuple[Level, ...]:
    return level if isinstance(level, tuple) else (level,)
