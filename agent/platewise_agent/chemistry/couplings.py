"""Recognising the partners of a C-N or Suzuki coupling from their structures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

from rdkit import Chem

from platewise_agent.chemistry.structures import parse

BORON = "boron"
_ACYL = "[#6,#16,#15]=[#8,#16]"
_ALKYL = "[NX3;+0;!$(N-[!#6]);!$(N-a);!$(N-*=,#*)"
_NUCLEOPHILES = {  # in the order in which they are taken to react
    "primary": f"{_ALKYL};H2]",
    "secondary": f"{_ALKYL};H1]",
    "aniline": f"[NX3;+0;!H0;$(N-a);!$(N-{_ACYL})]",
    "amide": f"[#7X3;+0;!H0;$(*-,:{_ACYL})]",
    "azole": "[nX3;+0;H1;!$(n:c=O)]",
}
AMINES = tuple(_NUCLEOPHILES)
CLASSES = (*AMINES, BORON)

_PATTERNS = {name: Chem.MolFromSmarts(smarts) for name, smarts in _NUCLEOPHILES.items()}
_BORON = Chem.MolFromSmarts("[#5]-[c,$([CX3]=[CX3])]")
_SP2 = "[c,$([CX3]=[CX3])]"
_LEAVING = [  # the readiest first
    Chem.MolFromSmarts(smarts)
    for smarts in (
        f"{_SP2}-[IX1]",
        f"{_SP2}-[Br,$(OS(=O)(=O)C(F)F)]",
        "[c;$(c:n),$(c:a:n),$(c:a:a:n)]-Cl",
        f"{_SP2}-[Cl,$(OS(=O)(=O)[#6])]",
    )
]


@dataclass(frozen=True)
class Coupling:
    """The class of the `nucleophile`, and whether the electrophile is a `sluggish` aryl chloride.

    The class is None for an amine that is not known.
    """

    nucleophile: str | None
    sluggish: bool = False


def coupling_of(substrates: Sequence[str], product: str | None = None) -> Coupling | None:
    """The coupling that these could make, if any. A `product` says which groups react."""
    pairs = [*permutations(substrates, 2)] or [(one, one) for one in substrates]
    pairs = [pair for pair in pairs if readiness(pair[0]) is not None]
    pairs.sort(key=lambda pair: (not _sites(pair[1])[BORON], readiness(pair[0])))
    used = dict.fromkeys(CLASSES, 1)
    if product is not None:
        used = {x: sum(_sites(one)[x] for one in substrates) - _sites(product)[x] for x in CLASSES}
        if sum(map(_leaving_groups, substrates)) <= _leaving_groups(product):
            return None
    for electrophile, partner in pairs:
        if classes := [name for name in nucleophiles_in(partner) if used[name] > 0]:
            return Coupling(classes[0], is_sluggish(electrophile))
    return None


def nucleophiles_in(smiles: str) -> list[str]:
    """The classes of a molecule's nucleophilic groups, the likeliest to couple first."""
    return [name for name in (BORON, *AMINES) if _sites(smiles)[name]]


@lru_cache(maxsize=16384)
def readiness(smiles: str) -> int | None:
    """The rank of a molecule's best leaving group, from 0 for an iodide; None if it has none."""
    molecule = parse(smiles)
    return next((n for n, one in enumerate(_LEAVING) if molecule.HasSubstructMatch(one)), None)


def is_sluggish(smiles: str) -> bool:
    return readiness(smiles) == len(_LEAVING) - 1


@lru_cache(maxsize=16384)
def _leaving_groups(smiles: str) -> int:
    molecule = parse(smiles)
    return len({match for one in _LEAVING for match in molecule.GetSubstructMatches(one)})


@lru_cache(maxsize=16384)
def _sites(smiles: str) -> dict[str, int]:
    """By class, the N-H bonds, or the bonds from boron to an sp2 carbon."""
    molecule = Chem.Mol(parse(smiles))
    for atom in molecule.GetAtoms():  # an amine's salt reacts as the amine
        if atom.GetSymbol() == "N" and atom.GetFormalCharge() == 1 and atom.GetNumExplicitHs():
            atom.SetFormalCharge(0)
            atom.SetNumExplicitHs(atom.GetNumExplicitHs() - 1)
    molecule.UpdatePropertyCache(strict=False)
    found = {
        name: sum(
            molecule.GetAtomWithIdx(n).GetTotalNumHs() for (n,) in molecule.GetSubstructMatches(x)
        )
        for name, x in _PATTERNS.items()
    }
    return {**found, BORON: len(molecule.GetSubstructMatches(_BORON))}
