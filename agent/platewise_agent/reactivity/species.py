"""The reacting species that a SMILES stands for, drawn one way however it was written."""

import hashlib
from functools import cache, lru_cache

from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize
from rdkit.rdBase import BlockLogs

from platewise_agent.chemistry.structures import canonical, parse

# Resonance forms, redrawn as Mayr's database has them.
_REDRAWN = """\
enolate\t[O-;X1:1]-[C:2]=[C:3]>>[O+0:1]=[C:2]-[C-:3]
nitronate\t[C:1]=[N+:2](-[O-:3])-[O-:4]>>[C-:1]-[N+:2](=[O+0:3])-[O-:4]
keteniminate\t[C:1]=[C:2]=[N-:3]>>[C-:1]-[C:2]#[N+0:3]
imidate\t[O-;X1:1]-[C:2]=[N+0:3]>>[O+0:1]=[C:2]-[N-:3]
thiocarboxylate\t[O-:1]-[C:2]=[S:3]>>[O+0:1]=[C:2]-[S-:3]
ylide\t[C-:1]-[P+,S+:2]>>[C+0:1]=[*+0:2]
oxide\t[O-;X1:1]-[P+,S+:2]>>[O+0:1]=[*+0:2]
diazo\t[C-:1]-[N+:2]#[N:3]>>[C+0:1]=[N+:2]=[N-:3]
azide\t[N-:1]-[N+:2]#[N:3]>>[N+0:1]=[N+:2]=[N-:3]
iminium\t[C+;X3:1]-[N+0;X3:2]>>[C+0:1]=[N+:2]
oxocarbenium\t[C:1]=[O+;X2:2]>>[C+:1]-[O+0:2]
"""
_SPECTATORS = (
    "F[B-](F)(F)F",
    "F[P-](F)(F)(F)(F)F",
    "O=S(=O)([O-])C(F)(F)F",
    "[O-][Cl+3]([O-])([O-])[O-]",
    "C[N+](C)(C)C",
    "CC[N+](CC)(CC)CC",
    "CCCC[N+](CCCC)(CCCC)CCCC",
)


@lru_cache(maxsize=32768)
def species(smiles: str) -> str:
    """Canonical, without isotopes or inert counter-ions. A ValueError says what is wrong."""
    molecule = parse(canonical(smiles))
    for atom in molecule.GetAtoms():
        atom.SetIsotope(0)
    parts = canonical(Chem.MolToSmiles(molecule)).split(".")
    kept = {part for part in parts if part not in _spectators()} or set(parts)
    if len(kept) > 1 or not any(sign in "".join(kept) for sign in "+-"):
        return ".".join(sorted(kept))
    with BlockLogs():
        return canonical(Chem.MolToSmiles(_normalizer().normalize(parse(kept.pop()))))


@lru_cache(maxsize=32768)
def skeleton(smiles: str) -> int:
    """A hash of atoms, hydrogens and net charge, which resonance forms and stereoisomers share."""
    molecule = parse(smiles)
    bare = Chem.RWMol(molecule)
    Chem.RemoveStereochemistry(bare)
    for atom, drawn in zip(bare.GetAtoms(), molecule.GetAtoms(), strict=True):
        atom.SetNumExplicitHs(drawn.GetTotalNumHs())
        atom.SetNoImplicit(True)
        atom.SetFormalCharge(0)
        atom.SetIsAromatic(False)
        atom.SetNumRadicalElectrons(0)
    for bond in bare.GetBonds():
        bond.SetBondType(Chem.BondType.SINGLE)
        bond.SetIsAromatic(False)
    text = f"{Chem.MolToSmiles(bare, allHsExplicit=True)} {Chem.GetFormalCharge(molecule)}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])


@cache
def _spectators() -> frozenset[str]:
    return frozenset(map(canonical, _SPECTATORS))


@cache
def _normalizer() -> rdMolStandardize.Normalizer:
    return rdMolStandardize.NormalizerFromData(_REDRAWN, rdMolStandardize.CleanupParameters())
