"""The ions that electrospray makes of a structure, with their halogen isotopes."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_PROTON = 1.00728
_ADDUCTS = (
    ("[M+H]+", 1, _PROTON, 1.0),
    ("[M+Na]+", 1, 22.98922, 0.8),
    ("[M+NH4]+", 1, 18.03383, 0.8),
    ("[M+K]+", 1, 38.96316, 0.5),
    ("[M+MeCN+H]+", 1, 42.03383, 0.5),
    ("[2M+H]+", 2, _PROTON, 0.5),
    ("[2M+Na]+", 2, 22.98922, 0.4),
    ("[M-H]-", 1, -_PROTON, 1.0),
    ("[M+HCOO]-", 1, 44.99820, 0.6),
    ("[M+Cl]-", 1, 34.96940, 0.4),
    ("[M+AcO]-", 1, 59.01385, 0.4),
)
"""The name, the number of molecules, the mass added, and the weight."""
_LOSSES = (
    ("[M+H-C4H8]+", "C(=O)OC([CH3])([CH3])[CH3]", 56.06260),
    ("[M+H-Boc]+", "NC(=O)OC([CH3])([CH3])[CH3]", 100.05243),
    ("[M+H-H2O]+", "[CX4,B][OH]", 18.01056),
)
"""What a group, given as SMARTS, loses in the source."""
_HEAVY = {"Cl": 0.320, "Br": 0.973}
"""How common the heavier isotope is, beside the lighter."""
_ISOTOPE_STEP = 1.9975
_DOUBLY_CHARGED_FROM = 400
_FAINT = 0.25


class Ion(NamedTuple):
    """`pattern` has each isotopologue's m/z and its height beside the tallest.

    `weight` is 1 for the ion that says most, and less for one that is easily another compound's.
    """

    name: str
    polarity: int
    weight: float
    pattern: tuple[tuple[float, float], ...]


@lru_cache(maxsize=4096)
def ions_of(smiles: str) -> tuple[Ion, ...]:
    """A salt gives the ions of its largest part."""
    from rdkit import Chem, rdBase
    from rdkit.Chem.MolStandardize import rdMolStandardize
    from rdkit.Chem.rdMolDescriptors import CalcExactMolWt

    from platewise_agent.chemistry.structures import parse

    parts = Chem.GetMolFrags(parse(smiles), asMols=True)
    with rdBase.BlockLogs():
        molecule = rdMolStandardize.Uncharger().uncharge(max(parts, key=Chem.Mol.GetNumHeavyAtoms))
    mass, charge = CalcExactMolWt(molecule), Chem.GetFormalCharge(molecule)
    halogens = [x for atom in molecule.GetAtoms() if (x := _HEAVY.get(atom.GetSymbol()))]

    def ion(name: str, mz: float, weight: float, molecules: int = 1, charges: int = 1) -> Ion:
        heights = enumerate(_isotope_heights(halogens * molecules))
        pattern = ((mz + n * _ISOTOPE_STEP / charges, x) for n, x in heights if x >= _FAINT)
        return Ion(name, 1 if name.endswith("+") else -1, weight, tuple(pattern))

    def usual() -> Iterator[Ion]:
        for name, count, added, weight in _ADDUCTS:
            yield ion(name, count * mass + added, weight, count)
        for name, group, lost in _LOSSES:
            if molecule.HasSubstructMatch(Chem.MolFromSmarts(group)):
                yield ion(name, mass + _PROTON - lost, 0.6)
        if mass >= _DOUBLY_CHARGED_FROM:
            yield ion("[M+2H]2+", mass / 2 + _PROTON, 0.5, charges=2)

    if charge:
        return (ion("[M]+" if charge > 0 else "[M]-", mass / abs(charge), 1, charges=abs(charge)),)
    return tuple(usual())


def _isotope_heights(halogens: list[float]) -> list[float]:
    """Of M, M+2, M+4 and so on."""
    heights = [1.0]
    for heavy in halogens:
        heights = [a + heavy * b for a, b in zip([*heights, 0], [0, *heights], strict=True)]
    return [height / max(heights) for height in heights]
