"""A factor as the models see it: numbered levels, and how alike they are."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platewise_agent.core.conditions import CLOSE_TO_PLAN, Level
from platewise_agent.space.census import EMPTY
from platewise_agent.spec import FactorSpec, Substance

BREADTH = 0.4  # a power below 1 widens a kernel, so that trends carry across unlike substances
FAR = 1e6


@dataclass(frozen=True, eq=False)
class Factor:
    """The first `offered` levels may be proposed. The rest occur in results only.

    `smiles` has each level's canonical SMILES, or None where it has no known structure.
    `structures` has the same by name, and so for the parts of mixtures too.
    If `anchored`, the offered levels alone set the scale of similarity, so that a saved model
    is the same whatever it is asked about.
    """

    name: str
    spec: FactorSpec
    levels: tuple[Level, ...]
    offered: int
    smiles: tuple[str | None, ...]
    structures: Mapping[str, str]
    anchored: bool = False

    @classmethod
    def of(
        cls, name: str, spec: FactorSpec, seen: Iterable[Level], retired: Mapping[str, Substance]
    ) -> "Factor":
        structures = {}
        if spec.substances:
            from platewise_agent.chemistry.structures import canonical

            substances = {**retired, **spec.substances}
            structures = {level: canonical(s.smiles) for level, s in substances.items()}

        # Sorted by structure, so that neither names nor their order in the file can sway a plate.
        def order(level: Level) -> tuple[list[tuple[str, float]], bool, Level]:
            parts = sorted((structures.get(name, ""), x) for name, x in spec.parts(level).items())
            return parts, isinstance(level, str), level

        members = {one for level in seen for one in _members(level)}
        levels = (*sorted(spec.levels, key=order), *sorted(members - {*spec.levels}, key=order))
        smiles = tuple(structures.get(str(level)) for level in levels)
        return cls(name, spec, levels, len(spec.levels), smiles, structures)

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
            found["trend"] = np.exp(-0.5 * (self.gaps / 0.8) ** 2)
            found["nearness"] = np.exp(-0.5 * (self.gaps / 0.25) ** 2)
        elif self.spec.mix is None:
            found |= self._between([str(level) for level in self.levels])
        else:
            parts = [self.spec.parts(level) or {str(level): 1.0} for level in self.levels]
            names = list(dict.fromkeys(name for one in parts for name in one))
            shares = np.array([[one.get(name, 0) for name in names] for one in parts])
            for kind, kernel in {"shares": np.eye(len(names)), **self._between(names)}.items():
                found[kind] = _bell(2 * shares @ kernel @ shares.T)
        return found

    @cached_property
    def gaps(self) -> np.ndarray:
        """Between the levels of a numeric factor, as shares of its span."""
        known = [i for i, level in enumerate(self.levels) if not isinstance(level, str)]
        position = FAR * np.arange(1.0, len(self.levels) + 1)  # a word is like no number
        position[known] = self._positions(known)
        return np.abs(position[:, None] - position)

    def _between(self, names: list[str]) -> dict[str, np.ndarray]:
        """How alike some named things are, by their structures and by the user's descriptors."""
        found = {}
        if self.spec.substances:
            from platewise_agent.chemistry.similarity import descriptors, tanimoto
            from platewise_agent.chemistry.sites import site_descriptors

            known = [i for i, name in enumerate(names) if name in self.structures]
            smiles = [self.structures[names[i]] for i in known]
            found["structure"] = _among(known, tanimoto(smiles), len(names))
            anchors = self._anchors(known)
            described = {
                "properties": descriptors(smiles),
                "site": site_descriptors(smiles, anchors),
            }
            for kind, features in described.items():
                if features is not None:
                    found[kind] = _among(known, radial(features, anchors) ** BREADTH, len(names))
        own = self.spec.descriptors or {}
        if known := [i for i, name in enumerate(names) if name in own]:
            features = np.array([own[names[i]] for i in known])
            found["descriptors"] = _among(known, radial(features), len(names))
        return found

    @cached_property
    def planned(self) -> np.ndarray:
        """For each level of a numeric factor, the offered one that it is close to, or itself."""
        planned = np.arange(len(self.levels))
        offered = np.array(self.levels[: self.offered], dtype=float)
        for index, level in enumerate(self.levels[self.offered :], start=self.offered):
            if isinstance(level, float):
                nearest = int(np.abs(offered - level).argmin())
                if math.isclose(offered[nearest], level, rel_tol=CLOSE_TO_PLAN):
                    planned[index] = nearest
        return planned

    @cached_property
    def likeness(self) -> np.ndarray:
        """What is assumed of the levels before any result."""
        kernels = list(self.similarities.values())
        return np.mean(kernels[1:] or kernels, axis=0) + 1e-3 * kernels[0]

    def _residual(self, tried: np.ndarray) -> np.ndarray:
        kernel = self.likeness
        return kernel - kernel[:, tried] @ np.linalg.solve(
            kernel[np.ix_(tried, tried)], kernel[tried]
        )

    def unexplained(self, tried: np.ndarray) -> np.ndarray:
        """The share of each level's effect that results at the `tried` levels leave unknown."""
        return np.diag(self._residual(tried)).clip(0, 1)

    def covering(self, tried: np.ndarray, count: int, rng: np.random.Generator) -> list[int]:
        """Offered levels in order, each the one that tells most about those still unknown."""
        residual = self._residual(tried)[: self.offered, : self.offered]
        order = [int(level) for level in tried if level < self.offered]
        known = len(order)
        luck = 1 + 0.02 * rng.random(self.offered)
        for _ in range(min(count, self.offered - known, max(8, 10**8 // self.offered**2))):
            gain = luck * np.einsum("ij,ij->j", residual, residual) / np.diag(residual).clip(1e-9)
            gain[order] = -1
            order.append(best := int(gain.argmax()))
            residual = residual - np.outer(residual[best], residual[best] / residual[best, best])
        return order[known:]

    def _anchors(self, known: list[int]) -> int:
        """How many of some levels, from the first, set the scale."""
        return sum(i < self.offered for i in known) if self.anchored else len(known)

    def _positions(self, known: list[int]) -> np.ndarray:
        """Values scaled to span about 0 to 1, by their logarithm if listed in multiples."""
        values = np.array([self.levels[i] for i in known], dtype=float)
        usual, listed = values[: self._anchors(known)], values[np.less(known, self.offered)]
        if self.spec.scale == "log":
            usual = usual[usual > 0]  # without the 0 where `only_with` is not met
        guessed = self.spec.values and self.spec.scale is None and in_multiples(listed)
        if usual.min() > 0 and (guessed or self.spec.scale == "log"):
            values, usual = np.log(values.clip(usual.min() / 100)), np.log(usual)
        return (values - usual.min()) / (np.ptp(usual) or 1)


def _among(known: list[int], kernel: np.ndarray, size: int) -> np.ndarray:
    """A kernel over some levels, with every other level like nothing but itself."""
    matrix = np.eye(size)
    matrix[np.ix_(known, known)] = kernel
    return matrix


def radial(features: np.ndarray, anchors: int | None = None) -> np.ndarray:
    """A kernel on `features`, shape (levels, features), standardized by the first `anchors`."""
    varied = features[:, np.ptp(features[:anchors], axis=0) > 1e-9]
    scaled = (varied - varied[:anchors].mean(axis=0)) / varied[:anchors].std(axis=0)
    return _bell(scaled @ scaled.T / max(scaled.shape[1], 1))


def _bell(products: np.ndarray) -> np.ndarray:
    """The Gaussian kernel of some vectors, from their dot products."""
    squared = np.diag(products)[:, None] + np.diag(products) - 2 * products
    return np.exp(-0.5 * squared.clip(0))


def _members(level: Level) -> tuple[Level, ...]:
    return level if isinstance(level, tuple) else (level,)


def in_multiples(numbers: np.ndarray) -> bool:
    """Whether numbers such as 1, 3, 10, 30 are spread more evenly by their logarithm."""
    if len(numbers) < 3 or numbers.min() <= 0 or numbers.max() < 8 * numbers.min():
        return False
    plain, logged = (np.diff(np.sort(values)) for values in (numbers, np.log(numbers)))
    return bool(logged.std() / logged.mean() < plain.std() / plain.mean())
