"""Ways to hold pairs or molecules back from a model of reactivity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2

from platewise_agent.chemistry.fingerprints import fingerprint
from platewise_agent.reactivity.measured import Measured
from platewise_agent.reactivity.sites import ROLES, Role
from platewise_agent.reactivity.species import skeleton

CLUSTERS = 8
FOLDS = 5
TEST_SHARE = 0.1
_RESTARTS = 5


@dataclass(frozen=True, eq=False)
class PairSplit:
    """Masks of shape (nucleophiles, electrophiles)."""

    train: np.ndarray
    test: np.ndarray

    def reversed(self) -> "PairSplit":
        return PairSplit(self.test, self.train)


def fingerprints(smiles: Sequence[str]) -> np.ndarray:
    """Shape (molecules, 1024), as the paper clusters them."""
    return np.array([fingerprint(one, "ecfp4", 1024) for one in smiles], np.float32)


def structures(smiles: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The first entry of each structure, and each entry's structure. Stereoisomers are one."""
    keys = [skeleton(one) for one in smiles]
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def clusters(smiles: Sequence[str], seed: int) -> np.ndarray:
    """Each entry's K-means cluster: the tightest of a few tries."""
    first, structure = structures(smiles)
    points, rng = fingerprints([smiles[i] for i in first]), np.random.default_rng(seed)
    tries = [kmeans2(points, CLUSTERS, 20, minit="++", seed=rng) for _ in range(_RESTARTS)]
    _, labels = min(tries, key=lambda found: ((points - found[0][found[1]]) ** 2).sum())
    return labels[structure]


def random_pairs(measured: Measured, seed: int) -> PairSplit:
    shape = len(measured.nucleophiles), len(measured.electrophiles)
    test = np.random.default_rng(seed).random(shape) < TEST_SHARE
    return PairSplit(~test, test)


def by_cluster(measured: Measured, role: Role, seed: int) -> Iterator[PairSplit]:
    """Each cluster of one role held back in turn, with all molecules of the other role."""
    labels = clusters(measured.smiles(role), seed)
    shape = len(measured.nucleophiles), len(measured.electrophiles)
    for label in np.unique(labels):
        held = labels == label
        test = np.broadcast_to(held[:, None] if role == "nucleophile" else held, shape)
        yield PairSplit(~test, test)


def by_structure(measured: Measured, seed: int) -> Iterator[PairSplit]:
    """A random fifth of the structures of each role held back in turn, and tested together."""
    rng, folds = np.random.default_rng(seed), []
    for role in ROLES:
        first, structure = structures(measured.smiles(role))
        folds.append((rng.permutation(len(first)) % FOLDS)[structure])
    for fold in range(FOLDS):
        rows, columns = folds[0][:, None] == fold, folds[1] == fold
        yield PairSplit(~rows & ~columns, rows & columns)
