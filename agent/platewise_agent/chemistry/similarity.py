"""Similarity matrices over substances."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors, rdPartialCharges

from platewise_agent.chemistry.structures import parse
from platewise_agent.chemistry.tanimoto import Bags, numbered

_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, includeChirality=True)
_GROUPS = rdFingerprintGenerator.GetMorganGenerator(radius=1, includeChirality=True)


def tanimoto(smiles: Sequence[str]) -> np.ndarray:
    """Tanimoto similarity of count fingerprints, shape (substances, substances)."""
    prints = [_fingerprint(one) for one in smiles]
    matrix = (bags := Bags.of(prints, numbered(prints))).tanimoto(bags)
    np.fill_diagonal(matrix, 1.0)  # a molecule with no atoms shares nothing with itself
    return matrix


@lru_cache(maxsize=65536)
def substructures(smiles: str) -> frozenset[tuple[int, int]]:
    """The atoms' surroundings that occur. Those within one bond, the groups, count three times."""
    molecule = parse(smiles)
    wide, near = (
        generator.GetSparseCountFingerprint(molecule).GetNonzeroElements()
        for generator in (_MORGAN, _GROUPS)
    )
    return frozenset((piece, copy) for piece in wide for copy in range(3 if piece in near else 1))


def descriptors(smiles: Sequence[str]) -> np.ndarray:
    """Size, shape, polarity and charge, shape (substances, descriptors)."""
    return np.array([_descriptors(one) for one in smiles])


def charges(molecule: Chem.Mol) -> np.ndarray:
    """Each atom's Gasteiger charge, or 0 where the method has no parameters."""
    rdPartialCharges.ComputeGasteigerCharges(molecule)
    found = [atom.GetDoubleProp("_GasteigerCharge") for atom in molecule.GetAtoms()]
    return np.nan_to_num(found, posinf=0, neginf=0)


@lru_cache(maxsize=16384)
def _fingerprint(smiles: str) -> frozenset[tuple[int, int]]:
    counts = _MORGAN.GetSparseCountFingerprint(parse(smiles)).GetNonzeroElements()
    return frozenset((piece, copy) for piece, count in counts.items() for copy in range(count))


@lru_cache(maxsize=16384)
def _descriptors(smiles: str) -> np.ndarray:
    molecule: Chem.Mol = parse(smiles)
    charge = charges(molecule) if smiles else np.zeros(1)
    elements = [atom.GetAtomicNum() for atom in molecule.GetAtoms()] or [0]
    log_p, refractivity = rdMolDescriptors.CalcCrippenDescriptors(molecule)
    counts = [
        rdMolDescriptors.CalcExactMolWt(molecule),
        molecule.GetNumHeavyAtoms(),
        abs(refractivity),
        rdMolDescriptors.CalcTPSA(molecule, includeSandP=True),
        rdMolDescriptors.CalcNumHBD(molecule),
        rdMolDescriptors.CalcNumHBA(molecule),
        rdMolDescriptors.CalcNumRotatableBonds(molecule),
        rdMolDescriptors.CalcNumAromaticRings(molecule),
        rdMolDescriptors.CalcNumAliphaticRings(molecule),
        rdMolDescriptors.CalcNumHeteroatoms(molecule),
        max(elements),
    ]
    fraction_sp3 = rdMolDescriptors.CalcFractionCSP3(molecule)
    return np.array([*np.log1p(counts), log_p, fraction_sp3, charge.min(), charge.max()])
