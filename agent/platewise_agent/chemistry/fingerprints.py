"""Molecules as bits: fingerprints, and the pieces that they fall into."""

from functools import cache, lru_cache

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Avalon import pyAvalonTools
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors

from platewise_agent.chemistry.structures import parse

LENGTHS = {"maccs": 166, "avalon": 1024, "ecfp4": 2048}

_AT_A_RING = Chem.MolFromSmarts("[R]-!@*")


@lru_cache(maxsize=32768)
def fingerprint(smiles: str, kind: str, length: int) -> np.ndarray:
    """Booleans of shape (length,). MACCS keys have their own length only."""
    molecule = parse(smiles)
    with rdBase.BlockLogs():
        if kind == "maccs":
            on = [key - 1 for key in rdMolDescriptors.GetMACCSKeysFingerprint(molecule).GetOnBits()]
        elif kind == "avalon":
            on = list(pyAvalonTools.GetAvalonFP(molecule, length).GetOnBits()) if smiles else []
        else:
            on = list(_morgan(length).GetFingerprint(molecule).GetOnBits())
    bits = np.zeros(length, dtype=bool)
    bits[on] = True
    bits.flags.writeable = False
    return bits


@cache
def _morgan(length: int) -> rdFingerprintGenerator.FingerprintGenerator64:
    return rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=length)


@lru_cache(maxsize=32768)
def pieces(smiles: str) -> frozenset[str]:
    """Ring systems and their substituents, with `*` where they join: `*Cl` and `*c1ccccn1`."""
    molecule = parse(smiles)
    joints = molecule.GetSubstructMatches(_AT_A_RING)
    if bonds := [molecule.GetBondBetweenAtoms(*pair).GetIdx() for pair in joints]:
        molecule = Chem.FragmentOnBonds(molecule, bonds, dummyLabels=[(0, 0)] * len(bonds))
    return frozenset(filter(None, Chem.MolToSmiles(molecule, isomericSmiles=False).split(".")))
