"""Reading SMILES."""

from functools import lru_cache

from rdkit import Chem, rdBase

MAX_SMILES_LENGTH = 2000

_PARSER = Chem.SmilesParserParams()
_PARSER.parseName = False  # otherwise "CC O" is ethane, named O
_PARSER.sanitize = False


def parse(smiles: str) -> Chem.Mol:
    """A molecule, with no atoms for the empty text. A ValueError says what is wrong."""
    if len(smiles) > MAX_SMILES_LENGTH:
        raise ValueError(f"the SMILES is longer than {MAX_SMILES_LENGTH:,} characters")
    with rdBase.BlockLogs():
        # RDKit drops characters outside ASCII at either end, without a word.
        molecule = Chem.MolFromSmiles(smiles.strip(), _PARSER) if smiles.isascii() else None
        if molecule is None:
            raise ValueError(f"{smiles!r} is not a SMILES")
        if problems := Chem.DetectChemistryProblems(molecule):
            raise ValueError(f"{smiles!r} is no valid structure ({problems[0].Message().strip()})")
        molecule = Chem.RemoveHs(molecule)
    Chem.AssignStereochemistry(molecule, cleanIt=True, force=True)
    return molecule


@lru_cache(maxsize=65536)
def canonical(smiles: str) -> str:
    """One spelling for each structure, with its stereochemistry and without atom maps."""
    molecule = parse(smiles)
    if any(atom.GetAtomMapNum() for atom in molecule.GetAtoms()):
        for atom in molecule.GetAtoms():
            atom.SetAtomMapNum(0)
        molecule = parse(Chem.MolToSmiles(molecule))
    return Chem.MolToSmiles(molecule)
