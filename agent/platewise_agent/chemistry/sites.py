"""The surroundings of the atom that a factor's substances have in common.

Ligands differ where it matters at their phosphorus, and alcohols at their hydroxyl. Descriptors of
the whole molecule drown that out.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rdkit import Chem
from rdkit.Chem.EState import EStateIndices

from platewise_agent.chemistry.similarity import charges
from platewise_agent.chemistry.structures import parse

SITES = (
    *("[PX3,PH]", "[B]", "[NX3H2]", "[OX2H]", "[SX4]", "[Cl,Br,I;+0]"),
    *("[O-]", "[#7]", "[#8]"),
)
"""The first of these that enough of the substances have is their site."""
SHARED_BY = 0.7

_PATTERNS = {site: Chem.MolFromSmarts(site) for site in SITES}


def site_descriptors(smiles: Sequence[str], anchors: int) -> np.ndarray | None:
    """Shape (substances, descriptors), or None if the first `anchors` share no site.

    A substance without the site gets the average of those.
    """
    for site in SITES:
        holding = sum(site in _sites_in(one) for one in smiles[:anchors])
        if holding and holding >= SHARED_BY * anchors:
            found = [_around(one, site) for one in smiles]
            average = np.mean([x for x in found[:anchors] if x is not None], axis=0)
            return np.array([average if x is None else x for x in found])
    return None


@lru_cache(maxsize=65536)
def _sites_in(smiles: str) -> frozenset[str]:
    molecule = parse(smiles)
    return frozenset(site for site in SITES if molecule.HasSubstructMatch(_PATTERNS[site]))


@lru_cache(maxsize=65536)
def _around(smiles: str, site: str) -> np.ndarray | None:
    """The element, charge, crowding and conjugation at the heaviest, most positive match."""
    molecule = parse(smiles)
    matches = [match[0] for match in molecule.GetSubstructMatches(_PATTERNS[site])]
    if not matches:
        return None
    atoms = list(molecule.GetAtoms())
    element = np.array([atom.GetAtomicNum() for atom in atoms])
    aromatic = np.array([atom.GetIsAromatic() for atom in atoms])
    in_ring = np.array([atom.IsInRing() for atom in atoms])
    charge, state = charges(molecule), EStateIndices(molecule)
    at = max(matches, key=lambda index: (element[index], charge[index]))
    bonds = Chem.GetDistanceMatrix(molecule)[at]
    nearness = (bonds > 0) / bonds.clip(1) ** 2
    return np.array(
        [
            *(element[at], state[at], charge[at]),
            *((bonds == n).sum() for n in (2, 3, 4)),
            *(aromatic[bonds == n].sum() for n in (1, 2)),
            in_ring[bonds == 1].sum(),
            nearness.sum(),
            nearness @ ~np.isin(element, (5, 6, 15)),
            nearness @ state,
        ],
        dtype=float,
    )
