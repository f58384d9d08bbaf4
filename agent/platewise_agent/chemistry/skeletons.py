"""One form for a reagent, however its metal, charges and double bonds were drawn."""

from functools import lru_cache

from rdkit import Chem

from platewise_agent.chemistry.structures import parse

_METAL = Chem.MolFromSmarts("[Li,Na,K,Rb,Cs,Mg,Ca,Ba,Zn,Fe,Co,Ni,Cu,Ru,Rh,Pd,Ag,Ir,Pt,Au]")
_PHOSPHINE = Chem.MolFromSmarts("[#15;D2,D3;!$(*~[#8,#9,#16,#17])]")
_CARBENE = Chem.MolFromSmarts("[#6;D2;$(*1[#7;D3][#6][#6][#7;D3]1)]")
_CYCLOPENTADIENYL = Chem.MolFromSmarts("C1CCCC1")


@lru_cache(maxsize=16384)
def skeleton(smiles: str) -> str:
    """The different fragments, less water of crystallization, as a SMILES.

    Bonds to metals are cut, and the others are single. Each atom keeps only its hydrogens.
    """
    fragments = set(map(_text, _fragments(smiles)))
    return ".".join(sorted(fragments - {"O"} or fragments))


@lru_cache(maxsize=16384)
def ligand_in(smiles: str) -> str:
    """The skeleton of the phosphine or carbene in a ligand, its salt or a precatalyst, if any."""
    found, rings = set(), set()
    for fragment in _fragments(smiles):
        donors = [
            *fragment.GetSubstructMatches(_PHOSPHINE),
            *fragment.GetSubstructMatches(_CARBENE),
        ]
        for (donor,) in donors:
            fragment.GetAtomWithIdx(donor).SetNumExplicitHs(0)
        if donors:
            found.add(_text(fragment))
        elif "[Fe" in smiles and fragment.HasSubstructMatch(_CYCLOPENTADIENYL):
            rings.add(_text(fragment))
    return ".".join(sorted(found and found | rings))


def _text(fragment: Chem.Mol) -> str:
    fragment.UpdatePropertyCache(strict=False)
    Chem.AssignRadicals(fragment)  # or a carbonate would be written as carbonic acid
    return Chem.MolToSmiles(fragment)


def _fragments(smiles: str) -> tuple[Chem.Mol, ...]:
    drawn, plain = parse(smiles), Chem.RWMol()
    metals = {index for (index,) in drawn.GetSubstructMatches(_METAL)}
    for atom in drawn.GetAtoms():
        bare = Chem.Atom(atom.GetAtomicNum())
        bare.SetNoImplicit(True)
        bare.SetNumExplicitHs(atom.GetTotalNumHs())
        plain.AddAtom(bare)
    for bond in drawn.GetBonds():
        if metals.isdisjoint(ends := (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())):
            plain.AddBond(*ends, Chem.BondType.SINGLE)
    plain.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(plain)
    return Chem.GetMolFrags(plain, asMols=True, sanitizeFrags=False)
