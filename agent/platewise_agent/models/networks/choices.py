"""A factor's choices, each a level or a set of them, and how alike they are.

The training rows alone set every scale, so no prediction depends on what else is asked.
"""

from collections.abc import Hashable
from dataclasses import dataclass, fields

import numpy as np
from scipy.spatial.distance import cdist

from platewise_agent.chemistry.similarity import descriptors, substructures
from platewise_agent.chemistry.tanimoto import Bags, numbered
from platewise_agent.space import EMPTY, Factor
from platewise_agent.space.factor import in_multiples

LANDMARKS = 192


@dataclass(frozen=True, eq=False)
class Described:
    """Some choices. `places` are numbers or descriptors, NaN where those are not known."""

    members: Bags
    substructures: Bags
    places: np.ndarray

    def __getitem__(self, indices: np.ndarray) -> "Described":
        return Described(*(getattr(self, part.name)[indices] for part in fields(self)))


@dataclass(frozen=True, eq=False)
class EncodedFactor:
    """One factor over n rows. `codes`, shape (n,), index the distinct choices.

    `features`, shape (choices, width), have inner products that reproduce the mean similarity.
    """

    choices: "Choices"
    codes: np.ndarray
    described: Described
    features: np.ndarray

    def take(self, rows: np.ndarray) -> "EncodedFactor":
        kept, codes = np.unique(self.codes[rows], return_inverse=True)
        return EncodedFactor(self.choices, codes, self.described[kept], self.features[kept])


class Choices:
    """What the training rows hold of one factor. `part` is the factor's slots of those rows."""

    def __init__(self, factor: Factor, part: np.ndarray) -> None:
        self._numeric, self._structures = factor.spec.numeric, bool(factor.spec.substances)
        self.view_count = 3 if self._numeric or self._structures else 1
        distinct, counts = np.unique(part, axis=0, return_counts=True)
        members, pieces, places = self._raw(factor, distinct)
        self._members, self._pieces = numbered(members), numbered(pieces)
        self._logarithmic = self._numeric and in_multiples(places[np.isfinite(places)])
        places = self._warped(places)
        known = np.ma.masked_invalid(places)
        self._centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        self._scale = np.divide(1, spread, out=0 * spread, where=spread > 1e-9)
        self._scale /= np.sqrt(np.count_nonzero(self._scale) or 1)
        # A choice that few rows share can be learnt only through those like it.
        repeats = len(part) / len(distinct)
        self.shares = np.array([0.6 * repeats / (repeats + 4), 1.0, 0.4][: self.view_count])
        self.shares /= self.shares.sum()
        mixed = np.random.default_rng(0).permutation(len(distinct))
        common = np.sort(mixed[np.argsort(-counts[mixed], kind="stable")[:LANDMARKS]])
        self._landmarks = self._describe(factor, distinct[common])
        sizes, axes = np.linalg.eigh(self._similarity(self._landmarks))
        self._whitener = axes / np.sqrt(sizes.clip(1e-4)) @ axes.T
        self.width = len(common)

    def column(self, factor: Factor, part: np.ndarray) -> EncodedFactor:
        """Any rows of the factor, which may have gained levels since training."""
        distinct, codes = np.unique(part, axis=0, return_inverse=True)
        described = self._describe(factor, distinct)
        return EncodedFactor(
            self, codes.ravel(), described, self._similarity(described) @ self._whitener
        )

    def views(self, left: Described, right: Described) -> np.ndarray:
        """Ways to be alike, each a kernel with a diagonal of 1: shape (views, left, right)."""
        same = left.members.tanimoto(right.members)
        if self.view_count == 1:
            return same[None]
        squared = cdist(left.places, right.places, "sqeuclidean")
        if self._numeric:
            near = np.exp(-squared / np.array([8.0, 1.0])[:, None, None])
            return np.stack([same, *np.where(np.isnan(near), same, near)])
        pieces = left.substructures.tanimoto(right.substructures)
        return np.stack([same, pieces, np.where(np.isnan(squared), same, np.exp(-0.5 * squared))])

    def _similarity(self, described: Described) -> np.ndarray:
        return np.tensordot(self.shares, self.views(described, self._landmarks), 1)

    def _describe(self, factor: Factor, distinct: np.ndarray) -> Described:
        members, pieces, places = self._raw(factor, distinct)
        return Described(
            Bags.of(members, self._members),
            Bags.of(pieces, self._pieces),
            (self._warped(places) - self._centre) * self._scale,
        )

    def _warped(self, places: np.ndarray) -> np.ndarray:
        return np.log(places.clip(1e-12)) if self._logarithmic else places

    def _raw(
        self, factor: Factor, distinct: np.ndarray
    ) -> tuple[list[set[Hashable]], list[set[Hashable]], np.ndarray]:
        held = [[level for level in row if level != EMPTY] for row in distinct.tolist()]
        members: list[set[Hashable]] = [{*levels} or {EMPTY} for levels in held]
        if self._structures:
            smiles = [[factor.smiles[level] for level in levels] or [""] for levels in held]
            pieces: list[set[Hashable]] = []
            places = []
            for own, row in zip(members, smiles, strict=True):
                known = [one for one in row if one is not None]
                pieces.append({piece for one in known for piece in substructures(one)} or own)
                places.append(descriptors(known or [""]).mean(axis=0) * (1 if known else np.nan))
            return members, pieces, np.array(places)
        if self._numeric:
            levels = [factor.levels[level] for (level,) in held]
            numbers = [np.nan if isinstance(level, str) else level for level in levels]
            return members, members, np.array(numbers, dtype=float)[:, None]
        return members, members, np.zeros((len(held), 0))
